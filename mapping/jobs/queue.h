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
    char **on_failure; /* A command, or NULL. */
    GTimeSpan on_failure_timeout;
    /* Called when a job's process has ended, before anyone who waits for it goes on. */
    void (*ended)(LgStatus *status, void *data);
    void *data;
} LgQueueOptions;

/* Borrows what `options` points to. Of the runs that a dead process left unfinished, takes over those that had not
 * started and fails the others. */
LgQueue *lg_queue_new(const LgQueueOptions *options, GError **error);

/* Lets the runs that it took over start, and any that a realtime run has made room for. */
void lg_queue_start(LgQueue *queue);

/* Journals a run of the spec whose file is called `label`. It keeps its place in line, but cannot start before it is
 * submitted. Every job must be filled and submitted, or withdrawn. */
LgJob *lg_queue_reserve(LgQueue *queue, const char *label, GError **error);

/* Copies the complete spec from `fd`, and lends the run until the job is submitted. If it cannot, it withdraws the
 * job and gives NULL. */
const LgRun *lg_queue_fill(LgQueue *queue, LgJob *job, int fd);

/* Lets the job start. */
void lg_queue_submit(LgQueue *queue, LgJob *job);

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
