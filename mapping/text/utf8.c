#include "mapping/text/utf8.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

const char *lg_utf8_find_invalid(const char *text, size_t length) {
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
