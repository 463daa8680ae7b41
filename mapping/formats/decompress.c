#include "mapping/formats/decompress.h"

#include <brotli/decode.h>
#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lzma.h>
#include <snappy-c.h>
#include <zstd.h>

#include "mapping/formats/lzo.h"

/* The most that one byte can stand for. */
enum { SNAPPY_RATIO = 22, LZ4_RATIO = 255 };

typedef struct {
    const uint8_t *at;
    size_t left;
    LgBuffer *out;
    size_t limit; /* For `out->length`. */
} Block;

/* Room for a streaming codec to write in, which reaches one byte past the limit so that it can come to its end. */
typedef struct {
    uint8_t *at;
    size_t left;
} Room;

static Room find_room(const Block *block) {
    LgBuffer *out = block->out;
    uint8_t *at = lg_buffer_reserve(out, 1);
    return (Room){at, MIN(out->capacity, block->limit + 1) - out->length};
}

/* Notes what a codec has left of its input and its room. False if it has gone too far, or got nowhere. */
static bool advance(Block *block, size_t input_left, Room room, size_t room_left) {
    bool moved = input_left < block->left || room_left < room.left;
    block->at += block->left - input_left;
    block->left = input_left;
    block->out->length += room.left - room_left;
    return moved && block->out->length <= block->limit;
}

static bool expand_none(Block *block) {
    if (block->left > block->limit - block->out->length)
        return false;
    lg_buffer_append(block->out, block->at, block->left);
    return true;
}

static bool expand_snappy(Block *block) {
    const char *data = (const char *)block->at;
    size_t size;
    return snappy_uncompressed_length(data, block->left, &size) == SNAPPY_OK &&
           size <= MIN(block->limit - block->out->length, block->left * SNAPPY_RATIO) &&
           snappy_uncompress(data, block->left, lg_buffer_extend(block->out, size), &size) == SNAPPY_OK;
}

static bool expand_lz4(Block *block) {
    size_t room = MIN(block->limit - block->out->length, block->left * LZ4_RATIO);
    int size =
        LZ4_decompress_safe((const char *)block->at, lg_buffer_reserve(block->out, room), (int)block->left, (int)room);
    block->out->length += MAX(size, 0);
    return size >= 0;
}

static bool expand_lzo(Block *block) {
    return lg_lzo_expand((const char *)block->at, block->left, block->limit - block->out->length, block->out);
}

static bool inflate_member(Block *block, unsigned wrapper) {
    struct inflate_state state;
    isal_inflate_init(&state);
    state.crc_flag = wrapper;
    while (state.block_state != ISAL_BLOCK_FINISH) {
        Room room = find_room(block);
        state.next_in = (uint8_t *)block->at;
        state.avail_in = block->left;
        state.next_out = room.at;
        state.avail_out = room.left;
        if (isal_inflate(&state) != ISAL_DECOMP_OK || !advance(block, state.avail_in, room, state.avail_out))
            return false;
    }
    return true;
}

static bool expand_deflate(Block *block) {
    return inflate_member(block, ISAL_DEFLATE);
}

static bool expand_gzip(Block *block) {
    while (block->left)
        if (!inflate_member(block, ISAL_GZIP))
            return false;
    return true;
}

static void free_zstd(gpointer context) {
    ZSTD_freeDCtx(context);
}

static bool expand_zstd(Block *block) {
    static GPrivate context = G_PRIVATE_INIT(free_zstd);
    if (!g_private_get(&context))
        g_private_set(&context, ZSTD_createDCtx());
    ZSTD_DCtx_reset(g_private_get(&context), ZSTD_reset_session_only);
    for (size_t wanted = 0; block->left || wanted;) {
        Room room = find_room(block);
        ZSTD_inBuffer in = {block->at, block->left};
        ZSTD_outBuffer out = {room.at, room.left};
        wanted = ZSTD_decompressStream(g_private_get(&context), &out, &in);
        if (ZSTD_isError(wanted) || !advance(block, in.size - in.pos, room, out.size - out.pos))
            return false;
    }
    return true;
}

static bool expand_brotli(Block *block) {
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    BrotliDecoderResult result;
    bool moved;
    do {
        Room room = find_room(block), rest = room;
        Block in = *block;
        result = BrotliDecoderDecompressStream(state, &in.left, &in.at, &rest.left, &rest.at, NULL);
        moved = advance(block, in.left, room, rest.left);
    } while (moved && result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT);
    BrotliDecoderDestroyInstance(state);
    return result == BROTLI_DECODER_RESULT_SUCCESS;
}

static bool expand_bzip2(Block *block) {
    bz_stream stream = {0};
    int status = BZ2_bzDecompressInit(&stream, 0, 0);
    for (bool moved = true; moved && status == BZ_OK;) {
        Room room = find_room(block);
        stream.next_in = (char *)block->at;
        stream.avail_in = block->left;
        stream.next_out = (char *)room.at;
        stream.avail_out = room.left;
        status = BZ2_bzDecompress(&stream);
        moved = advance(block, stream.avail_in, room, stream.avail_out);
    }
    BZ2_bzDecompressEnd(&stream);
    return status == BZ_STREAM_END && !block->left;
}

static bool expand_xz(Block *block) {
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, LG_MAX_BLOCK_BYTES / 4, LZMA_CONCATENATED);
    for (bool moved = true; moved && status == LZMA_OK;) {
        Room room = find_room(block);
        stream.next_in = block->at;
        stream.avail_in = block->left;
        stream.next_out = room.at;
        stream.avail_out = room.left;
        status = lzma_code(&stream, LZMA_FINISH);
        moved = advance(block, stream.avail_in, room, stream.avail_out);
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}

static bool (*const expanders[])(Block *block) = {
    [LG_CODEC_NONE] = expand_none,     [LG_CODEC_SNAPPY] = expand_snappy,   [LG_CODEC_GZIP] = expand_gzip,
    [LG_CODEC_ZSTD] = expand_zstd,     [LG_CODEC_DEFLATE] = expand_deflate, [LG_CODEC_LZ4] = expand_lz4,
    [LG_CODEC_BROTLI] = expand_brotli, [LG_CODEC_BZIP2] = expand_bzip2,     [LG_CODEC_XZ] = expand_xz,
    [LG_CODEC_LZO] = expand_lzo,
};

gboolean lg_codec_expand(LgCodec codec, const char *data, size_t length, size_t most, LgBuffer *out, GError **error) {
    size_t start = out->length, likely_ratio = most < LG_MAX_BLOCK_BYTES ? 32 : 4;
    most = MIN(most, LG_MAX_BLOCK_BYTES);
    lg_buffer_reserve(out, MIN(most, length * likely_ratio));

    Block block = {(const uint8_t *)data, length, out, start + most};
    if (length <= G_MAXINT && expanders[codec](&block) && out->length <= block.limit)
        return TRUE;
    out->length = start;
    return lg_fail(error, LG_ERROR_DATA, "a block (compression: %s) is damaged, or holds more than %zu bytes",
                   codec == LG_CODEC_LZO ? "lzo" : lg_codec_names[codec], most);
}
