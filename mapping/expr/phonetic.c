/* American Soundex and Lawrence Philips's first Metaphone. Both read the English letters and skip all else. */
#include "mapping/expr/kernels.h"
#include "mapping/expr/texts.h"

#define SOUNDEX_LENGTH 4

static bool is_in(char letter, const char *set) {
    return letter && strchr(set, letter);
}

static bool is_vowel(char letter) {
    return is_in(letter, "AEIOU");
}

static size_t soundex(char *out, const char *word) {
    static const char digits[] = "01230120022455012623010202";
    size_t length = 1;
    memset(out, '0', SOUNDEX_LENGTH);
    *out = *word;
    for (char last = digits[*word - 'A']; *++word && length < SOUNDEX_LENGTH;) {
        char digit = digits[*word - 'A'];
        if (digit != '0' && digit != last)
            out[length++] = digit;
        if (!is_in(*word, "HW"))
            last = digit;
    }
    return SOUNDEX_LENGTH;
}

/* Each of these is given a letter's place in a word that has a zero byte before it and after it. */

static const char *sound_of_c(const char *at) {
    if (at[-1] == 'S' && is_in(at[1], "EIY"))
        return "";
    if (at[1] == 'H')
        return at[-1] == 'S' ? "K" : "X";
    if (g_str_has_prefix(at, "CIA"))
        return "X";
    return is_in(at[1], "EIY") ? "S" : "K";
}

static const char *sound_of_g(const char *at) {
    if ((at[1] == 'H' && !is_vowel(at[2])) || g_str_equal(at, "GN") || g_str_equal(at, "GNED"))
        return "";
    if (!is_in(at[1], "EIY"))
        return "K";
    return at[-1] == 'D' ? "" : "J";
}

static bool precedes_io_or_ia(const char *at) {
    return at[1] == 'I' && is_in(at[2], "OA");
}

static const char *sound_of_t(const char *at) {
    if (precedes_io_or_ia(at))
        return "X";
    if (at[1] == 'H')
        return "0";
    return g_str_has_prefix(at, "TCH") ? "" : "T";
}

/* NULL if the letter stands for itself. */
static const char *sound_of(const char *at) {
    switch (*at) {
    case 'B':
        return at[-1] == 'M' && !at[1] ? "" : NULL;
    case 'C':
        return sound_of_c(at);
    case 'D':
        return at[1] == 'G' && is_in(at[2], "EIY") ? "J" : "T";
    case 'G':
        return sound_of_g(at);
    case 'H':
        return is_vowel(at[1]) && !is_in(at[-1], "CGPST") ? NULL : "";
    case 'K':
        return at[-1] == 'C' ? "" : NULL;
    case 'P':
        return at[1] == 'H' ? "F" : NULL;
    case 'Q':
        return "K";
    case 'S':
        return at[1] == 'H' || precedes_io_or_ia(at) ? "X" : NULL;
    case 'T':
        return sound_of_t(at);
    case 'V':
        return "F";
    case 'W':
    case 'Y':
        return is_vowel(at[1]) ? NULL : "";
    case 'X':
        return at[-1] ? "KS" : "S";
    case 'Z':
        return "S";
    default:
        return is_vowel(*at) && at[-1] ? "" : NULL;
    }
}

static size_t metaphone(char *out, char *word) {
    static const char *const silent_first[] = {"AE", "GN", "KN", "PN", "WR"};
    bool skips = g_str_has_prefix(word, "WH");
    if (skips)
        word[1] = 'W';
    for (size_t i = 0; i < G_N_ELEMENTS(silent_first); i++)
        skips |= g_str_has_prefix(word, silent_first[i]);
    if (skips)
        *word++ = '\0';

    char *end = out;
    for (const char *at = word; *at; at++) {
        if (*at == at[-1] && *at != 'C')
            continue;
        const char *sound = sound_of(at);
        if (sound)
            end = g_stpcpy(end, sound);
        else
            *end++ = *at;
    }
    return end - out;
}

/* Copies the letters in capitals, between zero bytes, and gives the first one's place. */
static char *take_letters(char *room, LgView text) {
    char *end = room;
    *end++ = '\0';
    for (size_t i = 0; i < text.length; i++)
        if (g_ascii_isalpha(text.data[i]))
            *end++ = g_ascii_toupper(text.data[i]);
    *end = '\0';
    return room + 1;
}

void lg_phonetic(LgCall *call) {
    size_t size = lg_texts_size(call);
    char *room = lg_texts_reserve(call, size + 2),
         *at = lg_texts_reserve(call, size * 2 + call->n_rows * SOUNDEX_LENGTH);
    if (!room || !at)
        return;
    LG_EACH_ROW (row, call->rows) {
        char *word = take_letters(room, lg_view_at(&call->args[0], row));
        int64_t most = call->expr->n_args > 1 ? lg_int_at(&call->args[1], row) : INT64_MAX;
        if (most < 1) {
            lg_call_fail(call, row, "the length must be 1 or more");
        } else if (!*word) {
            lg_rows_drop(&call->rows, row);
        } else {
            size_t length = call->expr->setting == LG_SOUNDEX ? soundex(at, word) : metaphone(at, word);
            ((LgView *)call->out.values)[row] = (LgView){at, MIN(length, (uint64_t)most)};
            at += length;
        }
    }
}
