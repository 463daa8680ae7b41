#include "mapping/formats/orc/read_stream.h"

#include "mapping/column/column.h"
#include "mapping/formats/decompress.h"

void lg_orc_stream_init(LgOrcStream *stream, LgOrcChunking *chunking, const char *stored, size_t length) {
    *stream = (LgOrcStream){lg_cursor(lg_view_empty.data, 0), .chunking = chunking, .buffer.pool = chunking->pool};
    if (length)
        *(chunking->codec == LG_CODEC_NONE ? &stream->bytes : &stream->chunks) = lg_cursor(stored, length);
}

void lg_orc_stream_clear(LgOrcStream *stream) {
    lg_buffer_clear(&stream->buffer);
    g_clear_pointer(&stream->run, g_free);
}

static bool append_chunk(LgOrcStream *stream) {
    LgOrcChunking *chunking = stream->chunking;
    uint64_t header = lg_cursor_little(&stream->chunks, LG_ORC_CHUNK_HEADER);
    const char *chunk = (const char *)lg_cursor_take(&stream->chunks, header >> 1);
    if (!chunk)
        return false;
    size_t before = stream->buffer.capacity;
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
    while (is_sound && buffer->length < wanted && stream->chunks.left)
        is_sound = append_chunk(stream);
    stream->bytes = lg_cursor(buffer->data ? buffer->data : lg_view_empty.data, buffer->length);
    if (!is_sound) {
        lg_cursor_fail(&stream->bytes);
        lg_cursor_fail(&stream->chunks);
    }
}
