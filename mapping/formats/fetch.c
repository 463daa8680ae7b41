#include "mapping/formats/fetch.h"

#include <string.h>

/* A remote chunk is cut into ranges so that the first one arrives early and one connection's speed is no limit. */
enum { RANGE_BYTES = 2 << 20, MOST_REQUESTS = 48, MOST_CHUNKS_AHEAD = 256, SMALL_FILE = 1 << 20 };
#define MOST_BYTES_AHEAD ((size_t)64 << 20)
#define MOST_BYTES_KEPT ((size_t)32 << 20)

typedef struct {
    LgChunk chunk;
    unsigned n_waiting; /* Ranges. */
    GError *error;
} Pending;

typedef struct {
    Pending *pending;
    size_t start, length; /* Within the chunk. */
} Range;

struct LgFetch {
    GPtrArray *inputs;
    LgFetchOptions options;
    LgPool *pool;
    GCancellable *cancel, *callers_cancel;
    gulong cancel_handler;

    size_t next_input; /* The first byte that has not been asked for. */
    uint64_t next_offset;
    GQueue pending;
    size_t bytes_ahead, bytes_kept;

    GThreadPool *downloads;
    GMutex lock; /* Guards `n_waiting` and `error`. */
    GCond arrived;
};

LgInput *lg_input_new(LgStore *store, const LgObject *object, const char *path) {
    LgInput *input = g_new(LgInput, 1);
    *input = (LgInput){store, lg_object_ref(object), g_strdup(path)};
    return input;
}

void lg_input_free(LgInput *input) {
    lg_object_unref(input->object);
    g_free(input->path);
    g_clear_pointer(&input->whole, g_bytes_unref);
    g_free(input);
}

static void read_range(gpointer data, gpointer fetch_data) {
    g_autofree Range *range = data;
    LgFetch *fetch = fetch_data;
    Pending *pending = range->pending;
    const LgInput *input = fetch->inputs->pdata[pending->chunk.input];
    uint64_t offset = pending->chunk.offset + range->start;
    char *into = pending->chunk.data + range->start;

    g_autoptr(GError) error = NULL;
    if (input->whole)
        memcpy(into, (const char *)g_bytes_get_data(input->whole, NULL) + offset, range->length);
    else if (lg_check_cancel(fetch->cancel, &error))
        lg_store_read(input->store, input->object, offset, range->length, into, fetch->cancel, &error);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fetch->lock);
    if (!pending->error)
        pending->error = g_steal_pointer(&error);
    if (--pending->n_waiting == 0)
        g_cond_signal(&fetch->arrived);
}

static gboolean costs_a_round_trip(const LgInput *input) {
    return !input->whole && lg_store_is_remote(input->store);
}

/* A local chunk is read here and now, by the worker whose cache it should land in. */
static void ask_for_chunk(LgFetch *fetch) {
    const LgInput *input = fetch->inputs->pdata[fetch->next_input];
    uint64_t end = fetch->options.head ? MIN(input->object->size, fetch->options.head) : input->object->size;
    size_t length = MIN(end - fetch->next_offset, fetch->options.chunk_size);
    size_t step = costs_a_round_trip(input) ? RANGE_BYTES : MAX(length, 1);

    char *buffer = lg_pool_take(fetch->pool, fetch->options.headroom + length);
    Pending *pending = g_new0(Pending, 1);
    pending->chunk = (LgChunk){buffer,
                               buffer + fetch->options.headroom,
                               length,
                               fetch->next_input,
                               fetch->next_offset,
                               fetch->next_offset + length == end};
    pending->n_waiting = (length + step - 1) / step;
    g_queue_push_tail(&fetch->pending, pending);
    fetch->bytes_ahead += lg_pool_capacity(buffer);
    fetch->next_offset = pending->chunk.last ? 0 : fetch->next_offset + length;
    fetch->next_input += pending->chunk.last;

    for (size_t start = 0; start < length; start += step) {
        Range *range = g_new(Range, 1);
        *range = (Range){pending, start, MIN(step, length - start)};
        if (costs_a_round_trip(input))
            g_thread_pool_push(fetch->downloads, range, NULL);
        else
            read_range(range, fetch);
    }
}

static void ask_ahead(LgFetch *fetch) {
    size_t window = MIN(MOST_BYTES_AHEAD, lg_pool_budget(fetch->pool) / 4);
    while (fetch->next_input < fetch->inputs->len && costs_a_round_trip(fetch->inputs->pdata[fetch->next_input]) &&
           fetch->bytes_ahead < window && fetch->pending.length < MOST_CHUNKS_AHEAD)
        ask_for_chunk(fetch);
}

/* Spares a small file a second round trip when the run follows its sample. */
static void keep_if_small(LgFetch *fetch, const LgChunk *chunk) {
    LgInput *input = fetch->inputs->pdata[chunk->input];
    if (fetch->options.head && costs_a_round_trip(input) && chunk->length == input->object->size &&
        chunk->length <= SMALL_FILE &&
        fetch->bytes_kept + chunk->length <= MIN(MOST_BYTES_KEPT, lg_pool_budget(fetch->pool) / 8)) {
        input->whole = g_bytes_new(chunk->data, chunk->length);
        fetch->bytes_kept += chunk->length;
    }
}

static void pass_on_cancel(GCancellable *callers, gpointer ours) {
    g_cancellable_cancel(ours);
}

LgFetch *lg_fetch_new(GPtrArray *inputs, LgFetchOptions options, LgPool *pool, GCancellable *cancel) {
    LgFetch *fetch = g_new0(LgFetch, 1);
    *fetch = (LgFetch){inputs, options, pool, g_cancellable_new(), cancel};
    if (cancel)
        fetch->cancel_handler = g_cancellable_connect(cancel, G_CALLBACK(pass_on_cancel), fetch->cancel, NULL);
    fetch->downloads = g_thread_pool_new(read_range, fetch, MOST_REQUESTS, FALSE, NULL);
    g_mutex_init(&fetch->lock);
    g_cond_init(&fetch->arrived);
    return fetch;
}

gboolean lg_fetch_next(LgFetch *fetch, LgChunk *out, GError **error) {
    *out = (LgChunk){NULL};
    if (g_queue_is_empty(&fetch->pending) && fetch->next_input < fetch->inputs->len)
        ask_for_chunk(fetch);
    g_autofree Pending *pending = g_queue_pop_head(&fetch->pending);
    if (!pending)
        return TRUE;
    fetch->bytes_ahead -= lg_pool_capacity(pending->chunk.buffer);
    ask_ahead(fetch);

    g_mutex_lock(&fetch->lock);
    while (pending->n_waiting)
        g_cond_wait(&fetch->arrived, &fetch->lock);
    g_mutex_unlock(&fetch->lock);

    if (pending->error) {
        lg_pool_give(pending->chunk.buffer);
        g_propagate_error(error, pending->error);
        return FALSE;
    }
    keep_if_small(fetch, &pending->chunk);
    *out = pending->chunk;
    return TRUE;
}

static void pending_free(gpointer data) {
    g_autofree Pending *pending = data;
    lg_pool_give(pending->chunk.buffer);
    g_clear_error(&pending->error);
}

void lg_fetch_free(LgFetch *fetch) {
    g_cancellable_disconnect(fetch->callers_cancel, fetch->cancel_handler);
    g_cancellable_cancel(fetch->cancel);
    g_thread_pool_free(fetch->downloads, FALSE, TRUE);
    g_queue_clear_full(&fetch->pending, pending_free);
    g_object_unref(fetch->cancel);
    g_mutex_clear(&fetch->lock);
    g_cond_clear(&fetch->arrived);
    g_free(fetch);
}
