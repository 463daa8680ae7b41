#include "tools/lakesim/settings.h"

#include "common/units.h"

static gboolean parse_size(const char *text, int64_t *value, GError **error) {
    return lg_parse_size(text, (uint64_t *)value, error);
}

static gboolean parse_count(const char *text, int64_t *value, GError **error) {
    return g_ascii_string_to_signed(text, 10, 1, G_MAXINT32, value, error);
}

SimSettings sim_settings;

SimSwitch sim_switches[SIM_N_SWITCHES] = {
    [SIM_LATENCY] = {"latency", "TIME", "Delay before each reply (default 0)", lg_parse_duration, 0},
    [SIM_BANDWIDTH] = {"bandwidth", "SIZE", "Bytes a second on each connection (default 0: no limit)", parse_size, 0},
    [SIM_PAGE_SIZE] = {"page-size", "N", "Most entries in a page of a listing (default 5000)", parse_count, 5000},
    [SIM_TOKEN_LIFETIME] = {"token-lifetime", "TIME", "How long a new token lasts (default 1h)", lg_parse_duration,
                            G_TIME_SPAN_HOUR},
};

gboolean sim_switch_set(const char *name, const char *text, GError **error) {
    for (SimSwitch *row = sim_switches; row < sim_switches + SIM_N_SWITCHES; row++) {
        if (!g_str_equal(row->name, name))
            continue;
        int64_t value;
        if (!row->parse(text, &value, error)) {
            g_prefix_error(error, "%s: ", name);
            return FALSE;
        }
        row->value = value;
        return TRUE;
    }
    return lg_fail(error, LG_ERROR_USAGE, "there is no switch named \"%s\"; lakesim --help lists them", name);
}
