#include "mapping/text/utf8.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

#include "mapping/column/cpu.h"

enum { LOOK_BACK = 3, STRIDE = 256 };

typedef uint8_t Bytes __attribute__((vector_size(16)));
typedef int8_t Flags __attribute__((vector_size(16)));

static inline Bytes load(const uint8_t *at) {
    Bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* The bytes that cannot follow the three before them. */
static inline Flags find_misplaced(const uint8_t *at) {
    Bytes byte = load(at), last = load(at - 1);
    Flags must_continue = (last >= 0xc0) | (load(at - 2) >= 0xe0) | (load(at - 3) >= 0xf0);
    /* E0 and F0 would be overlong before a low byte; before a high one ED is a surrogate, and F4 is out of range. */
    Bytes three = 0xe0 | ((Bytes)(byte >= 0xa0) & 0x0d), four = 0xf0 | ((Bytes)(byte >= 0x90) & 0x04);
    return (must_continue ^ ((byte & 0xc0) == 0x80)) | (byte > 0xf4) | ((byte & 0xfe) == 0xc0) | (last == three) |
           (last == four);
}

/* Moves `*done`, which is at least LOOK_BACK, over whole strides that have no flaw. */
LG_VECTORISED(pass_strides, (const uint8_t *text, size_t length, size_t *done), (text, length, done)) {
    for (; length - *done >= STRIDE; *done += STRIDE) {
        Flags flaws = {0};
        for (size_t i = 0; i < STRIDE; i += sizeof flaws)
            flaws |= find_misplaced(text + *done + i);
        uint64_t halves[2];
        memcpy(halves, &flaws, sizeof halves);
        if (halves[0] | halves[1])
            return;
    }
}

static const char *find_by_character(const char *text, size_t length) {
    const char *at = text, *end = text + length;
    while (at < end) {
        uint64_t word = UINT64_MAX;
        if (end - at >= (ptrdiff_t)sizeof word)
            memcpy(&word, at, sizeof word);
        if (!(word & UINT64_C(0x8080808080808080))) {
            at += sizeof word;
            continue;
        }
        while (at < end && !(*at & 0x80))
            at++;
        if (at < end && g_utf8_get_char_validated(at, end - at) > 0x10ffff)
            return at;
        at = at < end ? g_utf8_next_char(at) : end;
    }
    return NULL;
}

const char *lg_utf8_find_invalid(const char *text, size_t length) {
    if (length <= STRIDE + LOOK_BACK)
        return find_by_character(text, length);
    /* The first bytes have too few before them for a stride. */
    const char *early = find_by_character(text, (size_t)2 * LOOK_BACK);
    if (early && early - text < LOOK_BACK)
        return early;
    size_t done = LOOK_BACK;
    pass_strides((const uint8_t *)text, length, &done);
    do /* Back to the start of the last character, which may be unfinished. */
        done--;
    while ((text[done] & 0xc0) == 0x80);
    return find_by_character(text + done, length - done);
}
