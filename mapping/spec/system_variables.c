#include "mapping/spec/system_variables.h"

#include <string.h>

#include "mapping/text/parse.h"

typedef enum { MAPPING, NUMBER, START_TIME, LAST_TIME, LAST_DATE } Fact;

static const struct {
    const char *name;
    Fact fact;
    const char *at_first;
} variables[] = {
    {LG_LAST_RUN_TIME, LAST_TIME, "1970-01-01 00:00:00"},
    {"LastRunDate", LAST_DATE, "1970-01-01"},
    {"SessStartTime", START_TIME},
    {"CurrentRunId", NUMBER},
    {"PMWorkflowRunId", NUMBER},
    {"CurrentMappingName", MAPPING},
    {"CurrentTaskName", MAPPING},
    {"PMMappingName", MAPPING},
    {"PMWorkflowName", MAPPING},
};

bool lg_is_system_variable(const char *name, size_t length) {
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (strlen(variables[i].name) == length && g_ascii_strncasecmp(variables[i].name, name, length) == 0)
            return true;
    return false;
}

char *lg_run_time_print(GDateTime *time, LgZone *zone) {
    g_autoptr(GDateTime) local = lg_zone_date_time(zone, time);
    int64_t instant = g_date_time_to_unix(time) * LG_MICROS_PER_SECOND, read_back = 0;
    lg_zone_instant(zone, lg_zone_clock(zone, instant), &read_back);
    return g_date_time_format(local, read_back == instant ? "%F %T" : "%F %T%:z");
}

GDateTime *lg_run_time_parse(const char *text, GError **error) {
    int64_t micros = 0;
    bool zoned = false;
    /* Not year 1 or 9999, which a zone could push out of the calendar. */
    bool is_read = lg_parse_timestamp(text, strlen(text), &micros, &zoned) && *text >= '1' && *text < '9';
    if (is_read)
        return g_date_time_new_from_unix_utc(lg_floor_divide(micros, LG_MICROS_PER_SECOND));
    (void)lg_fail(error, LG_ERROR_USAGE, LG_LAST_RUN_TIME " must be a time like 2026-01-31 23:59:59, not \"%s\"", text);
    return NULL;
}

/* NULL if there is none yet. */
static char *value_of(Fact fact, const LgRunFacts *facts) {
    switch (fact) {
    case MAPPING:
        return g_utf8_make_valid(facts->mapping, -1);
    case NUMBER:
        return g_strdup_printf("%" G_GUINT64_FORMAT, facts->number);
    case START_TIME:
        return lg_run_time_print(facts->started, facts->zone);
    default: {
        char *time = facts->last_started ? lg_run_time_print(facts->last_started, facts->zone) : NULL;
        if (time && fact == LAST_DATE)
            time[strcspn(time, " ")] = '\0';
        return time;
    }
    }
}

void lg_system_variables_offer(LgParameters *parameters, const LgRunFacts *facts) {
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        g_autofree char *value = value_of(variables[i].fact, facts);
        if (value)
            lg_parameters_offer(parameters, variables[i].name, value, LG_FROM_LAKEGATE, NULL);
    }
}

void lg_system_variables_offer_first(LgParameters *parameters) {
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (variables[i].at_first)
            lg_parameters_offer(parameters, variables[i].name, variables[i].at_first, LG_FROM_LAKEGATE, NULL);
}
