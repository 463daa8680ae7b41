#include "mapping/formats/text/expand.h"

#include <string.h>

#include "common/units.h"

struct LgExpander {
    LgFetch *fetch;
    GPtrArray *inputs;
    LgFetchOptions options;
    LgPool *pool;

    LgInflater *inflater; /* Of the file that is being expanded, or NULL between files. */
    LgChunk stored;       /* What is left of its current chunk. */
    uint64_t n_expanded, n_reported;
};

LgExpander *lg_expander_new(GPtrArray *inputs, LgFetchOptions options, LgPool *pool, GCancellable *cancel) {
    LgExpander *expander = g_new(LgExpander, 1);
    *expander = (LgExpander){lg_fetch_new(inputs, options, pool, cancel), inputs, options, pool};
    return expander;
}

static gboolean fetch_stored(LgExpander *expander, GError **error) {
    lg_pool_give(g_steal_pointer(&expander->stored.buffer));
    return lg_fetch_next(expander->fetch, &expander->stored, error);
}

static gboolean fail_in(const LgInput *input, GError **error) {
    g_prefix_error(error, "%s: ", input->path);
    return FALSE;
}

/* Fills a chunk to `room` bytes, or as far as the stored bytes go, which makes it the last. */
static gboolean fill(LgExpander *expander, const LgInput *input, size_t room, LgChunk *out, GError **error) {
    LgChunk *stored = &expander->stored;
    while (out->length < room && !out->last) {
        size_t n_taken = stored->length, n_made = room - out->length;
        if (!lg_inflater_step(expander->inflater, stored->data, &n_taken, out->data + out->length, &n_made, error))
            return fail_in(input, error);
        stored->data += n_taken;
        stored->length -= n_taken;
        stored->offset += n_taken;
        out->length += n_made;
        if (stored->length || n_made)
            continue;
        out->last = stored->last;
        if (!stored->last && !fetch_stored(expander, error))
            return FALSE;
    }
    return !out->last || stored->offset < input->object->size || lg_inflater_end(expander->inflater, error) ||
           fail_in(input, error);
}

static gboolean end_file(LgExpander *expander, GError **error) {
    g_clear_pointer(&expander->inflater, lg_inflater_free);
    expander->n_expanded = expander->n_reported = 0;
    while (!expander->stored.last)
        if (!fetch_stored(expander, error))
            return FALSE;
    return TRUE;
}

static gboolean expand(LgExpander *expander, LgChunk *out, size_t *n_bytes, GError **error) {
    const LgInput *input = expander->inputs->pdata[expander->stored.input];
    const LgFetchOptions *options = &expander->options;
    size_t room = options->head ? MIN(options->chunk_size, options->head - expander->n_expanded) : options->chunk_size;
    char *buffer = lg_pool_take(expander->pool, options->headroom + room);
    *out = (LgChunk){buffer, buffer + options->headroom, 0, expander->stored.input, expander->n_expanded};
    if (!fill(expander, input, room, out, error))
        return FALSE;

    uint64_t n_read = out->last ? expander->stored.offset : MIN(expander->stored.offset, input->object->size - 1);
    *n_bytes = n_read - expander->n_reported;
    expander->n_reported = n_read;
    expander->n_expanded += out->length;
    if (expander->n_expanded > LG_GIB && expander->n_expanded / LG_MAX_EXPANSION > n_read)
        return lg_fail(error, LG_ERROR_DATA,
                       "%s: expands to more than the limit of %d times its size; if it is sound, decompress it first",
                       input->path, LG_MAX_EXPANSION);
    out->last |= options->head && expander->n_expanded == options->head;
    return !out->last || end_file(expander, error);
}

static gboolean check_plain(const LgInput *input, const LgChunk *chunk, GError **error) {
    if (chunk->offset || chunk->length < 4)
        return TRUE;
    bool is_gzip = memcmp(chunk->data, "\x1f\x8b\x08", 3) == 0;
    return (!is_gzip && memcmp(chunk->data, "\x28\xb5\x2f\xfd", 4) != 0) ||
           lg_fail(error, LG_ERROR_DATA, "%s: the file is compressed; set compression: %s on the source", input->path,
                   is_gzip ? "gzip" : "zstd");
}

gboolean lg_expander_next(LgExpander *expander, LgChunk *out, size_t *n_bytes, GError **error) {
    *out = (LgChunk){NULL};
    if (!expander->inflater) {
        if (!fetch_stored(expander, error))
            return FALSE;
        const LgInput *input = expander->stored.buffer ? expander->inputs->pdata[expander->stored.input] : NULL;
        if (!input || input->codec <= LG_CODEC_NONE) {
            if (input && !check_plain(input, &expander->stored, error))
                return FALSE;
            *out = expander->stored;
            *n_bytes = out->length;
            expander->stored.buffer = NULL;
            return TRUE;
        }
        expander->inflater = lg_inflater_new(input->codec, NULL, NULL);
    }
    if (expand(expander, out, n_bytes, error))
        return TRUE;
    lg_pool_give(g_steal_pointer(&out->buffer));
    return FALSE;
}

void lg_expander_free(LgExpander *expander) {
    lg_pool_give(expander->stored.buffer);
    g_clear_pointer(&expander->inflater, lg_inflater_free);
    lg_fetch_free(expander->fetch);
    g_free(expander);
}
