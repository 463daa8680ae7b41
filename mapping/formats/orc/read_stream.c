#include "mapping/formats/orc/read_stream.h"

#include "mapping/column/column.h"
#include "mapping/formats/decompress.h"

enum { FETCH_STEP = 256 << 10 };

void lg_orc_stream_init(LgOrcStream *stream, LgOrcChunking *chunking, const char *stored, size_t length) {
    *stream = (LgOrcStream){lg_cursor(lg_view_empty.data, 0), .chunking = chunking, .buffer.pool = chunking->pool};
    if (length)
        *(chunking->codec == LG_CODEC_NONE ? &stream->bytes : &stream->chunks) = lg_cursor(stored, length);
}

void lg_orc_stream_init_in_file(LgOrcStream *stream, LgOrcChunking *chunking, LgRange place) {
    lg_orc_stream_init(stream, chunking, NULL, 0);
    stream->unfetched = place;
    stream->fetched.pool = chunking->pool;
}

void lg_orc_stream_clear(LgOrcStream *stream) {
    g_clear_error(&stream->error);
    lg_buffer_clear(&stream->fetched);
    lg_buffer_clear(&stream->buffer);
    g_clear_pointer(&stream->run, g_free);
}

/* `chunks`, with at least `wanted` left unless the stream ends first. */
static LgCursor *fill_chunks(LgOrcStream *stream, size_t wanted) {
    LgCursor *chunks = &stream->chunks;
    LgRange *rest = &stream->unfetched;
    if (chunks->left >= wanted || !rest->length)
        return chunks;
    size_t length = MIN(rest->length, MAX(wanted, FETCH_STEP) - chunks->left);
    if (chunks->left)
        memmove(stream->fetched.data, chunks->at, chunks->left);
    stream->fetched.length = chunks->left;
    void *into = lg_buffer_extend(&stream->fetched, length);
    *chunks = lg_cursor(stream->fetched.data, stream->fetched.length);
    if (!lg_input_read(stream->chunking->input, rest->offset, length, into, stream->chunking->cancel, &stream->error))
        lg_cursor_fail(chunks);
    *rest = (LgRange){rest->offset + length, chunks->failed ? 0 : rest->length - length};
    return chunks;
}

static bool append_chunk(LgOrcStream *stream) {
    LgOrcChunking *chunking = stream->chunking;
    uint64_t header = chunking->codec == LG_CODEC_NONE
                          ? fill_chunks(stream, 1)->left << 1 | 1
                          : lg_cursor_little(fill_chunks(stream, LG_ORC_CHUNK_HEADER), LG_ORC_CHUNK_HEADER);
    const char *chunk = (const char *)lg_cursor_take(fill_chunks(stream, header >> 1), header >> 1);
    if (!chunk)
        return false;
    size_t before = stream->buffer.capacity;
    if (!before && lg_orc_stream_has_chunks(stream)) /* With room for what is left of one chunk when the next comes. */
        lg_buffer_reserve(&stream->buffer, MIN(chunking->block_size, LG_ORC_BLOCK_SIZE) / 4 * 5);
    bool is_sound = true;
    if (header & 1)
        lg_buffer_append(&stream->buffer, chunk, header >> 1);
    else
        is_sound = lg_codec_expand(chunking->codec, chunk, header >> 1, chunking->block_size, &stream->buffer, NULL);
    chunking->room -= (int64_t)(stream->buffer.capacity - before);
    return is_sound && chunking->room >= 0;
}

void lg_orc_stream_expand(LgOrcStream *stream, size_t wanted) {
    LgBuffer *buffer = &stream->buffer;
    buffer->length = stream->bytes.left;
    if (buffer->length)
        memmove(buffer->data, stream->bytes.at, buffer->length);
    bool is_sound = !stream->bytes.failed;
    while (is_sound && buffer->length < wanted && lg_orc_stream_has_chunks(stream))
        is_sound = append_chunk(stream);
    stream->bytes = lg_cursor(buffer->data ? buffer->data : lg_view_empty.data, buffer->length);
    if (!is_sound) {
        lg_cursor_fail(&stream->bytes);
        lg_cursor_fail(&stream->chunks);
        stream->unfetched.length = 0;
    }
}
