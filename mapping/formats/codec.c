#include "mapping/formats/codec.h"

#include <brotli/encode.h>
#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lzma.h>
#include <snappy-c.h>
#include <zstd.h>

const char *const lg_codec_names[] = {"default", "none",   "snappy", "gzip", "zstd", "deflate",
                                      "lz4",     "brotli", "bzip2",  "xz",   NULL};

const char *lg_codec_extension(LgCodec codec) {
    return codec == LG_CODEC_GZIP ? ".gz" : codec == LG_CODEC_ZSTD ? ".zst" : "";
}

LgCodec lg_codec_of_name(const char *name) {
    const char *dot = strrchr(name, '.');
    LgCodec named = LG_CODEC_NONE;
    for (LgCodec codec = LG_CODEC_GZIP; dot && codec <= LG_CODEC_ZSTD; codec++)
        if (g_ascii_strcasecmp(dot, lg_codec_extension(codec)) == 0)
            named = codec;
    return named;
}

char *lg_codec_strip(const char *name) {
    return g_strndup(name, strlen(name) - strlen(lg_codec_extension(lg_codec_of_name(name))));
}

static void compress_snappy(const char *data, size_t length, LgBuffer *out) {
    size_t size = snappy_max_compressed_length(length);
    snappy_status status = snappy_compress(data, length, lg_buffer_reserve(out, size), &size);
    g_assert(status == SNAPPY_OK);
    out->length += size;
}

/* With `window_bits` 0, the window is the largest. */
static void deflate_within(unsigned window_bits, unsigned wrapper, const char *data, size_t length, LgBuffer *out) {
    size_t room = length + length / 1024 + 1024; /* What does not shrink is stored, at 5 bytes for each 64 KiB. */
    struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.gzip_flag = wrapper;
    stream.end_of_stream = 1;
    stream.level = 1;
    stream.hist_bits = window_bits;
    stream.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream.level_buf = lg_pool_take(out->pool, stream.level_buf_size);
    stream.next_in = (uint8_t *)data;
    stream.avail_in = length;
    stream.next_out = lg_buffer_reserve(out, room);
    stream.avail_out = room;
    int status = isal_deflate_stateless(&stream);
    g_assert(status == COMP_OK);
    out->length += stream.total_out;
    lg_pool_give(stream.level_buf);
}

enum { SHORT_WINDOW_BITS = 10, WINDOW_SAMPLE = 16 << 10 };

/* Among random digits a long window finds only chance matches, which take a third of the time and save nothing. */
static bool short_window_will_do(const char *data, size_t length, LgPool *pool) {
    if (length < 16 * (size_t)WINDOW_SAMPLE)
        return false;
    const char *sample = data + length / 2;
    size_t n_digits = 0;
    for (size_t i = 0; i < WINDOW_SAMPLE; i++)
        n_digits += (unsigned char)(sample[i] - '0') < 10;
    if (n_digits < WINDOW_SAMPLE * 2 / 3)
        return false;
    g_auto(LgBuffer) near = {.pool = pool}, far = {.pool = pool};
    deflate_within(SHORT_WINDOW_BITS, IGZIP_DEFLATE, sample, WINDOW_SAMPLE, &near);
    deflate_within(0, IGZIP_DEFLATE, sample, WINDOW_SAMPLE, &far);
    return near.length <= far.length;
}

static void compress_deflate(unsigned wrapper, const char *data, size_t length, LgBuffer *out) {
    deflate_within(short_window_will_do(data, length, out->pool) ? SHORT_WINDOW_BITS : 0, wrapper, data, length, out);
}

static void free_zstd(gpointer context) {
    ZSTD_freeCCtx(context);
}

static void compress_zstd(const char *data, size_t length, LgBuffer *out) {
    static GPrivate context = G_PRIVATE_INIT(free_zstd);
    if (!g_private_get(&context))
        g_private_set(&context, ZSTD_createCCtx());
    size_t room = ZSTD_compressBound(length);
    size_t size = ZSTD_compressCCtx(g_private_get(&context), lg_buffer_reserve(out, room), room, data, length, 1);
    g_assert(!ZSTD_isError(size));
    out->length += size;
}

static void compress_lz4(const char *data, size_t length, LgBuffer *out) {
    int room = LZ4_compressBound((int)length);
    int size = LZ4_compress_default(data, lg_buffer_reserve(out, room), (int)length, room);
    g_assert(size > 0);
    out->length += size;
}

static void compress_brotli(const char *data, size_t length, LgBuffer *out) {
    size_t size = BrotliEncoderMaxCompressedSize(length);
    bool done = BrotliEncoderCompress(1, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, length, (const uint8_t *)data,
                                      &size, lg_buffer_reserve(out, size));
    g_assert(done);
    out->length += size;
}

static void compress_bzip2(const char *data, size_t length, LgBuffer *out) {
    unsigned size = length + length / 100 + 601; /* The bound that its manual gives. */
    int status = BZ2_bzBuffToBuffCompress(lg_buffer_reserve(out, size), &size, (char *)data, length, 9, 0, 0);
    g_assert(status == BZ_OK);
    out->length += size;
}

static void compress_xz(const char *data, size_t length, LgBuffer *out) {
    size_t room = lzma_stream_buffer_bound(length), size = 0;
    lzma_ret status = lzma_easy_buffer_encode(1, LZMA_CHECK_CRC64, NULL, (const uint8_t *)data, length,
                                              lg_buffer_reserve(out, room), &size, room);
    g_assert(status == LZMA_OK);
    out->length += size;
}

void lg_codec_compress(LgCodec codec, const char *data, size_t length, LgBuffer *out) {
    if (codec == LG_CODEC_SNAPPY)
        compress_snappy(data, length, out);
    else if (codec == LG_CODEC_GZIP || codec == LG_CODEC_DEFLATE)
        compress_deflate(codec == LG_CODEC_GZIP ? IGZIP_GZIP : IGZIP_DEFLATE, data, length, out);
    else if (codec == LG_CODEC_LZ4)
        compress_lz4(data, length, out);
    else if (codec == LG_CODEC_BROTLI)
        compress_brotli(data, length, out);
    else if (codec == LG_CODEC_BZIP2)
        compress_bzip2(data, length, out);
    else if (codec == LG_CODEC_XZ)
        compress_xz(data, length, out);
    else if (codec == LG_CODEC_ZSTD)
        compress_zstd(data, length, out);
    else
        lg_buffer_append(out, data, length);
}

void lg_codec_store(LgCodec codec, const char *data, size_t length, LgBuffer *out) {
    if (codec != LG_CODEC_SNAPPY) {
        lg_codec_compress(codec, data, length, out);
        return;
    }
    enum { LITERAL_WITH_LONG_LENGTH = 63 << 2 };
    guint32 last = GUINT32_TO_LE(length - 1);
    lg_buffer_append_varint(out, length);
    lg_buffer_append_byte(out, LITERAL_WITH_LONG_LENGTH);
    lg_buffer_append(out, &last, sizeof last);
    lg_buffer_append(out, data, length);
}

struct LgInflater {
    LgInflated take;
    void *data;
    bool has_begun;
    bool is_whole;   /* The bytes so far end where a block does. */
    ZSTD_DCtx *zstd; /* NULL for gzip. */
    struct inflate_state gzip;
    char window[256 << 10];
};

LgInflater *lg_inflater_new(LgCodec codec, LgInflated take, void *data) {
    LgInflater *inflater = g_new0(LgInflater, 1);
    inflater->take = take;
    inflater->data = data;
    inflater->is_whole = true;
    inflater->zstd = codec == LG_CODEC_ZSTD ? ZSTD_createDCtx() : NULL;
    return inflater;
}

/* These two fill `out` as far as they can, and give how far; or -1. */
static gssize inflate_gzip(LgInflater *inflater, ZSTD_inBuffer *in, ZSTD_outBuffer out) {
    struct inflate_state *state = &inflater->gzip;
    if (inflater->is_whole) {
        isal_inflate_init(state);
        state->crc_flag = ISAL_GZIP;
    }
    state->next_in = (uint8_t *)in->src + in->pos;
    state->avail_in = in->size - in->pos;
    state->next_out = out.dst;
    state->avail_out = out.size;
    if (isal_inflate(state) != ISAL_DECOMP_OK)
        return -1;
    in->pos = in->size - state->avail_in;
    inflater->is_whole = state->block_state == ISAL_BLOCK_FINISH;
    return (gssize)(out.size - state->avail_out);
}

static gssize inflate_zstd(LgInflater *inflater, ZSTD_inBuffer *in, ZSTD_outBuffer out) {
    size_t wanted = ZSTD_decompressStream(inflater->zstd, &out, in);
    inflater->is_whole = wanted == 0;
    return ZSTD_isError(wanted) ? -1 : (gssize)out.pos;
}

gboolean lg_inflater_step(LgInflater *inflater, const char *bytes, size_t *length, char *text, size_t *room,
                          GError **error) {
    ZSTD_inBuffer in = {bytes, *length};
    while (inflater->is_whole && inflater->has_begun && !inflater->zstd && in.pos < in.size && !bytes[in.pos])
        in.pos++; /* Block devices and some transfers pad a gzip file with zeros. */
    gssize size = 0;
    if (in.pos < in.size || !inflater->is_whole) {
        size = (inflater->zstd ? inflate_zstd : inflate_gzip)(inflater, &in, (ZSTD_outBuffer){text, *room});
        inflater->has_begun = true;
    }
    *length = in.pos;
    *room = MAX(size, 0);
    return size >= 0 ||
           lg_fail(error, LG_ERROR_DATA, "the file is not %s, or is damaged", inflater->zstd ? "zstd" : "gzip");
}

gboolean lg_inflater_feed(LgInflater *inflater, const char *bytes, size_t length, GError **error) {
    for (size_t size = 0; length || size == sizeof inflater->window;) {
        size_t n_taken = length;
        size = sizeof inflater->window;
        if (!lg_inflater_step(inflater, bytes, &n_taken, inflater->window, &size, error))
            return FALSE;
        inflater->take(inflater->window, size, inflater->data);
        bytes += n_taken;
        length -= n_taken;
    }
    return TRUE;
}

gboolean lg_inflater_end(const LgInflater *inflater, GError **error) {
    return inflater->is_whole ||
           lg_fail(error, LG_ERROR_DATA, "the file is not %s, or is cut short", inflater->zstd ? "zstd" : "gzip");
}

void lg_inflater_free(LgInflater *inflater) {
    ZSTD_freeDCtx(inflater->zstd);
    g_free(inflater);
}
