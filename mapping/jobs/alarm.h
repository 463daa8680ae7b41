/* `jobs.on_failure`: a user's command, told of each failed run in the background. Threads: any. */
#pragma once
#include "mapping/jobs/journal.h"

typedef struct LgAlarm LgAlarm;

/* Borrows `command`, which may be NULL for none. */
LgAlarm *lg_alarm_new(char **command, GTimeSpan limit);

/* Starts the command if that run, which has ended, failed. The run may be pruned as soon as this returns. */
void lg_alarm_consider(LgAlarm *alarm, LgJournal *journal, const char *name, uint64_t number);

/* Waits for the commands. */
void lg_alarm_free(LgAlarm *alarm);
