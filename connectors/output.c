#include "connectors/output.h"

#include "common/units.h"

#define DEFAULT_BLOCK_SIZE (8 * LG_MIB)
#define MAX_BLOCK_SIZE (2000 * LG_MIB)
#define DEFAULT_CONCURRENCY 10
/* Writes to one local file take turns in the kernel, so more or larger ones would only hold memory. */
#define LOCAL_CONCURRENCY 2
#define LOCAL_BLOCK_SIZE (4 * LG_MIB)
/* A smaller file is fetched and sent again in fewer round trips than reusing its blocks takes. */
#define LEAST_WORTH_REUSING (256 * LG_KIB)
/* Past this many blocks their size doubles at each step, which keeps any real file under the limit on blocks. */
#define GROWTH_START 10000
#define GROWTH_STEP 2000

struct LgOutput {
    LgStore *store;
    char *path;
    GCancellable *cancel;
    uint64_t block_size;
    bool is_new;
    const char *tag;
    unsigned concurrency;
    LgObject *base; /* Until it has been reused or copied. */

    GPtrArray *pending; /* The block being gathered. */
    uint64_t pending_size, offset;
    unsigned n_blocks;
    LgUpload *upload;
    GThreadPool *senders;

    GMutex lock;
    GCond sent;
    unsigned in_flight;
    GError *failure; /* The first. It sticks, so that a file with a hole cannot be committed. */
};

typedef struct {
    unsigned index;
    uint64_t offset;
    GPtrArray *content;
} Block;

LgOutput *lg_output_new(LgStore *store, const char *path, const LgOutputOptions *options, GCancellable *cancel) {
    LgOutputOptions given = options ? *options : (LgOutputOptions){0};
    LgOutput *output = g_new0(LgOutput, 1);
    output->store = store;
    output->path = g_strdup(path);
    output->cancel = cancel ? g_object_ref(cancel) : NULL;
    output->block_size = given.block_size ? MIN(given.block_size, MAX_BLOCK_SIZE) : DEFAULT_BLOCK_SIZE;
    output->concurrency = given.concurrency ? given.concurrency : DEFAULT_CONCURRENCY;
    if (!lg_store_is_remote(store)) {
        output->concurrency = MIN(output->concurrency, LOCAL_CONCURRENCY);
        output->block_size = MIN(output->block_size, LOCAL_BLOCK_SIZE);
    }
    output->base = given.base ? lg_object_ref(given.base) : NULL;
    output->pending = lg_content_new(NULL);
    output->is_new = given.is_new;
    output->tag = given.tag;
    g_mutex_init(&output->lock);
    g_cond_init(&output->sent);
    return output;
}

/* Takes `failure`, which may be NULL. */
static void note_failure(LgOutput *output, GError *failure) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&output->lock);
    if (output->failure)
        g_clear_error(&failure);
    else
        output->failure = failure;
}

/* Waits until at most `most` blocks are in flight, and fails if anything has. */
static gboolean await_blocks(LgOutput *output, unsigned most, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&output->lock);
    while (output->in_flight > most)
        g_cond_wait(&output->sent, &output->lock);
    if (output->failure)
        g_propagate_error(error, g_error_copy(output->failure));
    return !output->failure;
}

static void send_block(void *item, void *data) {
    g_autofree Block *block = item;
    LgOutput *output = data;
    GError *error = NULL;
    if (!lg_upload_block(output->upload, block->index, block->offset, block->content, output->cancel, &error))
        note_failure(output, error);
    g_ptr_array_unref(block->content);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&output->lock);
    output->in_flight--;
    g_cond_signal(&output->sent);
}

static gboolean send_pending(LgOutput *output, GError **error) {
    if (!output->upload &&
        !(output->upload = lg_upload_begin(output->store, output->path, NULL, output->cancel, error)))
        return FALSE;
    if (!await_blocks(output, output->concurrency - 1, error))
        return FALSE;
    if (!output->senders && output->is_new)
        lg_upload_expect_new(output->upload);
    if (!output->senders) {
        lg_upload_expect_tag(output->upload, output->tag);
        output->senders = g_thread_pool_new(send_block, output, (int)output->concurrency, FALSE, NULL);
    }

    Block *block = g_new(Block, 1);
    *block = (Block){output->n_blocks++, output->offset, output->pending};
    output->offset += output->pending_size;
    output->pending = lg_content_new(NULL);
    output->pending_size = 0;
    if (output->n_blocks >= GROWTH_START && output->n_blocks % GROWTH_STEP == 0)
        output->block_size = MIN(output->block_size * 2, MAX_BLOCK_SIZE);

    g_mutex_lock(&output->lock);
    output->in_flight++;
    g_mutex_unlock(&output->lock);
    g_thread_pool_push(output->senders, block, NULL);
    return TRUE;
}

/* A full block leaves only when more follows, because a file that ends there needs no upload. */
static gboolean gather(LgOutput *output, GBytes *bytes, GError **error) {
    size_t size = g_bytes_get_size(bytes);
    for (size_t at = 0; at < size;) {
        if (output->pending_size == output->block_size && !send_pending(output, error))
            return FALSE;
        size_t length = MIN(size - at, output->block_size - output->pending_size);
        g_ptr_array_add(output->pending, g_bytes_new_from_bytes(bytes, at, length));
        output->pending_size += length;
        at += length;
    }
    return TRUE;
}

static gboolean copy_base(LgOutput *output, const LgObject *base, GError **error) {
    for (uint64_t at = 0; at < base->size; at += DEFAULT_BLOCK_SIZE) {
        size_t length = MIN(base->size - at, DEFAULT_BLOCK_SIZE);
        void *buffer = g_malloc(length);
        g_autoptr(GBytes) bytes = g_bytes_new_take(buffer, length);
        if (!lg_store_read(output->store, base, at, length, buffer, output->cancel, error) ||
            !gather(output, bytes, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean start_with_base(LgOutput *output, GError **error) {
    g_autoptr(LgObject) base = g_steal_pointer(&output->base);
    if (!base)
        return TRUE;
    if (base->size < MIN(output->block_size, LEAST_WORTH_REUSING))
        return copy_base(output, base, error);

    g_autoptr(GError) refusal = NULL;
    if ((output->upload = lg_upload_begin(output->store, output->path, base, output->cancel, &refusal))) {
        output->offset = base->size;
        return TRUE;
    }
    if (lg_error_is(refusal, LG_ERROR_UNSUPPORTED))
        return copy_base(output, base, error);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return FALSE;
}

gboolean lg_output_write(LgOutput *output, GBytes *bytes, GError **error) {
    GError *failure = NULL;
    if (!start_with_base(output, &failure) || !gather(output, bytes, &failure))
        note_failure(output, failure);
    return await_blocks(output, output->concurrency, error);
}

LgObject *lg_output_commit(LgOutput *output, const LgCommit *commit, GError **error) {
    GError *failure = NULL;
    if (!start_with_base(output, &failure) ||
        (output->upload && output->pending_size && !send_pending(output, &failure)))
        note_failure(output, failure);
    if (!await_blocks(output, 0, error))
        return NULL;
    if (!output->upload)
        return lg_store_put(output->store, output->path, output->pending, commit, output->cancel, error);
    return lg_upload_commit(output->upload, output->n_blocks, commit, output->cancel, error);
}

void lg_output_free(LgOutput *output) {
    if (!output)
        return;
    if (output->senders)
        g_thread_pool_free(output->senders, FALSE, TRUE);
    lg_upload_free(output->upload);
    g_ptr_array_unref(output->pending);
    lg_object_unref(output->base);
    g_clear_object(&output->cancel);
    g_clear_error(&output->failure);
    g_mutex_clear(&output->lock);
    g_cond_clear(&output->sent);
    g_free(output->path);
    g_free(output);
}
