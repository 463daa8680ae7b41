#include "mapping/jobs/monitor.h"

#define BEAT (100 * G_TIME_SPAN_MILLISECOND)

struct LgMonitor {
    LgRun *run;
    GCancellable *cancel;
    LgShowProgress show;
    GAsyncQueue *stop;
    GThread *thread;
};

static void *watch(void *data) {
    LgMonitor *monitor = data;
    while (!g_async_queue_timeout_pop(monitor->stop, BEAT)) {
        if (lg_run_cancel_is_requested(monitor->run))
            g_cancellable_cancel(monitor->cancel);
        lg_run_save(monitor->run, NULL); /* The last save reports a fault that lasts. */
        if (monitor->show)
            monitor->show(monitor->run->status);
    }
    return NULL;
}

LgMonitor *lg_monitor_start(LgRun *run, GCancellable *cancel, LgShowProgress show) {
    LgMonitor *monitor = g_new(LgMonitor, 1);
    *monitor = (LgMonitor){.run = run, .cancel = cancel, .show = show, .stop = g_async_queue_new()};
    monitor->thread = g_thread_new("monitor", watch, monitor);
    return monitor;
}

void lg_monitor_stop(LgMonitor *monitor) {
    g_async_queue_push(monitor->stop, monitor);
    g_thread_join(monitor->thread);
    g_async_queue_unref(monitor->stop);
    g_free(monitor);
}
