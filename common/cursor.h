/* Untrusted bytes, read front to back. Failure sticks and reads then give zero, so a parser reads a whole structure and
 * checks `failed` once, before it uses any value. Weigh a count against `left` before allocating or looping on it. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const uint8_t *at;
    size_t left;
    bool failed;
} LgCursor;

static inline LgCursor lg_cursor(const void *bytes, size_t length) {
    return (LgCursor){bytes, length};
}

static inline void lg_cursor_fail(LgCursor *cursor) {
    cursor->failed = true;
    cursor->left = 0;
}

/* Borrows the next `n` bytes. NULL if there are fewer, and on every call after that. */
static inline const uint8_t *lg_cursor_take(LgCursor *cursor, uint64_t n) {
    if (G_UNLIKELY(cursor->failed || n > cursor->left)) {
        lg_cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    cursor->at += n;
    cursor->left -= n;
    return bytes;
}

/* A cursor on the next `n` bytes, which has failed if they are not there. */
static inline LgCursor lg_cursor_split(LgCursor *cursor, uint64_t n) {
    const uint8_t *bytes = lg_cursor_take(cursor, n);
    return (LgCursor){bytes, cursor->failed ? 0 : n, cursor->failed};
}

/* An unsigned number of up to 8 bytes, lowest first. */
static inline uint64_t lg_cursor_little(LgCursor *cursor, unsigned n) {
    const uint8_t *bytes = lg_cursor_take(cursor, n);
    uint64_t value = 0;
    for (unsigned i = 0; bytes && i < n; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

/* The same, highest first. Off x86, GLib's swapping macros evaluate their argument many times. */
static inline uint64_t lg_cursor_big(LgCursor *cursor, unsigned n) {
    return n ? __builtin_bswap64(lg_cursor_little(cursor, n)) >> (64 - 8 * n) : 0;
}

static inline uint8_t lg_cursor_byte(LgCursor *cursor) {
    return lg_cursor_little(cursor, 1);
}

/* Seven bits a byte, low bits first. */
static inline uint64_t lg_cursor_varint(LgCursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = lg_cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    lg_cursor_fail(cursor);
    return 0;
}

/* 0, 1, 2, 3 stand for 0, -1, 1, -2. */
static inline int64_t lg_unzigzag(uint64_t value) {
    return (int64_t)(value >> 1 ^ (0 - (value & 1)));
}

static inline int64_t lg_cursor_zigzag(LgCursor *cursor) {
    return lg_unzigzag(lg_cursor_varint(cursor));
}
