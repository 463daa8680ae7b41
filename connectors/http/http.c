#include "connectors/http/http.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "connectors/http/transfer.h"

#define IDLE_CONNECTIONS 128L
#define WATCH_INTERVAL_MS 100
#define EVENTS_AT_ONCE 64
#define RECORDS_AT_ONCE 64

struct LgHttp {
    GTimeSpan connect_timeout;
    const LgRoute *route;
    GMutex lock; /* Over what follows, and each Job's `done`. */
    GThread *thread;
    GQueue arrivals;
    gboolean closing;

    int bell; /* An eventfd, by which other threads wake the loop. The rest is the loop's own. */
    int sockets;
    CURLM *multi;
    unsigned n_pieces; /* Of bodies, ever received. */
    gint64 timer; /* When libcurl wants to be called, on the monotonic clock. 0: never. */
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

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *data, void *unused) {
    const LgHttp *http = data;
    struct epoll_event event = {(what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0),
                                {.fd = socket}};
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(http->sockets, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(http->sockets, EPOLL_CTL_ADD, socket, &event) != 0)
        epoll_ctl(http->sockets, EPOLL_CTL_MOD, socket, &event);
    return 0;
}

static int set_timer(CURLM *multi, long milliseconds, void *data) {
    ((LgHttp *)data)->timer = milliseconds < 0 ? 0 : g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
    return 0;
}

static int milliseconds_to_wait(const LgHttp *http, gboolean busy) {
    if (!http->timer)
        return busy ? WATCH_INTERVAL_MS : -1;
    GTimeSpan left = http->timer - g_get_monotonic_time() + G_TIME_SPAN_MILLISECOND - 1;
    return (int)CLAMP(left / G_TIME_SPAN_MILLISECOND, 0, WATCH_INTERVAL_MS);
}

/* libcurl takes one TLS record a call. Going round the sockets with that would finish all transfers late and together. */
static void serve_socket(LgHttp *http, int socket, int ready) {
    for (int unfinished, left = RECORDS_AT_ONCE; left > 0; left--) {
        unsigned before = http->n_pieces;
        curl_multi_socket_action(http->multi, socket, ready, &unfinished);
        if (http->n_pieces == before)
            return;
    }
}

/* Only the sockets that are ready: curl_multi_perform() would poll every one for each TLS record. */
static void move_bytes(LgHttp *http, gboolean busy) {
    struct epoll_event events[EVENTS_AT_ONCE];
    int unfinished, n_events = epoll_wait(http->sockets, events, EVENTS_AT_ONCE, milliseconds_to_wait(http, busy));
    for (int i = 0; i < n_events; i++) {
        eventfd_t rings;
        int ready = (events[i].events & (EPOLLIN | EPOLLERR | EPOLLHUP) ? CURL_CSELECT_IN : 0) |
                    (events[i].events & (EPOLLOUT | EPOLLERR) ? CURL_CSELECT_OUT : 0);
        if (events[i].data.fd == http->bell)
            eventfd_read(http->bell, &rings);
        else
            serve_socket(http, events[i].data.fd, ready);
    }
    if (http->timer && http->timer <= g_get_monotonic_time()) {
        http->timer = 0;
        curl_multi_socket_action(http->multi, CURL_SOCKET_TIMEOUT, 0, &unfinished);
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
        move_bytes(http, running->len > 0);
        end_jobs(http, running);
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
    if ((http->sockets < 0 && (http->sockets = epoll_create1(EPOLL_CLOEXEC)) < 0) ||
        (http->bell < 0 && (http->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0))
        return lg_fail_errno(error, errno, "cannot wait for the network");
    if (!(http->multi = curl_multi_init()))
        return lg_fail(error, LG_ERROR_FAILED, "cannot start libcurl");
    curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, IDLE_CONNECTIONS);
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETDATA, http);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERDATA, http);
    watch_socket(NULL, http->bell, CURL_POLL_IN, http, NULL);
    http->thread = g_thread_new("http", run_loop, http);
    return TRUE;
}

LgHttp *lg_http_new(GTimeSpan connect_timeout, const LgRoute *route) {
    LgHttp *http = g_new0(LgHttp, 1);
    http->connect_timeout = connect_timeout;
    http->route = route;
    http->bell = http->sockets = -1;
    g_mutex_init(&http->lock);
    return http;
}

static void wake_loop(GCancellable *cancel, void *http) {
    eventfd_write(((LgHttp *)http)->bell, 1);
}

gboolean lg_http_send(LgHttp *http, const LgHttpRequest *request, LgHttpReply *reply, GCancellable *cancel,
                      GError **error) {
    lg_http_reply_clear(reply);
    *reply = (LgHttpReply){.headers = lg_headers_new(), .body = g_string_new("")};
    if (!lg_check_cancel(cancel, error) || !start_loop(http, error))
        return FALSE;
    Job job = {{request, reply, &http->n_pieces}, cancel};
    if (!request->direct && !lg_route_find_proxy(http->route, request->url, &job.transfer.proxy, error))
        return FALSE;
    g_cond_init(&job.finished);
    lg_transfer_prepare(&job.transfer, http->connect_timeout, http->route->ca_file);
    reply->last_progress = g_get_monotonic_time();
    gulong watch = cancel ? g_cancellable_connect(cancel, G_CALLBACK(wake_loop), http, NULL) : 0;

    g_mutex_lock(&http->lock);
    g_queue_push_tail(&http->arrivals, &job);
    eventfd_write(http->bell, 1);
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
        eventfd_write(http->bell, 1);
        g_thread_join(http->thread);
        curl_multi_cleanup(http->multi);
    }
    if (http->bell >= 0)
        close(http->bell);
    if (http->sockets >= 0)
        close(http->sockets);
    g_mutex_clear(&http->lock);
    g_free(http);
}
