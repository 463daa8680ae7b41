/* Text, several bytes at a time. All of it leans on the padding that follows an LgView. */
#pragma once
#include <string.h>

#include "mapping/column/type.h"

#define LG_EACH_BYTE UINT64_C(0x0101010101010101)

/* The eight bytes at `at`, with zeros for any past the first `length`. */
static inline uint64_t lg_word_at(const char *at, size_t length) {
    static const unsigned char masks[16] = {255, 255, 255, 255, 255, 255, 255, 255};
    uint64_t word, mask;
    memcpy(&word, at, 8);
    memcpy(&mask, masks + 8 - MIN(length, 8), 8);
    return word & mask;
}

static inline bool lg_view_is_ascii(LgView view) {
    uint64_t seen = 0;
    for (size_t i = 0; i < view.length; i += 8)
        seen |= lg_word_at(view.data + i, view.length - i);
    return !(seen & LG_EACH_BYTE * 0x80);
}

/* Takes no branch on `a` while `b` is short, so put a constant second. */
static inline bool lg_view_equal(LgView a, LgView b) {
    if (b.length > 16)
        return a.length == b.length && memcmp(a.data, b.data, b.length) == 0;
    size_t rest = b.length - MIN(b.length, 8);
    return !((a.length ^ b.length) | (lg_word_at(a.data, b.length) ^ lg_word_at(b.data, b.length)) |
             (lg_word_at(a.data + 8, rest) ^ lg_word_at(b.data + 8, rest)));
}

/* Copies, scribbling on up to 32 bytes past the end, which it gives. */
static inline char *lg_view_copy(char *out, LgView view) {
    if (view.length <= 32)
        memmove(out, view.data, 32);
    else
        memcpy(out, view.data, view.length);
    return out + view.length;
}

/* Without the spaces and tabs at its ends. */
static inline LgView lg_view_strip(LgView view) {
    while (view.length && (view.data[view.length - 1] == ' ' || view.data[view.length - 1] == '\t'))
        view.length--;
    while (view.length && (*view.data == ' ' || *view.data == '\t'))
        view = (LgView){view.data + 1, view.length - 1};
    return view;
}

static inline size_t lg_character_length(const char *at) {
    return (unsigned char)g_utf8_skip[(unsigned char)*at];
}

static inline LgView lg_view_after(LgView text, size_t bytes) {
    return (LgView){text.data + bytes, text.length - bytes};
}
