#include "mapping/formats/download.h"

#include "common/cancel.h"

/* A remote run is cut up, so that one connection's speed is no limit. */
enum { REQUEST_BYTES = 2 << 20, MOST_REQUESTS = 48 };

typedef struct {
    LgDownload *download;
    uint64_t offset;
    size_t length;
    char *into;
    GList *queued; /* Its link in `queue`. */
} Request;

struct LgDownload {
    const LgInput *input;
    GCancellable *cancel, *callers_cancel;
    gulong cancel_handler;
    GQueue unstarted; /* Request. */
    unsigned n_running;
    GCond ended;
    GError *error;
};

static GMutex lock;  /* Guards these two, and every download's last four members. */
static GQueue queue; /* Remote requests that have not started, oldest first. */
static GThreadPool *threads;

bool lg_input_is_remote(const LgInput *input) {
    return !input->whole && lg_store_is_remote(input->store);
}

static Request *claim_next(LgDownload *download) {
    Request *request = g_queue_pop_head(&download->unstarted);
    if (request->queued)
        g_queue_delete_link(&queue, request->queued);
    return request;
}

/* Is called with the lock, and lets go of it meanwhile. */
static void run_next(LgDownload *download) {
    g_autofree Request *request = claim_next(download);
    if (download->error)
        return;
    download->n_running++;
    g_mutex_unlock(&lock);

    g_autoptr(GError) error = NULL;
    lg_input_read(download->input, request->offset, request->length, request->into, download->cancel, &error);

    g_mutex_lock(&lock);
    if (!download->error)
        download->error = g_steal_pointer(&error);
    if (--download->n_running == 0)
        g_cond_signal(&download->ended);
}

static void run_oldest(gpointer token, gpointer unused) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    const Request *oldest = g_queue_peek_head(&queue);
    if (oldest)
        run_next(oldest->download);
}

LgDownload *lg_download_new(const LgInput *input, GCancellable *cancel) {
    LgDownload *download = g_new(LgDownload, 1);
    *download = (LgDownload){input, g_cancellable_new(), cancel};
    download->cancel_handler = lg_pass_on_cancel(cancel, download->cancel);
    g_cond_init(&download->ended);
    return download;
}

void lg_download_add(LgDownload *download, uint64_t offset, size_t length, char *into) {
    bool is_remote = lg_input_is_remote(download->input);
    size_t step = is_remote ? REQUEST_BYTES : length;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (is_remote && !threads)
        threads = g_thread_pool_new(run_oldest, NULL, MOST_REQUESTS, FALSE, NULL);
    for (size_t start = 0; start < length; start += step) {
        Request *request = g_new(Request, 1);
        *request = (Request){download, offset + start, MIN(step, length - start), into + start};
        g_queue_push_tail(&download->unstarted, request);
        if (is_remote) {
            g_queue_push_tail(&queue, request);
            request->queued = queue.tail;
            g_thread_pool_push(threads, &queue, NULL);
        }
    }
}

gboolean lg_download_wait(LgDownload *download, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    while (download->unstarted.length) /* What is wanted now does not queue behind what is only read ahead. */
        run_next(download);
    while (download->n_running)
        g_cond_wait(&download->ended, &lock);
    if (download->error)
        g_propagate_error(error, g_error_copy(download->error));
    return !download->error;
}

void lg_download_free(LgDownload *download) {
    g_cancellable_disconnect(download->callers_cancel, download->cancel_handler);
    g_cancellable_cancel(download->cancel);
    lg_download_wait(download, NULL);
    g_clear_error(&download->error);
    g_object_unref(download->cancel);
    g_cond_clear(&download->ended);
    g_free(download);
}
