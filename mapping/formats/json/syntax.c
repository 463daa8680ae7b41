#include "mapping/formats/json/syntax.h"

#include <float.h>
#include <math.h>

#include "mapping/formats/text/plain_number.h"

static const char *fail(LgJsonFlaw *flaw, const char *at, const char *what) {
    *flaw = (LgJsonFlaw){at, what};
    return NULL;
}

static const char *read_code_unit(const char *at, gunichar *out) {
    if (at[0] != '\\' || at[1] != 'u')
        return NULL;
    *out = 0;
    for (unsigned i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return NULL;
        *out = *out * 16 + g_ascii_xdigit_value(at[i]);
    }
    return at + 6;
}

static const char *read_escape(const char *at, gunichar *out, LgJsonFlaw *flaw) {
    static const char meanings[256] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    if ((*out = (unsigned char)meanings[(unsigned char)at[1]]))
        return at + 2;
    const char *end = read_code_unit(at, out);
    if (!end)
        return fail(flaw, at, "a backslash starts no known escape");
    if (*out < 0xd800 || *out > 0xdfff)
        return end;
    gunichar low;
    if (*out > 0xdbff || !(end = read_code_unit(end, &low)) || low < 0xdc00 || low > 0xdfff)
        return fail(flaw, at, "half of a surrogate pair is no character");
    *out = 0x10000 + ((*out - 0xd800) << 10) + (low - 0xdc00);
    return end;
}

static const char *skip_non_ascii(const char *at, LgJsonFlaw *flaw) {
    while ((uint8_t)at[0] >= 0xc2 && (uint8_t)at[0] < 0xe0 && (at[1] & 0xc0) == 0x80) /* Most alphabets' letters. */
        at += 2;
    if (!(*at & 0x80))
        return at;
    const char *end = at;
    while (*end & 0x80)
        end++;
    if (g_utf8_validate_len(at, end - at, &at))
        return end;
    return fail(flaw, at,
                "a string is not UTF-8 (if the file is windows-1252 or the like, set encoding on the source)");
}

static inline const char *skip_string(const char *at, LgJsonFlaw *flaw) {
    gunichar ignored;
    for (at++; at && *(at = lg_json_skip_plain(at)) != '"';) {
        if (*at == '\\')
            at = read_escape(at, &ignored, flaw);
        else if (*at & 0x80)
            at = skip_non_ascii(at, flaw);
        else
            return fail(flaw, at, "a string is not closed, or holds a control character that is not escaped");
    }
    return at ? at + 1 : NULL;
}

const char *lg_json_any_string(const char *at, LgArena *arena, LgView *out) {
    LgJsonFlaw flaw;
    const char *end = skip_string(at++, &flaw);
    if (!end)
        return NULL;
    *out = (LgView){at, end - 1 - at};
    if (!memchr(at, '\\', out->length))
        return end;
    char *text = lg_arena_take(arena, out->length), *to = text;
    for (const char *escape; (escape = memchr(at, '\\', end - at));) {
        gunichar c;
        to = mempcpy(to, at, escape - at);
        at = read_escape(escape, &c, &flaw);
        g_assert(at);
        to += g_unichar_to_utf8(c, to);
    }
    to = mempcpy(to, at, end - 1 - at);
    *out = (LgView){text, to - text};
    return end;
}

const char *lg_json_exponent(const char *at) {
    uint64_t ignored = 0;
    at += 1 + (at[1] == '+' || at[1] == '-');
    return g_ascii_isdigit(*at) ? lg_json_digits(at, &ignored) : NULL;
}

static inline const char *skip_word(const char *at, const char *word) {
    return memcmp(at, word, strlen(word)) == 0 ? at + strlen(word) : NULL;
}

const char *lg_json_not_finite(const char *at) {
    return *at == 'N' ? skip_word(at, "NaN") : skip_word(at, "Infinity");
}

/* From the first digit that is not 0 to the last. */
static unsigned count_significant(LgView text) {
    unsigned count = 0, last = 0;
    for (size_t i = 0; i < text.length && (text.data[i] | ' ') != 'e'; i++) {
        bool counts = text.data[i] > '0' && text.data[i] <= '9';
        count += counts || (count && text.data[i] == '0');
        last = counts ? count : last;
    }
    return last;
}

bool lg_json_to_double(LgJsonNumber number, LgView text, double *out) {
    if (!lg_parse_double(text.data, text.length, out))
        return false;
    if (!number.floating && !number.n_places) /* A long whole number is an identifier. */
        return fabs(*out) < 0x1p53;
    if (*out == 0)
        return count_significant(text) == 0;
    return number.n_whole + number.n_places <= DBL_DECIMAL_DIG || count_significant(text) <= DBL_DECIMAL_DIG;
}

static const char *skip_key(const char *at, LgJsonFlaw *flaw) {
    if (*at != '"')
        return fail(flaw, at, *at == '}' ? "a comma follows the last member" : "expected a key in double quotes");
    if (!(at = skip_string(at, flaw)))
        return NULL;
    at = lg_json_skip_space(at);
    return *at == ':' ? lg_json_skip_space(at + 1) : fail(flaw, at, "expected a colon after the key");
}

static const char *skip_nested(const char *at, unsigned depth, LgJsonFlaw *flaw) {
    if (!depth)
        return fail(flaw, at, "objects and arrays are nested deeper than the limit of " G_STRINGIFY(LG_MAX_NESTING));
    const char close = *at == '{' ? '}' : ']';
    at = lg_json_skip_space(at + 1);
    for (bool more = *at != close; more; more = lg_json_more(&at))
        if ((close == '}' && !(at = skip_key(at, flaw))) || !(at = lg_json_skip(at, depth - 1, flaw)))
            return NULL;
    return *at == close ? at + 1 : fail(flaw, at, close == '}' ? "expected a comma or }" : "expected a comma or ]");
}

const char *lg_json_skip(const char *at, unsigned depth, LgJsonFlaw *flaw) {
    LgJsonNumber number;
    LgPlainNumber plain;
    const char *end;
    switch (*at) {
    case '"':
        return skip_string(at, flaw);
    case '{':
    case '[':
        return skip_nested(at, depth, flaw);
    case 't':
        end = skip_word(at, "true");
        break;
    case 'f':
        end = skip_word(at, "false");
        break;
    case 'n':
        end = skip_word(at, "null");
        break;
    default:
        end = lg_plain_scan(at, SIZE_MAX, '.', &plain) ? plain.end : lg_json_number(at, &number);
    }
    return end ? end : fail(flaw, at, "expected a value");
}

LgView lg_json_compact(LgView value, LgArena *arena) {
    if (*value.data != '{' && *value.data != '[')
        return value;
    char *text = lg_arena_take(arena, value.length), *to = text;
    for (const char *at = value.data; at < value.data + value.length;) {
        LgJsonFlaw flaw;
        const char *end = *at == '"' ? skip_string(at, &flaw) : at + 1;
        g_assert(end);
        to = mempcpy(to, at, end - at);
        at = lg_json_skip_space(end);
    }
    return (LgView){text, to - text};
}

guint lg_json_key_hash(gconstpointer key) {
    const LgView *text = key;
    guint hash = 2166136261U;
    for (size_t i = 0; i < text->length; i++)
        hash = (hash ^ (unsigned char)text->data[i]) * 16777619U;
    return hash;
}

gboolean lg_json_key_equal(gconstpointer left, gconstpointer right) {
    const LgView *a = left, *b = right;
    return a->length == b->length && memcmp(a->data, b->data, a->length) == 0;
}
