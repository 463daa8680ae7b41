/* Numbers as programs print them, read with no loop over their digits: an optional minus, digits with no needless 0 in
 * front, optional places and an optional short exponent. The text is followed by LG_PADDING readable bytes. */
#pragma once
#include <float.h>

#include "mapping/formats/json/bytes.h"
#include "mapping/formats/text/spelling.h"
#include "mapping/text/parse_real.h"
#include "mapping/text/print_digits.h"

#define LG_PLAIN_MOST_BYTES 31
#define LG_PLAIN_INLINE static inline __attribute__((always_inline))

typedef struct {
    const char *whole, *end;
    unsigned n_whole, n_places;
    unsigned n_digits; /* From the first that is not 0. */
    int exponent;
    bool negative, has_exponent;
} LgPlainNumber;

/* A bit for each byte that is not a digit. */
LG_PLAIN_INLINE uint32_t lg_plain_find_others(LgJsonBytes bytes) {
    typedef unsigned char Unsigned __attribute__((vector_size(sizeof bytes)));
    return lg_json_bits((LgJsonBytes)((Unsigned)bytes + (0x80 - '0')) > INT8_MIN + 9);
}

/* Only an exponent that has a sign, since 1E5 may as well be a code, and two digits, which any double can take. */
LG_PLAIN_INLINE bool lg_plain_exponent(uint32_t others, LgPlainNumber *number) {
    const char *at = number->end;
    if ((at[1] != '-' && at[1] != '+') || (others & 0x1c) != 0x10)
        return false;
    number->exponent = (at[1] == '-' ? -1 : 1) * ((at[2] - '0') * 10 + at[3] - '0');
    number->has_exponent = true;
    number->end += strlen("e+00");
    return true;
}

/* The number that starts the first `length` bytes. False says only that it is not plain, or is too long. */
LG_PLAIN_INLINE bool lg_plain_scan(const char *text, size_t length, char point, LgPlainNumber *out) {
    LgJsonBytes low = lg_json_load(text), high = lg_json_load(text + sizeof low);
    uint64_t others =
        lg_plain_find_others(low) | lg_plain_find_others(high) << 16 | UINT64_MAX << MIN(length, LG_PLAIN_MOST_BYTES);
    unsigned negative = *text == '-';
    others ^= negative;
    unsigned whole_end = __builtin_ctzll(others), end = whole_end;
    unsigned first = __builtin_ctz(lg_json_bits(low > '0') | 1U << sizeof low); /* The first digit that counts. */
    *out = (LgPlainNumber){text + negative, .n_whole = whole_end - negative, .negative = negative};
    if (text[whole_end] == point) {
        end = __builtin_ctzll(others & (others - 1));
        if (G_UNLIKELY(!(out->n_places = end - whole_end - 1)))
            return false;
        first += first < whole_end; /* The point is among them. */
    }
    out->end = text + end;
    out->n_digits = end - MIN(first, end);
    if (G_UNLIKELY(out->n_whole - 1 >= 32U >> 5 * (*out->whole == '0') || end + strlen("e+00") >= LG_PLAIN_MOST_BYTES))
        return false;
    return G_LIKELY((*out->end | ' ') != 'e') || lg_plain_exponent(others >> end, out);
}

LG_PLAIN_INLINE bool lg_plain_cell(LgView cell, char point, LgPlainNumber *out) {
    return lg_plain_scan(cell.data, cell.length, point, out) && out->end == cell.data + cell.length;
}

/* `value` with 0 to 8 more digits. */
LG_PLAIN_INLINE uint64_t lg_plain_append_eight(uint64_t value, const char *at, unsigned count) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    unsigned half = 32 - 4 * count; /* One shift could not be by 64. */
    word = (GUINT64_FROM_LE(word) & UINT64_C(0x0f0f0f0f0f0f0f0f)) << half << half;
    return value * lg_print_powers_of_ten[count] + lg_digits_value(word);
}

/* The same for up to 27. The first eight come first, so that counts on either side of 16 take the same branches. */
LG_PLAIN_INLINE uint64_t lg_plain_append(uint64_t value, const char *at, unsigned count) {
    if (count <= 8)
        return lg_plain_append_eight(value, at, count);
    value = lg_plain_append_eight(value, at, 8);
    for (; G_UNLIKELY(count > 24); count--, at++)
        value = lg_plain_append_eight(value, at + 8, 1);
    unsigned second = MIN(count - 8, 8);
    return lg_plain_append_eight(lg_plain_append_eight(value, at + 8, second), at + 16, count - 8 - second);
}

/* Without the sign and the point. Means nothing if `n_digits` is more than 19. */
LG_PLAIN_INLINE uint64_t lg_plain_digits(const LgPlainNumber *number) {
    uint64_t whole = lg_plain_append(0, number->whole, number->n_whole);
    return number->n_places ? lg_plain_append(whole, number->whole + number->n_whole + 1, number->n_places) : whole;
}

/* Whether a double is sure to keep all that it says. */
LG_PLAIN_INLINE bool lg_plain_fits_double(const LgPlainNumber *number) {
    return number->n_digits <= (number->n_places ? DBL_DECIMAL_DIG : DBL_DIG);
}

/* False if it takes a closer look. */
LG_PLAIN_INLINE bool lg_plain_to_double(const LgPlainNumber *number, double *out) {
    return lg_plain_fits_double(number) &&
           lg_scale_to_double(number->negative, lg_plain_digits(number), number->exponent - (int)number->n_places, out);
}
