#include "fs/lake/reader.h"

#include "fs/lake/mirror.h"

#include <unistd.h>

enum {
    N_RUNS = 8,
    DISORDER = 1 << 20, /* How far from its place in a run the kernel's threads may deliver a read. */
    SMALLEST_CHUNK = 256 << 10,
    LARGEST_CHUNK = 1 << 20, /* A connection is slow, so a window moves faster in many small ranges. */
    REMOTE_WINDOW = 48 << 20,
    LOCAL_WINDOW = 4 << 20,
    TOLERATED_WASTE = 2 << 20,
    LARGEST_PROBE = 32 << 10, /* A read on its own that is no larger costs only its round trip... */
    PROBE_WORTH = 16 << 20,   /* ...in which about this much could have been streamed. */
    FEWEST_PROBES = 16,
    COLUMNAR_FROM = 1 << 20,
    COLUMNAR_START = 16 << 10, /* What the kernel asks for when a program checks the first bytes. */
    COLUMN_UNAIDED = 4 << 20,  /* The kernel by itself reads up to 2 MiB past a large read. */
    PAGE = 4096,
};

/* Outlives the reader while chunks are in flight. */
typedef struct {
    LgChannel *channel;
    LgObject *version;
    GMutex lock;
    GCond arrived;
} Source;

/* A range fetched ahead of its use. */
typedef struct {
    LgTask task;
    Source *source;
    GCancellable *cancel;
    uint64_t offset;
    size_t length, consumed;
    bool done;
    GBytes *bytes; /* NULL if it failed. */
    GError *failure;
} Chunk;

typedef struct {
    uint64_t start, next; /* The lowest offset read, and the end of the highest read. */
    uint64_t requested;   /* The end of the last chunk. */
    uint64_t bytes, reads, used;
    GQueue chunks; /* By offset. */
} Run;

struct LgReader {
    Source *source;
    Run runs[N_RUNS];
    uint64_t clock;
    size_t held;             /* Bytes in the runs' chunks. */
    uint64_t useful, wasted; /* Bytes of past chunks. */
    uint64_t n_probes;
    LgMirror *_Atomic mirror;
    unsigned n_reading;
    int64_t last_read;
    GList use;      /* Among the resources' readers once it has fetched ahead. */
    GError *outage; /* For the kernel's retry, which is of one page. */
    int64_t outage_time;
};

static void clear_source(void *data) {
    Source *source = data;
    lg_object_unref(source->version);
    g_mutex_clear(&source->lock);
    g_cond_clear(&source->arrived);
}

static void clear_chunk(void *data) {
    Chunk *chunk = data;
    chunk->source->channel->resources->read_ahead_bytes -= chunk->length;
    g_bytes_unref(chunk->bytes);
    g_clear_error(&chunk->failure);
    g_object_unref(chunk->cancel);
    g_atomic_rc_box_release_full(chunk->source, clear_source);
}

static void unref_chunk(Chunk *chunk) {
    g_atomic_rc_box_release_full(chunk, clear_chunk);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chunk, unref_chunk)

static GBytes *fetch(Source *source, LgMirror *mirror, uint64_t offset, size_t length, GCancellable *cancel,
                     GError **error) {
    if (!lg_check_cancel(cancel, error))
        return NULL;
    void *buffer = lg_pool_take(source->channel->resources->pool, length);
    g_autoptr(GBytes) bytes = lg_pool_bytes(buffer, length);
    if (mirror && lg_mirror_read(mirror, offset, length, buffer))
        return g_steal_pointer(&bytes);
    if (!lg_store_read(source->channel->store, source->version, offset, length, buffer, cancel, error))
        return NULL;
    return g_steal_pointer(&bytes);
}

static void fetch_chunk(LgTask *task) {
    g_autoptr(Chunk) chunk = (Chunk *)task;
    GBytes *bytes = fetch(chunk->source, NULL, chunk->offset, chunk->length, chunk->cancel, &chunk->failure);
    g_mutex_lock(&chunk->source->lock);
    chunk->bytes = bytes;
    chunk->done = true;
    g_cond_broadcast(&chunk->source->arrived);
    g_mutex_unlock(&chunk->source->lock);
}

static Chunk *add_chunk(LgReader *reader, Run *run, size_t length) {
    Chunk *chunk = g_atomic_rc_box_new(Chunk);
    *chunk = (Chunk){.task = {fetch_chunk},
                     .source = g_atomic_rc_box_acquire(reader->source),
                     .cancel = g_cancellable_new(),
                     .offset = run->requested,
                     .length = length};
    g_queue_push_tail(&run->chunks, chunk);
    run->requested += length;
    reader->held += length;
    reader->source->channel->resources->read_ahead_bytes += length;
    return chunk;
}

static void drop_first_chunk(LgReader *reader, Run *run) {
    g_autoptr(Chunk) chunk = g_queue_pop_head(&run->chunks);
    reader->held -= chunk->length;
    reader->useful += chunk->consumed;
    if (chunk->offset) /* An open fetches the start in any case. */
        reader->wasted += chunk->length - MIN(chunk->consumed, chunk->length);
    if (!chunk->done && !chunk->consumed)
        g_cancellable_cancel(chunk->cancel);
}

static void restart_run(LgReader *reader, Run *run, uint64_t offset) {
    while (run->chunks.length)
        drop_first_chunk(reader, run);
    *run = (Run){.start = offset, .next = offset, .requested = offset, .used = ++reader->clock};
}

static void drop_passed_chunks(LgReader *reader, Run *run) {
    for (const Chunk *first; (first = g_queue_peek_head(&run->chunks)); drop_first_chunk(reader, run))
        if (first->consumed < first->length && first->offset + first->length + DISORDER > run->next)
            break;
}

/* A young run allows little disorder, or scattered small reads would pass for one. */
static bool continues(const Run *run, uint64_t offset, size_t length) {
    uint64_t slack = MIN(2 * (run->bytes + length), DISORDER);
    return run->used && offset + slack >= run->next && offset <= MAX(run->next + slack, run->requested);
}

/* Counts a read in the run that it continues, or else in a new one that replaces the least recently used. */
static Run *join_run(LgReader *reader, uint64_t offset, size_t length) {
    Run *run = NULL, *oldest = reader->runs;
    for (Run *other = reader->runs; other < reader->runs + N_RUNS; other++) {
        if (continues(other, offset, length) && (!run || other->bytes > run->bytes))
            run = other;
        if (other->used < oldest->used)
            oldest = other;
    }
    if (!run)
        restart_run(reader, run = oldest, offset);
    run->start = MIN(run->start, offset);
    run->next = MAX(run->next, offset + length);
    run->requested = MAX(run->requested, run->next);
    run->bytes += length;
    run->reads++;
    run->used = ++reader->clock;
    return run;
}

/* Such a file is read from its end first, and then only in the columns that are wanted. */
static bool is_columnar(const LgObject *version) {
    return version->size >= COLUMNAR_FROM &&
           (g_str_has_suffix(version->path, ".parquet") || g_str_has_suffix(version->path, ".orc"));
}

/* A run from the start of a file is likely to go on to its end. Any other is given no more than it has read, so
 * that at most half of what is fetched goes to waste, and a column, which soon ends, less. Once most has, only long
 * runs get any. */
static uint64_t window_of(const LgReader *reader, const Run *run) {
    if (run->reads < 2 || run->bytes < LG_READER_START / 2)
        return 0;
    if (reader->wasted > reader->useful + TOLERATED_WASTE && run->bytes < TOLERATED_WASTE)
        return 0;
    uint64_t largest = lg_store_is_remote(reader->source->channel->store) ? REMOTE_WINDOW : LOCAL_WINDOW;
    if (is_columnar(reader->source->version))
        return MIN((run->bytes - MIN(run->bytes, COLUMN_UNAIDED)) / 2, largest);
    return MIN(run->bytes * (run->start ? 1 : 8), largest);
}

static void drop_runs(LgReader *reader) {
    for (Run *run = reader->runs; run < reader->runs + N_RUNS; run++)
        restart_run(reader, run, 0);
}

/* Call with the readers' lock. */
static void leave_readers(LgResources *resources, LgReader *reader) {
    if (reader->use.data)
        g_queue_unlink(&resources->readers, &reader->use);
    reader->use.data = NULL;
}

/* Takes back what was fetched for a file that is no longer being read. Only tries its lock: ours is held. */
static bool reclaim(LgResources *resources, LgReader *other) {
    if (!g_mutex_trylock(&other->source->lock))
        return false;
    bool idle = !other->n_reading && other->last_read < g_get_monotonic_time() - G_TIME_SPAN_SECOND;
    if (idle) {
        drop_runs(other);
        leave_readers(resources, other);
    }
    g_mutex_unlock(&other->source->lock);
    return idle;
}

/* The bytes that this reader may hold: an equal share, with one to spare for a newcomer. */
static size_t take_share(LgReader *reader) {
    LgResources *resources = reader->source->channel->resources;
    size_t room = lg_resources_read_ahead_room(resources);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&resources->readers_lock);
    leave_readers(resources, reader);
    while (resources->readers.head && room / (resources->readers.length + 2) < REMOTE_WINDOW)
        if (!reclaim(resources, resources->readers.head->data))
            break;
    reader->use.data = reader;
    g_queue_push_tail_link(&resources->readers, &reader->use);
    return room / (resources->readers.length + 1);
}

static bool has_room(const LgReader *reader, size_t length, size_t share) {
    const LgResources *resources = reader->source->channel->resources;
    return reader->held + length <= share &&
           resources->read_ahead_bytes + length <= lg_resources_read_ahead_room(resources);
}

static void read_ahead(LgReader *reader, Run *run) {
    LgChannel *channel = reader->source->channel;
    uint64_t size = reader->source->version->size;
    uint64_t window = window_of(reader, run);
    if (!window)
        return;
    size_t share = take_share(reader);
    window = MIN(window, share);
    /* Powers of two, so that the pool can reuse them. */
    uint64_t step = CLAMP((uint64_t)1 << g_bit_storage(window / 16), SMALLEST_CHUNK, LARGEST_CHUNK);

    while (run->requested < size) {
        size_t length = MIN(step, size - run->requested);
        if (run->requested + length > run->next + window || !has_room(reader, length, share))
            break;
        g_thread_pool_push(channel->downloads, g_atomic_rc_box_acquire(add_chunk(reader, run, length)), NULL);
    }
}

/* The chunk that holds `offset`, if any. Lowers `end` to where that stops being so. */
static Chunk *chunk_at(LgReader *reader, uint64_t offset, uint64_t *end) {
    for (Run *run = reader->runs; run < reader->runs + N_RUNS; run++)
        for (GList *link = run->chunks.head; link; link = link->next) {
            Chunk *chunk = link->data;
            if (chunk->offset > offset) {
                *end = MIN(*end, chunk->offset);
                break;
            }
            if (offset < chunk->offset + chunk->length) {
                *end = MIN(*end, chunk->offset + chunk->length);
                chunk->consumed += *end - offset;
                return g_atomic_rc_box_acquire(chunk);
            }
        }
    return NULL;
}

/* Some of the bytes from `offset` to `end`, at least one. */
static GBytes *read_piece(LgReader *reader, uint64_t offset, uint64_t end, GCancellable *cancel, GError **error) {
    Source *source = reader->source;
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&source->lock);
    g_autoptr(Chunk) chunk = chunk_at(reader, offset, &end);
    bool waits = chunk && !chunk->done;
    while (chunk && !chunk->done)
        if (!lg_wait(&source->arrived, &source->lock, cancel, error))
            return NULL;
    g_clear_pointer(&held, g_mutex_locker_free);

    if (chunk && chunk->bytes)
        return g_bytes_new_from_bytes(chunk->bytes, offset - chunk->offset, end - offset);
    /* Asking again would take a second deadline. Any other failure may be out of date. */
    if (waits && lg_error_is(chunk->failure, LG_ERROR_UNAVAILABLE)) {
        g_propagate_error(error, g_error_copy(chunk->failure));
        return NULL;
    }
    return fetch(source, reader->mirror, offset, end - offset, cancel, error);
}

/* Begins a copy once the probes have taken as long as it will, so that reading takes at most about twice as long as the
 * better of the two ways. */
static void count_probe(LgReader *reader) {
    const Source *source = reader->source;
    if (++reader->n_probes == MAX(source->version->size / PROBE_WORTH, FEWEST_PROBES) &&
        lg_store_is_remote(source->channel->store) && !is_columnar(source->version))
        reader->mirror = lg_mirror_new(source->channel, source->version);
}

static gboolean begin_read(LgReader *reader, uint64_t offset, size_t length, GError **error) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&reader->source->lock);
    if (reader->outage && length <= (size_t)getpagesize() &&
        g_get_monotonic_time() < reader->outage_time + LG_KERNEL_RETRY) {
        g_propagate_error(error, g_steal_pointer(&reader->outage));
        return FALSE;
    }
    reader->n_reading++;
    Run *run = join_run(reader, offset, length);
    if (run->reads == 1 && length <= LARGEST_PROBE)
        count_probe(reader);
    drop_passed_chunks(reader, run);
    read_ahead(reader, run);
    return TRUE;
}

static void end_read(LgReader *reader, const GError *failure) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&reader->source->lock);
    reader->n_reading--;
    reader->last_read = g_get_monotonic_time();
    if (!lg_error_is(failure, LG_ERROR_UNAVAILABLE))
        return;
    g_clear_error(&reader->outage);
    reader->outage = g_error_copy(failure);
    reader->outage_time = reader->last_read;
}

gboolean lg_reader_read(LgReader *reader, uint64_t offset, size_t length, GPtrArray *pieces, GCancellable *cancel,
                        GError **error) {
    uint64_t end = MIN(offset + length, reader->source->version->size);
    if (offset >= end)
        return TRUE;
    if (!begin_read(reader, offset, end - offset, error))
        return FALSE;

    GError *failure = NULL;
    for (GBytes *piece; offset < end && (piece = read_piece(reader, offset, end, cancel, &failure));) {
        offset += g_bytes_get_size(piece);
        g_ptr_array_add(pieces, piece);
    }
    end_read(reader, failure);
    if (failure)
        g_propagate_error(error, failure);
    return offset == end;
}

/* As much as query engines ask for in the hope of getting the whole footer. */
static void fetch_tail(LgReader *reader) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&reader->source->lock);
    uint64_t size = reader->source->version->size;
    uint64_t offset = (size - CLAMP(size / 256, SMALLEST_CHUNK / 4, SMALLEST_CHUNK)) / PAGE * PAGE;
    if (!has_room(reader, size - offset, SIZE_MAX))
        return;
    restart_run(reader, reader->runs + 1, offset);
    Chunk *chunk = add_chunk(reader, reader->runs + 1, size - offset);
    g_thread_pool_push(reader->source->channel->downloads, g_atomic_rc_box_acquire(chunk), NULL);
}

gboolean lg_reader_start(LgReader *reader, size_t length, GCancellable *cancel, GError **error) {
    Source *source = reader->source;
    if (length == LG_READER_START && is_columnar(source->version)) {
        fetch_tail(reader);
        length = COLUMNAR_START;
    }
    length = MIN(source->version->size, length);
    g_autoptr(GBytes) bytes = fetch(source, NULL, 0, length, cancel, error);
    if (!bytes)
        return FALSE;

    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&source->lock);
    reader->last_read = g_get_monotonic_time();
    if (has_room(reader, length, SIZE_MAX)) {
        restart_run(reader, reader->runs, 0);
        Chunk *chunk = add_chunk(reader, reader->runs, length);
        chunk->bytes = g_steal_pointer(&bytes);
        chunk->done = true;
    }
    return TRUE;
}

LgReader *lg_reader_new(LgChannel *channel, const LgObject *version) {
    LgReader *reader = g_atomic_rc_box_new0(LgReader);
    reader->source = g_atomic_rc_box_new(Source);
    *reader->source = (Source){.channel = channel, .version = lg_object_ref(version)};
    g_mutex_init(&reader->source->lock);
    g_cond_init(&reader->source->arrived);
    return reader;
}

LgReader *lg_reader_ref(LgReader *reader) {
    return g_atomic_rc_box_acquire(reader);
}

static void clear_reader(void *data) {
    LgReader *reader = data;
    LgResources *resources = reader->source->channel->resources;
    g_mutex_lock(&resources->readers_lock);
    leave_readers(resources, reader);
    g_mutex_unlock(&resources->readers_lock);

    g_mutex_lock(&reader->source->lock);
    drop_runs(reader);
    g_mutex_unlock(&reader->source->lock);
    if (reader->mirror)
        lg_mirror_free(reader->mirror);
    g_clear_error(&reader->outage);
    g_atomic_rc_box_release_full(reader->source, clear_source);
}

void lg_reader_unref(LgReader *reader) {
    g_atomic_rc_box_release_full(reader, clear_reader);
}
