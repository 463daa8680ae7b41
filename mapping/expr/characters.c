/* Functions that take text apart into characters. */
#include "mapping/expr/kernels.h"
#include "mapping/expr/texts.h"

#define MOST_CHARACTER_BYTES 4

void lg_is_spaces(LgCall *call) {
    LG_EACH_ROW (row, call->rows) {
        LgView text = lg_view_at(&call->args[0], row);
        size_t i = 0;
        while (i < text.length && (g_ascii_isspace(text.data[i]) || text.data[i] == '\v'))
            i++;
        lg_rows_add_if(&call->truth.yes, row, i && i == text.length);
    }
}

static size_t capitalise(char *out, LgView text) {
    size_t length = 0;
    bool in_word = false;
    for (const char *at = text.data; at < text.data + text.length; at = g_utf8_next_char(at)) {
        if (!(*at & 0x80)) {
            bool is_letter = g_ascii_isalpha(*at);
            out[length++] = (char)(!is_letter ? *at : in_word ? *at | 0x20 : *at & ~0x20);
            in_word = g_ascii_isalnum(*at);
            continue;
        }
        gunichar c = g_utf8_get_char(at);
        length += g_unichar_to_utf8(in_word ? g_unichar_tolower(c) : g_unichar_totitle(c), out + length);
        in_word = g_unichar_isalnum(c) || (in_word && g_unichar_ismark(c));
    }
    return length;
}

void lg_initcap(LgCall *call) {
    lg_texts_map(call, lg_texts_size(call) * 3 / 2, capitalise); /* A letter of two bytes may pair with one of three. */
}

static size_t reverse(char *out, LgView text) {
    if (text.length <= 16 && lg_view_is_ascii(text)) { /* Two words, and no branch on the length. */
        uint64_t words[2], turned[4] = {0};
        memcpy(words, text.data, sizeof words);
        turned[0] = GUINT64_SWAP_LE_BE(words[1]);
        turned[1] = GUINT64_SWAP_LE_BE(words[0]);
        memcpy(out, (const char *)turned + 16 - text.length, 16);
        return text.length;
    }
    for (size_t i = 0, length; i < text.length; i += length) {
        length = lg_character_length(text.data + i);
        for (size_t k = 0; k < length; k++)
            out[text.length - i - length + k] = text.data[i + k];
    }
    return text.length;
}

void lg_reverse(LgCall *call) {
    lg_texts_map(call, lg_texts_size(call), reverse);
}

void lg_chr(LgCall *call) {
    char *at = lg_texts_reserve(call, call->n_rows * MOST_CHARACTER_BYTES);
    LG_EACH_ROW (row, call->rows) {
        int64_t code = lg_int_at(&call->args[0], row);
        if (code != (gunichar)code || !g_unichar_validate(code)) {
            lg_call_fail(call, row, "no character has that code");
            continue;
        }
        int length = g_unichar_to_utf8(code, at);
        ((LgView *)call->out.values)[row] = (LgView){at, length};
        at += length;
    }
}

void lg_chrcode(LgCall *call) {
    LG_EACH_ROW (row, call->rows) {
        LgView text = lg_view_at(&call->args[0], row);
        if (text.length)
            ((int64_t *)call->out.values)[row] = g_utf8_get_char(text.data);
        else
            lg_rows_drop(&call->rows, row);
    }
}
