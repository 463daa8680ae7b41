#include "mapping/exec/realtime.h"

#include <errno.h>
#include <sys/stat.h>

#include "mapping/endpoints/source.h"
#include "mapping/exec/run.h"

#define BETWEEN_GLANCES (200 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_SLEEP (20 * G_TIME_SPAN_MILLISECOND)

static const LgSourceSpec *realtime_source(const LgSpec *spec, guint index) {
    const LgSourceSpec *source = ((const LgNodeSpec *)spec->graph->pdata[index])->source;
    return source && source->realtime ? source : NULL;
}

/* The shortest that a source asks for, or 0 if none is realtime. */
static GTimeSpan period(const LgSpec *spec) {
    GTimeSpan every = 0;
    for (guint i = 0; i < spec->graph->len; i++) {
        const LgSourceSpec *source = realtime_source(spec, i);
        if (source && (!every || source->every < every))
            every = source->every;
    }
    return every;
}

bool lg_spec_is_realtime(const LgSpec *spec) {
    return period(spec) > 0;
}

gboolean lg_realtime_check(const LgSpec *spec, GError **error) {
    for (guint i = 0; lg_spec_is_realtime(spec) && i < spec->graph->len; i++) {
        const LgTargetSpec *target = ((const LgNodeSpec *)spec->graph->pdata[i])->target;
        if (target && target->if_exists != LG_IF_EXISTS_APPEND && target->if_exists != LG_IF_EXISTS_MERGE)
            return lg_yaml_fail(target->node, error,
                                "a realtime run writes %s once for each batch; set if_exists: append, or merge",
                                target->place.location.shown);
    }
    return TRUE;
}

static gboolean sleep_until(gint64 time, GCancellable *cancel, GError **error) {
    for (GTimeSpan left; !g_cancellable_is_cancelled(cancel) && (left = time - g_get_monotonic_time()) > 0;)
        g_usleep(MIN(left, LONGEST_SLEEP));
    return lg_check_cancel(cancel, error);
}

static gboolean glance(const LgSpec *spec, LgSession *session, LgFeed *all, GError **error) {
    *all = LG_FEED_IDLE;
    for (guint i = 0; i < spec->graph->len; i++) {
        const LgSourceSpec *source = realtime_source(spec, i);
        LgFeed feed = LG_FEED_IDLE;
        if (source && !source->kind->glance(source, session, &feed, error))
            return FALSE;
        *all = MAX(*all, feed);
    }
    return TRUE;
}

/* Waits until something has arrived and `due` has come, or until the run is over. */
static gboolean await_batch(const LgSpec *spec, LgSession *session, gint64 due, bool *is_over, GError **error) {
    LgFeed feed;
    while (glance(spec, session, &feed, error)) {
        gint64 now = g_get_monotonic_time(), next = now + MIN(period(spec), BETWEEN_GLANCES);
        *is_over = feed == LG_FEED_IDLE || feed == LG_FEED_ENDED;
        if (*is_over || (feed == LG_FEED_ARRIVED && due <= next))
            return *is_over || sleep_until(due, session->cancel, error);
        if (!sleep_until(next, session->cancel, error))
            break;
    }
    return FALSE;
}

/* The log would else repeat the plan for every batch. */
static void quieten(LgSpec *spec) {
    if (spec->tracing == LG_TRACING_NORMAL)
        spec->tracing = LG_TRACING_TERSE;
    for (guint i = 0; i < spec->graph->len; i++) {
        LgNodeSpec *node = spec->graph->pdata[i];
        if (node->tracing == LG_TRACING_NORMAL)
            node->tracing = LG_TRACING_TERSE;
    }
}

static gboolean run_batch(const LgSpec *spec, LgSession *session, GError **error) {
    LgRun *run = session->run;
    lg_status_begin_batch(run->status);
    gboolean succeeded = lg_run_spec(spec, session, error);
    lg_status_end_batch(run->status, succeeded);
    if (!succeeded)
        return FALSE;
    g_autofree char *path = lg_run_path(run, LG_RUN_REJECTS);
    struct stat rejects;
    if (stat(path, &rejects) != 0)
        return lg_fail_errno(error, errno, "cannot find %s", path);
    session->n_reject_bytes = rejects.st_size;
    return lg_run_save(run, error);
}

gboolean lg_realtime_run(const LgSpec *spec, LgSession *session, LgRenewSpec renew, void *data, GError **error) {
    bool is_over;
    for (gint64 due = 0; await_batch(spec, session, due, &is_over, error);) {
        if (is_over)
            return TRUE;
        LgSpec *renewed = renew(data, session, error);
        if (!renewed)
            break;
        if (due)
            quieten(renewed);
        spec = renewed;
        due = g_get_monotonic_time() + period(spec);
        if (!run_batch(spec, session, error))
            break;
    }
    return FALSE;
}
