/* A run of bytes that grows, in memory from a pool. Threads: one at a time. */
#pragma once
#include <string.h>

#include "common/pool.h"

/* Begin with {.pool = pool}. */
typedef struct {
    LgPool *pool;
    char *data; /* Aligned to 64. Moves when the buffer grows. */
    size_t length, capacity;
} LgBuffer;

void lg_buffer_grow(LgBuffer *buffer, size_t extra);

/* The end of the buffer, with room for `extra` bytes and LG_PADDING more. The caller adds what it uses to `length`. */
static inline void *lg_buffer_reserve(LgBuffer *buffer, size_t extra) {
    if (G_UNLIKELY(!buffer->data || extra > buffer->capacity - buffer->length))
        lg_buffer_grow(buffer, extra);
    return buffer->data + buffer->length;
}

/* Adds `size` bytes, for the caller to fill. */
static inline void *lg_buffer_extend(LgBuffer *buffer, size_t size) {
    void *start = lg_buffer_reserve(buffer, size);
    buffer->length += size;
    return start;
}

static inline void lg_buffer_append(LgBuffer *buffer, const void *bytes, size_t size) {
    if (size)
        memcpy(lg_buffer_extend(buffer, size), bytes, size);
}

static inline void lg_buffer_append_byte(LgBuffer *buffer, guint8 byte) {
    *(guint8 *)lg_buffer_extend(buffer, 1) = byte;
}

/* Seven bits a byte, low bits first. */
void lg_buffer_append_varint(LgBuffer *buffer, guint64 value);

/* Both leave the buffer empty, without memory, and ready for use. */
GBytes *lg_buffer_steal(LgBuffer *buffer);
void lg_buffer_clear(LgBuffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LgBuffer, lg_buffer_clear)

/* As mempcpy(), but quicker for short runs. Both ends must be followed by LG_PADDING bytes, as a pool's buffers are. */
static inline char *lg_copy_padded(char *to, const char *from, size_t size) {
    if (G_LIKELY(size <= 32)) {
        char halves[2][16]; /* The padding may overlap, and GCC makes a call of memmove(). */
        memcpy(halves[0], from, 16);
        memcpy(halves[1], from + 16, 16);
        memcpy(to, halves[0], 16);
        memcpy(to + 16, halves[1], 16);
    } else {
        memcpy(to, from, size);
    }
    return to + size;
}
