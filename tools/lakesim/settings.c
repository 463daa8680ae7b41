#include "tools/lakesim/settings.h"

#include "common/units.h"
#include "tools/lakesim/routes.h"

static gboolean parse_size(const char *text, int64_t *value, GError **error) {
    return lg_parse_size(text, (uint64_t *)value, error);
}

static gboolean parse_count(const char *text, int64_t *value, GError **error) {
    return g_ascii_string_to_signed(text, 10, 1, G_MAXINT32, value, error);
}

static gboolean parse_number(const char *text, int64_t *value, GError **error) {
    return g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, value, error);
}

static gboolean parse_skew(const char *text, int64_t *value, GError **error) {
    if (!lg_parse_duration(text + (*text == '-'), value, error))
        return FALSE;
    *value *= *text == '-' ? -1 : 1;
    return TRUE;
}

static gboolean parse_rate(const char *text, int64_t *value, GError **error) {
    char *end;
    double rate = g_ascii_strtod(text, &end);
    if (end == text || *end || !(rate >= 0 && rate <= 1))
        return lg_fail(error, LG_ERROR_USAGE, "\"%s\" is not a number from 0 to 1", text);
    *value = (int64_t)(rate * SIM_ALWAYS);
    return TRUE;
}

static gboolean parse_choice(const char *const *choices, const char *text, int64_t *value, GError **error) {
    for (*value = 0; choices[*value]; ++*value)
        if (g_str_equal(choices[*value], text))
            return TRUE;
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    return lg_fail(error, LG_ERROR_USAGE, "\"%s\" is not one of %s", text, all);
}

static gboolean parse_flag(const char *text, int64_t *value, GError **error) {
    return parse_choice((const char *[]){"off", "on", NULL}, text, value, error);
}

static gboolean parse_down(const char *text, int64_t *value, GError **error) {
    return parse_choice((const char *[]){"off", "refuse", "hang", NULL}, g_str_equal(text, "on") ? "refuse" : text,
                        value, error);
}

static gboolean parse_refusal(const char *text, int64_t *value, GError **error) {
    return parse_choice((const char *[]){"off", "role", "firewall", "paused", "wrong_tenant", NULL}, text, value,
                        error);
}

const char *const sim_mishap_names[] = {"off",     "throttle",         "error", "cut", "void", "stall",
                                        "corrupt", "parent_not_found", NULL};

static gboolean parse_mishap(const char *text, int64_t *value, GError **error) {
    return parse_choice(sim_mishap_names, text, value, error);
}

/* Gives a bit for each SimMishap. */
static gboolean parse_mishaps(const char *text, int64_t *value, GError **error) {
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    *value = 0;
    for (char **name = names; *name; name++) {
        int64_t mishap;
        if (!parse_mishap(*name, &mishap, error))
            return FALSE;
        if (mishap >= SIM_N_MISHAPS)
            return lg_fail(error, LG_ERROR_USAGE, "%s can only be aimed, with aim-fault", *name);
        *value |= 1 << mishap;
    }
    return TRUE;
}

/* Gives the name's GQuark, or 0 for any operation. */
static gboolean parse_operation(const char *text, int64_t *value, GError **error) {
    bool any = g_str_equal(text, "any");
    if (!any && !sim_is_operation(text))
        return lg_fail(error, LG_ERROR_USAGE, "there is no operation named \"%s\"", text);
    *value = any ? 0 : g_quark_from_string(text);
    return TRUE;
}

SimSettings sim_settings;

SimSwitch sim_switches[SIM_N_SWITCHES] = {
    [SIM_LATENCY] = {"latency", "TIME", "Delay before each reply (default 0)", lg_parse_duration, 0},
    [SIM_BANDWIDTH] = {"bandwidth", "SIZE", "Bytes a second on each connection (default 0: no limit)", parse_size, 0},
    [SIM_PAGE_SIZE] = {"page-size", "N", "Most entries in a page of a listing (default 5000)", parse_count, 5000},
    [SIM_TOKEN_LIFETIME] = {"token-lifetime", "TIME", "How long a new token lasts (default 1h)", lg_parse_duration,
                            G_TIME_SPAN_HOUR},
    [SIM_FAULT_RATE] = {"fault-rate", "0..1", "The share of storage requests that meet a fault", parse_rate},
    [SIM_FAULTS] = {"faults", "LIST", "Of throttle, error, cut, void (those are the default), stall, corrupt",
                    parse_mishaps, 1 << SIM_THROTTLE | 1 << SIM_ERROR | 1 << SIM_CUT | 1 << SIM_VOID},
    [SIM_FAULT_SEED] = {"fault-seed", "N", "Starts the sequence of faults (default 0)", parse_number},
    [SIM_RETRY_AFTER] = {"retry-after", "N", "The seconds that a throttled client is told to wait (default 0)",
                         parse_number},
    [SIM_STALL_TIME] = {"stall-time", "TIME", "How long a stall lasts (default 1h)", lg_parse_duration,
                        G_TIME_SPAN_HOUR},
    [SIM_AIM_FAULT] = {"aim-fault", "FAULT", "The fault to aim: one of those, or parent_not_found", parse_mishap},
    [SIM_AIM_OPERATION] = {"aim-operation", "NAME", "The operation to aim it at (default any)", parse_operation},
    [SIM_AIM_AFTER] = {"aim-after", "N", "How many such requests to spare first", parse_number},
    [SIM_AIM_COUNT] = {"aim-count", "N", "How many to hit", parse_number},
    [SIM_DOWN] = {"down", "HOW", "off, refuse or hang", parse_down},
    [SIM_REFUSE] = {"refuse", "WHY", "off, role, firewall, paused or wrong_tenant", parse_refusal},
    [SIM_CLOCK_SKEW] = {"clock-skew", "TIME", "How far the clock is ahead, or with a minus behind", parse_skew},
    [SIM_RENAME_CHANGES_ETAG] = {"rename-changes-etag", "on|off", "A rename gives a new ETag", parse_flag},
    [SIM_RENAME_EXISTS_412] = {"rename-exists-412", "on|off", "A rename with If-None-Match: * fails with 412",
                               parse_flag},
    [SIM_NONEMPTY_ALREADY_EXISTS] = {"nonempty-already-exists", "on|off",
                                     "A rename onto a full directory gives PathAlreadyExists", parse_flag},
    [SIM_HEAD_BLOB_NOT_FOUND] = {"head-blob-not-found", "on|off", "A DFS HEAD of nothing gives BlobNotFound",
                                 parse_flag},
    [SIM_BLOCKS_REFUSED_OVER_ANY_FILE] = {"blocks-refused-over-any-file", "on|off", "No existing file takes blocks",
                                          parse_flag},
    [SIM_EMPTY_PAGES] = {"empty-pages", "on|off", "An empty page comes before each page", parse_flag},
    [SIM_NATIVE_JSON_TYPES] = {"native-json-types", "on|off", "Listings hold JSON numbers and booleans", parse_flag},
    [SIM_APPEND_FLUSH_REFUSED] = {"append-flush-refused", "on|off", "An append with flush=true gives 400", parse_flag},
    [SIM_STAGED_NAMES_LISTED] = {"staged-names-listed", "on|off", "Names with only staged blocks are listed",
                                 parse_flag},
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
