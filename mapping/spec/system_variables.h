/* The parameters that lakegate itself gives values, such as $LastRunTime. */
#pragma once
#include "mapping/spec/parameters.h"
#include "mapping/text/zone.h"

/* The saved value that holds when the last published run started, in UTC. */
#define LG_LAST_RUN_TIME "LastRunTime"

typedef struct {
    const char *mapping;
    uint64_t number; /* 0 for a check or a preview. */
    GDateTime *started;
    GDateTime *last_started; /* NULL before the first run. */
    LgZone *zone;
} LgRunFacts;

bool lg_is_system_variable(const char *name, size_t length);

/* Offers each variable that `facts` give a value. */
void lg_system_variables_offer(LgParameters *parameters, const LgRunFacts *facts);

/* Offers what the variables of the last run are before there is one. */
void lg_system_variables_offer_first(LgParameters *parameters);

/* As 2018-09-24 15:23:23 on the clocks of `zone`, with their offset only if it would otherwise be misread. */
char *lg_run_time_print(GDateTime *time, LgZone *zone);

/* Reads ISO 8601, in UTC unless it says otherwise. Fails with LG_ERROR_USAGE. */
GDateTime *lg_run_time_parse(const char *text, GError **error);
