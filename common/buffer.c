#include "common/buffer.h"

void lg_buffer_grow(LgBuffer *buffer, size_t extra) {
    char *larger = lg_pool_take(buffer->pool, MAX(buffer->length + extra, 2 * buffer->capacity));
    if (buffer->data)
        memcpy(larger, buffer->data, buffer->length);
    lg_pool_give(buffer->data);
    buffer->data = larger;
    buffer->capacity = lg_pool_capacity(larger);
}

void lg_buffer_append_varint(LgBuffer *buffer, guint64 value) {
    for (; value >= 0x80; value >>= 7)
        lg_buffer_append_byte(buffer, value | 0x80);
    lg_buffer_append_byte(buffer, value);
}

GBytes *lg_buffer_steal(LgBuffer *buffer) {
    GBytes *bytes = buffer->data ? lg_pool_bytes(buffer->data, buffer->length) : g_bytes_new(NULL, 0);
    *buffer = (LgBuffer){.pool = buffer->pool};
    return bytes;
}

void lg_buffer_clear(LgBuffer *buffer) {
    lg_pool_give(buffer->data);
    *buffer = (LgBuffer){.pool = buffer->pool};
}
