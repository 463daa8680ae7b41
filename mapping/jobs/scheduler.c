#include "mapping/jobs/scheduler.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/log.h"
#include "mapping/jobs/watch.h"

#define LOOKS_AT_ONCE 8

struct LgScheduler {
    LgQueue *queue;
    LgJournal *journal;
    const char *config_path, *state_dir;
    GAsyncQueue *inbox; /* Paths that were stored, or "" only to wake the thread. */
    GCancellable *stopping;
    GThread *thread;
    GThreadPool *lookers;
    GMutex mutex;        /* Guards the watches. Taken before the queue's. */
    GHashTable *watches; /* Label to LgWatch. */
};

static gboolean queue_run(LgScheduler *scheduler, const char *label, GError **error) {
    g_autofree char *path = lg_active_path(scheduler->state_dir, label, LG_ACTIVE_SPEC);
    int spec = open(path, O_RDONLY | O_CLOEXEC);
    if (spec < 0)
        return lg_fail_errno(error, errno, "cannot open %s", path);
    LgJob *job = lg_queue_reserve(scheduler->queue, label, error);
    if (job && lg_queue_fill(scheduler->queue, job, spec))
        lg_queue_submit(scheduler->queue, job);
    close(spec);
    return job != NULL;
}

/* Call with the mutex held. */
static void start_run(LgScheduler *scheduler, LgWatch *watch, int64_t now) {
    g_autoptr(GError) problem = NULL;
    lg_watch_started(watch, queue_run(scheduler, watch->label, &problem), now);
    if (problem)
        lg_log(LG_LOG_ERROR, "%s: cannot start a run: %s", watch->label, problem->message);
}

static void look(void *item, void *data) {
    LgWatch *watch = item;
    LgScheduler *scheduler = data;
    LgLook result =
        g_cancellable_is_cancelled(scheduler->stopping)
            ? LG_LOOK_FAILED
            : lg_child_look(scheduler->state_dir, watch->label, scheduler->config_path, scheduler->stopping);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);
    int64_t now = g_get_real_time();
    watch->looking = FALSE;
    if (!g_cancellable_is_cancelled(scheduler->stopping) &&
        g_hash_table_lookup(scheduler->watches, watch->label) == watch && lg_watch_looked(watch, result, now))
        start_run(scheduler, watch, now);
    lg_watch_unref(watch);
    lg_scheduler_wake(scheduler);
}

/* Does what is due, knowing of the stored `paths`. Gives how long to sleep. */
static GTimeSpan take_steps(LgScheduler *scheduler, const GPtrArray *paths) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);
    int64_t now = g_get_real_time(), wake = now + G_TIME_SPAN_HOUR;
    GHashTableIter each;
    g_hash_table_iter_init(&each, scheduler->watches);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        LgWatch *watch = value;
        for (guint i = 0; i < paths->len; i++)
            lg_watch_notice(watch, paths->pdata[i]);
        LgWatchStep step = lg_watch_next(watch, now, &wake);
        if (step == LG_WATCH_RUN) {
            start_run(scheduler, watch, now);
        } else if (step == LG_WATCH_LOOK) {
            watch->looking = TRUE;
            g_thread_pool_push(scheduler->lookers, g_atomic_rc_box_acquire(watch), NULL);
        } else if (step == LG_WATCH_FORGET) {
            g_hash_table_iter_remove(&each);
        }
    }
    return wake - now;
}

static void *keep_time(void *data) {
    LgScheduler *scheduler = data;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    while (!g_cancellable_is_cancelled(scheduler->stopping)) {
        GTimeSpan sleep = take_steps(scheduler, paths);
        lg_queue_start(scheduler->queue); /* A run may have turned out to be realtime. */
        g_ptr_array_set_size(paths, 0);
        for (char *path = g_async_queue_timeout_pop(scheduler->inbox, sleep); path;
             path = g_async_queue_try_pop(scheduler->inbox)) {
            if (*path)
                g_ptr_array_add(paths, path);
            else
                g_free(path);
        }
    }
    return NULL;
}

static void add_watch(LgScheduler *scheduler, const char *label, gboolean resumed) {
    LgWatch *watch = lg_watch_new(scheduler->journal, label, resumed);
    g_hash_table_replace(scheduler->watches, watch->label, watch);
}

LgScheduler *lg_scheduler_new(LgQueue *queue, LgJournal *journal, const char *config_path) {
    LgScheduler *scheduler = g_new(LgScheduler, 1);
    *scheduler = (LgScheduler){
        .queue = queue,
        .journal = journal,
        .config_path = config_path,
        .state_dir = lg_journal_state_dir(journal),
        .inbox = g_async_queue_new_full(g_free),
        .stopping = g_cancellable_new(),
        .lookers = g_thread_pool_new(look, scheduler, LOOKS_AT_ONCE, FALSE, NULL),
        .watches = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)lg_watch_unref),
    };
    g_mutex_init(&scheduler->mutex);
    g_auto(GStrv) labels = lg_active_labels(scheduler->state_dir);
    for (char **label = labels; *label; label++) {
        g_autofree char *spec = lg_active_path(scheduler->state_dir, *label, LG_ACTIVE_SPEC);
        if (g_file_test(spec, G_FILE_TEST_EXISTS))
            add_watch(scheduler, *label, TRUE);
        else
            lg_active_remove(scheduler->state_dir, *label, NULL); /* A kill cut its removal short. */
    }
    return scheduler;
}

void lg_scheduler_start(LgScheduler *scheduler) {
    scheduler->thread = g_thread_new("triggers", keep_time, scheduler);
}

void lg_scheduler_submit(LgScheduler *scheduler, LgJob *job, const char *label, int fd) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);
    const LgRun *run = lg_queue_fill(scheduler->queue, job, fd);
    if (!run)
        return;
    g_autofree char *spec = lg_run_path(run, LG_RUN_SPEC);
    g_autoptr(GError) failure = NULL;
    if (!lg_active_enter(scheduler->state_dir, label, spec, &failure)) {
        lg_queue_withdraw(scheduler->queue, job, failure);
        return;
    }
    lg_run_dismiss_realtime(scheduler->journal, run->name, run->number);
    add_watch(scheduler, label, FALSE);
    lg_queue_submit(scheduler->queue, job);
    lg_scheduler_wake(scheduler);
}

gboolean lg_scheduler_remove(LgScheduler *scheduler, const char *label, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);
    if (g_hash_table_contains(scheduler->watches, label) && !lg_active_remove(scheduler->state_dir, label, error))
        return FALSE;
    const LgWatch *watch = g_hash_table_lookup(scheduler->watches, label);
    if (watch)
        lg_run_dismiss_realtime(scheduler->journal, watch->name, UINT64_MAX);
    g_hash_table_remove(scheduler->watches, label);
    return TRUE;
}

void lg_scheduler_notice(LgScheduler *scheduler, const char *path) {
    g_async_queue_push(scheduler->inbox, g_strdup(path));
}

void lg_scheduler_wake(LgScheduler *scheduler) {
    lg_scheduler_notice(scheduler, "");
}

char *lg_scheduler_report(LgScheduler *scheduler, const char *name) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);
    char *report = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, scheduler->watches);
    for (void *watch; !report && g_hash_table_iter_next(&each, NULL, &watch);)
        if (g_str_equal(((LgWatch *)watch)->name, name))
            report = lg_watch_report(watch);
    return report;
}

static void dismiss(void *label, void *watch, void *journal) {
    lg_run_dismiss_realtime(journal, ((LgWatch *)watch)->name, UINT64_MAX);
}

void lg_scheduler_stop(LgScheduler *scheduler) {
    if (g_cancellable_is_cancelled(scheduler->stopping))
        return;
    g_cancellable_cancel(scheduler->stopping);
    lg_scheduler_wake(scheduler);
    g_clear_pointer(&scheduler->thread, g_thread_join);
    g_thread_pool_free(scheduler->lookers, FALSE, TRUE);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);
    g_hash_table_foreach(scheduler->watches, dismiss, scheduler->journal);
}

void lg_scheduler_free(LgScheduler *scheduler) {
    lg_scheduler_stop(scheduler);
    g_hash_table_unref(scheduler->watches);
    g_object_unref(scheduler->stopping);
    g_async_queue_unref(scheduler->inbox);
    g_mutex_clear(&scheduler->mutex);
    g_free(scheduler);
}
