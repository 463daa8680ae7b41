/* The mount's triggers: a thread that queues runs of the active specs when their time comes.
 * Threads: any thread may make any call. */
#pragma once
#include "mapping/jobs/queue.h"

typedef struct LgScheduler LgScheduler;

/* Takes up the specs that earlier mounts left active. Borrows its arguments; `config_path` may be NULL. */
LgScheduler *lg_scheduler_new(LgQueue *queue, LgJournal *journal, const char *config_path);

/* Begins to queue runs. */
void lg_scheduler_start(LgScheduler *scheduler);

/* Submits `job`, reserved for a save of `label`, whose spec is in `fd`. If that has a trigger it stays active. */
void lg_scheduler_submit(LgScheduler *scheduler, LgJob *job, const char *label, int fd);

/* Ends the trigger of `label`, if it has one, and its realtime run. No run of it is queued after this returns. */
gboolean lg_scheduler_remove(LgScheduler *scheduler, const char *label, GError **error);

/* Says that `path`, <connection>/<path>, was stored through the mount. These two never block. */
void lg_scheduler_notice(LgScheduler *scheduler, const char *path);

/* Says that a run has ended. */
void lg_scheduler_wake(LgScheduler *scheduler);

/* The text of trigger.json for the runs filed under `name`, or NULL if no such spec is active. */
char *lg_scheduler_report(LgScheduler *scheduler, const char *name);

/* Queues nothing more, and ends realtime runs. The specs stay active for the next mount. */
void lg_scheduler_stop(LgScheduler *scheduler);

void lg_scheduler_free(LgScheduler *scheduler);
