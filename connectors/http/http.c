#include "connectors/http/http.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/processors.h"
#include "connectors/http/transfer.h"

#define IDLE_CONNECTIONS 128L
#define WATCH_INTERVAL_MS 100
#define MOST_LOOPS 4
#define JOBS_PER_LOOP 8
#define EVENTS_AT_ONCE 64
#define RECORDS_AT_ONCE 64

/* A thread and its connections. */
typedef struct {
    atomic_uint n_jobs;
    GMutex lock; /* Over what follows, and each Job's `done`. */
    GThread *thread;
    GQueue arrivals;
    gboolean closing;

    int bell; /* An eventfd, by which other threads wake the loop. The rest is the loop's own. */
    int sockets;
    CURLM *multi;
    unsigned n_pieces; /* Of bodies, ever received. */
    gint64 timer;      /* When libcurl wants to be called, on the monotonic clock. 0: never. */
} Loop;

struct LgHttp {
    GTimeSpan connect_timeout;
    const LgRoute *route;
    unsigned n_loops;
    Loop loops[MOST_LOOPS];
    atomic_bool needs_ca_folder;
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

static void end_job(Loop *loop, GPtrArray *running, Job *job, CURLcode result) {
    lg_curl.multi_remove_handle(loop->multi, job->transfer.easy);
    g_ptr_array_remove_fast(running, job);
    job->transfer.result = result;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&loop->lock);
    job->done = TRUE;
    g_cond_signal(&job->finished);
}

/* FALSE once the loop should end. */
static gboolean admit_jobs(Loop *loop, GPtrArray *running) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&loop->lock);
    for (Job *job; (job = g_queue_pop_head(&loop->arrivals));) {
        lg_curl.multi_add_handle(loop->multi, job->transfer.easy);
        g_ptr_array_add(running, job);
    }
    return !loop->closing;
}

static void end_jobs(Loop *loop, GPtrArray *running) {
    int left;
    for (const CURLMsg *message; (message = lg_curl.multi_info_read(loop->multi, &left));) {
        char *job;
        lg_curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &job);
        end_job(loop, running, (Job *)job, message->data.result);
    }
    gint64 now = g_get_monotonic_time();
    for (unsigned i = running->len; i-- > 0;) {
        Job *job = running->pdata[i];
        if (g_cancellable_is_cancelled(job->cancel) ||
            now - job->transfer.reply->last_progress > job->transfer.request->patience)
            end_job(loop, running, job, CURLE_OPERATION_TIMEDOUT);
    }
}

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *data, void *unused) {
    const Loop *loop = data;
    struct epoll_event event = {(what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0),
                                {.fd = socket}};
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(loop->sockets, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(loop->sockets, EPOLL_CTL_ADD, socket, &event) != 0)
        epoll_ctl(loop->sockets, EPOLL_CTL_MOD, socket, &event);
    return 0;
}

static int set_timer(CURLM *multi, long milliseconds, void *data) {
    ((Loop *)data)->timer = milliseconds < 0 ? 0 : g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
    return 0;
}

static int milliseconds_to_wait(const Loop *loop, gboolean busy) {
    if (!loop->timer)
        return busy ? WATCH_INTERVAL_MS : -1;
    GTimeSpan left = loop->timer - g_get_monotonic_time() + G_TIME_SPAN_MILLISECOND - 1;
    return (int)CLAMP(left / G_TIME_SPAN_MILLISECOND, 0, WATCH_INTERVAL_MS);
}

/* libcurl takes one TLS record a call. Going round the sockets with that would finish all transfers late and together.
 */
static void serve_socket(Loop *loop, int socket, int ready) {
    for (int unfinished, left = RECORDS_AT_ONCE; left > 0; left--) {
        unsigned before = loop->n_pieces;
        lg_curl.multi_socket_action(loop->multi, socket, ready, &unfinished);
        if (loop->n_pieces == before)
            return;
    }
}

/* Only the sockets that are ready: curl_multi_perform() would poll every one for each TLS record. */
static void move_bytes(Loop *loop, gboolean busy) {
    struct epoll_event events[EVENTS_AT_ONCE];
    int unfinished, n_events = epoll_wait(loop->sockets, events, EVENTS_AT_ONCE, milliseconds_to_wait(loop, busy));
    for (int i = 0; i < n_events; i++) {
        eventfd_t rings;
        int ready = (events[i].events & (EPOLLIN | EPOLLERR | EPOLLHUP) ? CURL_CSELECT_IN : 0) |
                    (events[i].events & (EPOLLOUT | EPOLLERR) ? CURL_CSELECT_OUT : 0);
        if (events[i].data.fd == loop->bell)
            eventfd_read(loop->bell, &rings);
        else
            serve_socket(loop, events[i].data.fd, ready);
    }
    if (loop->timer && loop->timer <= g_get_monotonic_time()) {
        loop->timer = 0;
        lg_curl.multi_socket_action(loop->multi, CURL_SOCKET_TIMEOUT, 0, &unfinished);
    }
}

static void *run_loop(void *data) {
    Loop *loop = data;
    sigset_t signals; /* A TLS write to a closed socket raises SIGPIPE. */
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    g_autoptr(GPtrArray) running = g_ptr_array_new();
    while (admit_jobs(loop, running)) {
        move_bytes(loop, running->len > 0);
        end_jobs(loop, running);
    }
    return NULL;
}

static void *start_curl(void *unused) {
    lg_curl.global_init(CURL_GLOBAL_DEFAULT);
    return NULL;
}

static gboolean start_loop(Loop *loop, GError **error) {
    static GOnce once = G_ONCE_INIT;
    if (!lg_curl_load(error))
        return FALSE;
    g_once(&once, start_curl, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&loop->lock);
    if (loop->thread)
        return TRUE;
    if ((loop->sockets < 0 && (loop->sockets = epoll_create1(EPOLL_CLOEXEC)) < 0) ||
        (loop->bell < 0 && (loop->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0))
        return lg_fail_errno(error, errno, "cannot wait for the network");
    if (!(loop->multi = lg_curl.multi_init()))
        return lg_fail(error, LG_ERROR_FAILED, "cannot start libcurl");
    lg_curl.multi_setopt(loop->multi, CURLMOPT_MAXCONNECTS, IDLE_CONNECTIONS);
    lg_curl.multi_setopt(loop->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    lg_curl.multi_setopt(loop->multi, CURLMOPT_SOCKETDATA, loop);
    lg_curl.multi_setopt(loop->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    lg_curl.multi_setopt(loop->multi, CURLMOPT_TIMERDATA, loop);
    watch_socket(NULL, loop->bell, CURL_POLL_IN, loop, NULL);
    loop->thread = g_thread_new("http", run_loop, loop);
    return TRUE;
}

LgHttp *lg_http_new(GTimeSpan connect_timeout, const LgRoute *route) {
    LgHttp *http = g_new(LgHttp, 1);
    *http = (LgHttp){connect_timeout, route, MIN(lg_n_processors(), MOST_LOOPS)};
    for (Loop *loop = http->loops; loop < http->loops + http->n_loops; loop++) {
        loop->bell = loop->sockets = -1;
        g_mutex_init(&loop->lock);
    }
    return http;
}

/* One thread decrypts only so fast. But light traffic keeps to the first, whose connections are open. */
static Loop *choose_loop(LgHttp *http) {
    Loop *best = http->loops;
    for (Loop *loop = best + 1; loop < http->loops + http->n_loops && best->n_jobs >= JOBS_PER_LOOP; loop++)
        if (loop->n_jobs < best->n_jobs)
            best = loop;
    return best;
}

static void wake_loop(GCancellable *cancel, void *loop) {
    eventfd_write(((Loop *)loop)->bell, 1);
}

static gboolean send_once(LgHttp *http, const LgHttpRequest *request, LgHttpReply *reply, gboolean bundle_only,
                          CURLcode *result, GCancellable *cancel, GError **error) {
    lg_http_reply_clear(reply);
    *reply = (LgHttpReply){.headers = lg_headers_new(), .body = g_string_new("")};
    Loop *loop = choose_loop(http);
    if (!lg_check_cancel(cancel, error) || !start_loop(loop, error))
        return FALSE;
    Job job = {{request, reply, &loop->n_pieces, bundle_only}, cancel};
    if (!request->direct && !lg_route_find_proxy(http->route, request->url, &job.transfer.proxy, error))
        return FALSE;
    loop->n_jobs++;
    g_cond_init(&job.finished);
    lg_transfer_prepare(&job.transfer, http->connect_timeout, http->route->ca_file);
    reply->last_progress = g_get_monotonic_time();
    gulong watch = cancel ? g_cancellable_connect(cancel, G_CALLBACK(wake_loop), loop, NULL) : 0;

    g_mutex_lock(&loop->lock);
    g_queue_push_tail(&loop->arrivals, &job);
    eventfd_write(loop->bell, 1);
    while (!job.done)
        g_cond_wait(&job.finished, &loop->lock);
    g_mutex_unlock(&loop->lock);

    loop->n_jobs--;
    g_cancellable_disconnect(cancel, watch);
    g_cond_clear(&job.finished);
    *result = job.transfer.result;
    gboolean cancelled = job.transfer.result != CURLE_OK && !lg_check_cancel(cancel, error);
    return lg_transfer_finish(&job.transfer, cancelled ? NULL : error) && !cancelled;
}

/* Given the system's folder of authorities as well as its bundle, libcurl parses the bundle anew for each connection.
 * The folder seldom has more, so it is left out until a certificate fails, which is before anything is sent. */
gboolean lg_http_send(LgHttp *http, const LgHttpRequest *request, LgHttpReply *reply, GCancellable *cancel,
                      GError **error) {
    CURLcode result = CURLE_OK;
    if (!http->route->ca_file && !http->needs_ca_folder) {
        g_autoptr(GError) failure = NULL;
        if (send_once(http, request, reply, TRUE, &result, cancel, &failure))
            return TRUE;
        if (result != CURLE_PEER_FAILED_VERIFICATION) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        http->needs_ca_folder = true;
    }
    return send_once(http, request, reply, FALSE, &result, cancel, error);
}

static void clear_loop(Loop *loop) {
    if (loop->thread) {
        g_mutex_lock(&loop->lock);
        loop->closing = TRUE;
        g_mutex_unlock(&loop->lock);
        eventfd_write(loop->bell, 1);
        g_thread_join(loop->thread);
        lg_curl.multi_cleanup(loop->multi);
    }
    if (loop->bell >= 0)
        close(loop->bell);
    if (loop->sockets >= 0)
        close(loop->sockets);
    g_mutex_clear(&loop->lock);
}

void lg_http_free(LgHttp *http) {
    for (unsigned i = 0; i < http->n_loops; i++)
        clear_loop(&http->loops[i]);
    g_free(http);
}
