/* The mount's jobs. They start in the order they came, a few at once, and never two of one name.
 * Threads: any thread may make any call. */
#pragma once
#include "mapping/jobs/run.h"

typedef struct LgQueue LgQueue;
typedef struct LgJob LgJob;

typedef struct {
    LgJournal *journal;
    const char *config_path; /* For the jobs' processes. May be NULL. */
    uint64_t parallel, keep_runs;
    /* Called when a job's process has ended, before anyone who waits for it goes on. */
    void (*ended)(LgStatus *status, void *data);
    void *data;
} LgQueueOptions;

/* Borrows what `options` points to. Fails the runs that a dead process left unfinished. */
LgQueue *lg_queue_new(const LgQueueOptions *options, GError **error);

/* Journals a run of the spec whose file is called `label`. It keeps its place in line, but cannot start before it is
 * submitted. Pass every job to exactly one of the next two calls. */
LgJob *lg_queue_reserve(LgQueue *queue, const char *label, GError **error);

/* Copies the complete spec from `fd` and lets the job start. */
void lg_queue_submit(LgQueue *queue, LgJob *job, int fd);

/* Ends the job with `failure`, unrun. */
void lg_queue_withdraw(LgQueue *queue, LgJob *job, const GError *failure);

/* These two also serve runs that belong to another process. */
gboolean lg_queue_cancel(LgQueue *queue, const char *name, uint64_t number, GError **error);
gboolean lg_queue_wait(LgQueue *queue, const char *name, uint64_t number, GCancellable *cancel, GError **error);

/* Waits until no submitted job can make progress any more. */
void lg_queue_drain(LgQueue *queue);

/* Lets the submitted jobs finish. */
void lg_queue_free(LgQueue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgQueue, lg_queue_free)
