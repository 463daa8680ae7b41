#include "mapping/formats/text/decode.h"

#include <errno.h>
#include <string.h>

#include "mapping/formats/csv/scan.h"
#include "mapping/formats/text/expand.h"
#include "mapping/text/utf8.h"

#define MOST_GROWTH 4 /* Bytes of UTF-8 for one byte of a file. */

struct LgDecoder {
    LgExpander *expander;
    uint64_t n_read; /* Of the stored file. */
    GPtrArray *inputs;
    LgPool *pool;
    size_t headroom;
    const char *encoding;
    GIConv converter;
    char partial[16]; /* The start of a character that the last chunk cut through. */
    size_t n_partial;
};

LgDecoder *lg_decoder_new(GPtrArray *inputs, LgFetchOptions options, const char *encoding, LgPool *pool,
                          GCancellable *cancel) {
    LgDecoder *decoder = g_new0(LgDecoder, 1);
    options.headroom = MAX(options.headroom, sizeof decoder->partial);
    *decoder = (LgDecoder){lg_expander_new(inputs, options, pool, cancel), 0, inputs, pool, options.headroom, encoding};
    return decoder;
}

static gboolean convert(LgDecoder *decoder, LgChunk *chunk, GError **error) {
    const LgInput *input = decoder->inputs->pdata[chunk->input];
    if (chunk->offset == 0) { /* Each file has its own byte order. */
        g_clear_pointer(&decoder->converter, g_iconv_close);
        decoder->converter = g_iconv_open("UTF-8", decoder->encoding);
        decoder->n_partial = 0;
    }
    char *from = memcpy(chunk->data - decoder->n_partial, decoder->partial, decoder->n_partial);
    gsize left = decoder->n_partial + chunk->length, room = (left + 1) * MOST_GROWTH;
    char *buffer = lg_pool_take(decoder->pool, decoder->headroom + room), *data = buffer + decoder->headroom,
         *to = data;
    uint64_t end = chunk->offset + chunk->length;

    if (g_iconv(decoder->converter, &from, &left, &to, &room) == (gsize)-1 &&
        (errno != EINVAL || left > sizeof decoder->partial || decoder->n_read == input->object->size)) {
        lg_pool_give(buffer);
        lg_pool_give(g_steal_pointer(&chunk->buffer));
        return lg_fail(error, LG_ERROR_DATA,
                       "%s: byte %" G_GUINT64_FORMAT " is not %s text; check encoding on the source", input->path,
                       end - left + 1, decoder->encoding);
    }
    if (chunk->last) /* Some converters hold back a letter in case an accent follows. */
        g_iconv(decoder->converter, NULL, NULL, &to, &room);
    memcpy(decoder->partial, from, left);
    decoder->n_partial = left;
    lg_pool_give(chunk->buffer);
    *chunk = (LgChunk){buffer, data, to - data, chunk->input, chunk->offset, chunk->last};
    return TRUE;
}

gboolean lg_decoder_next(LgDecoder *decoder, LgChunk *out, size_t *n_bytes, GError **error) {
    if (!lg_expander_next(decoder->expander, out, n_bytes, error))
        return FALSE;
    decoder->n_read = (out->offset ? decoder->n_read : 0) + *n_bytes;
    return !out->buffer || !decoder->encoding || convert(decoder, out, error);
}

void lg_decoder_free(LgDecoder *decoder) {
    lg_expander_free(decoder->expander);
    g_clear_pointer(&decoder->converter, g_iconv_close);
    g_free(decoder);
}

gboolean lg_check_utf8(const char *text, size_t length, const char *path, uint64_t line, GError **error) {
    const char *invalid = lg_utf8_find_invalid(text, length);
    return !invalid || lg_fail(error, LG_ERROR_DATA,
                               "%s:%" G_GUINT64_FORMAT ": the byte 0x%02X is not UTF-8 text\n"
                               "  set encoding on the source to the file's own, such as windows-1252 or UTF-16",
                               path, line + lg_csv_count_lines(text, invalid - text), (unsigned char)*invalid);
}
