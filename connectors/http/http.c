#include "connectors/http/http.h"

#include <signal.h>

#include "connectors/http/transfer.h"

#define IDLE_CONNECTIONS 128L
#define WATCH_INTERVAL_MS 100
#define IDLE_INTERVAL_MS 3600000

struct LgHttp {
    GTimeSpan connect_timeout;
    const LgRoute *route;
    GMutex lock; /* Over what follows, and each Job's `done`. */
    GThread *thread;
    CURLM *multi; /* Other threads only wake it. */
    GQueue arrivals;
    gboolean closing;
};

/* Lives on the sender's stack. The loop lets go of it by setting `done`. */
typedef struct {
    LgTransfer transfer;
    GCancellable *cancel;
    GCond finished;
    gboolean done;
} Job;

void lg_http_reply_clear(LgHttpReply *reply) {
    if (reply->headers)
        g_ptr_array_unref(reply->headers);
    if (reply->body)
        g_string_free(reply->body, TRUE);
    *reply = (LgHttpReply){0};
}

gboolean lg_http_status_is_transient(unsigned status) {
    return status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505);
}

static void end_job(LgHttp *http, GPtrArray *running, Job *job, CURLcode result) {
    curl_multi_remove_handle(http->multi, job->transfer.easy);
    g_ptr_array_remove_fast(running, job);
    job->transfer.result = result;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&http->lock);
    job->done = TRUE;
    g_cond_signal(&job->finished);
}

/* FALSE once the loop should end. */
static gboolean admit_jobs(LgHttp *http, GPtrArray *running) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&http->lock);
    for (Job *job; (job = g_queue_pop_head(&http->arrivals));) {
        curl_multi_add_handle(http->multi, job->transfer.easy);
        g_ptr_array_add(running, job);
    }
    return !http->closing;
}

static void end_jobs(LgHttp *http, GPtrArray *running) {
    int left;
    for (const CURLMsg *message; (message = curl_multi_info_read(http->multi, &left));) {
        char *job;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &job);
        end_job(http, running, (Job *)job, message->data.result);
    }
    gint64 now = g_get_monotonic_time();
    for (unsigned i = running->len; i-- > 0;) {
        Job *job = running->pdata[i];
        if (g_cancellable_is_cancelled(job->cancel) ||
            now - job->transfer.reply->last_progress > job->transfer.request->patience)
            end_job(http, running, job, CURLE_OPERATION_TIMEDOUT);
    }
}

static void *run_loop(void *data) {
    LgHttp *http = data;
    sigset_t signals; /* A TLS write to a closed socket raises SIGPIPE. */
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    g_autoptr(GPtrArray) running = g_ptr_array_new();
    while (admit_jobs(http, running)) {
        int unfinished;
        curl_multi_perform(http->multi, &unfinished);
        end_jobs(http, running);
        curl_multi_poll(http->multi, NULL, 0, running->len ? WATCH_INTERVAL_MS : IDLE_INTERVAL_MS, NULL);
    }
    return NULL;
}

static void *start_curl(void *unused) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    return NULL;
}

static gboolean start_loop(LgHttp *http, GError **error) {
    static GOnce once = G_ONCE_INIT;
    g_once(&once, start_curl, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&http->lock);
    if (http->thread)
        return TRUE;
    if (!(http->multi = curl_multi_init()))
        return lg_fail(error, LG_ERROR_FAILED, "cannot start libcurl");
    curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, IDLE_CONNECTIONS);
    http->thread = g_thread_new("http", run_loop, http);
    return TRUE;
}

LgHttp *lg_http_new(GTimeSpan connect_timeout, const LgRoute *route) {
    LgHttp *http = g_new0(LgHttp, 1);
    http->connect_timeout = connect_timeout;
    http->route = route;
    g_mutex_init(&http->lock);
    return http;
}

static void wake_loop(GCancellable *cancel, void *http) {
    curl_multi_wakeup(((LgHttp *)http)->multi);
}

gboolean lg_http_send(LgHttp *http, const LgHttpRequest *request, LgHttpReply *reply, GCancellable *cancel,
                      GError **error) {
    lg_http_reply_clear(reply);
    *reply = (LgHttpReply){.headers = lg_headers_new(), .body = g_string_new("")};
    if (!lg_check_cancel(cancel, error) || !start_loop(http, error))
        return FALSE;
    Job job = {{request, reply}, cancel};
    if (!request->direct && !lg_route_find_proxy(http->route, request->url, &job.transfer.proxy, error))
        return FALSE;
    g_cond_init(&job.finished);
    lg_transfer_prepare(&job.transfer, http->connect_timeout, http->route->ca_file);
    reply->last_progress = g_get_monotonic_time();
    gulong watch = cancel ? g_cancellable_connect(cancel, G_CALLBACK(wake_loop), http, NULL) : 0;

    g_mutex_lock(&http->lock);
    g_queue_push_tail(&http->arrivals, &job);
    curl_multi_wakeup(http->multi);
    while (!job.done)
        g_cond_wait(&job.finished, &http->lock);
    g_mutex_unlock(&http->lock);

    g_cancellable_disconnect(cancel, watch);
    g_cond_clear(&job.finished);
    gboolean cancelled = job.transfer.result != CURLE_OK && !lg_check_cancel(cancel, error);
    return lg_transfer_finish(&job.transfer, cancelled ? NULL : error) && !cancelled;
}

void lg_http_free(LgHttp *http) {
    if (http->thread) {
        g_mutex_lock(&http->lock);
        http->closing = TRUE;
        g_mutex_unlock(&http->lock);
        curl_multi_wakeup(http->multi);
        g_thread_join(http->thread);
        curl_multi_cleanup(http->multi);
    }
    g_mutex_clear(&http->lock);
    g_free(http);
}
