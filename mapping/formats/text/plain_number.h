/* Numbers as programs print them, read with no loop over their digits: an optional minus, digits with no needless 0 in
 * front, optional places and an optional short exponent. The text is followed by LG_PADDING readable bytes. */
#pragma once
#include <float.h>

#include "mapping/formats/json/bytes.h"
#include "mapping/formats/text/spelling.h"
#include "mapping/text/parse_real.h"
#include "mapping/text/print_digits.h"

#define LG_PLAIN_MOST_BYTES 31 /* After the minus. */
#define LG_PLAIN_INLINE static inline __attribute__((always_inline))

typedef struct {
    const char *whole, *end;
    unsigned n_whole, n_places;
    unsigned n_digits; /* From the first that is not 0. */
    int exponent;
    bool negative, has_exponent;
} LgPlainNumber;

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
    bool negative = *text == '-';
    const char *at = text + negative;
    LgJsonBytes low = lg_json_load(at), high = lg_json_load(at + sizeof low);
    uint64_t others = lg_json_bits((low < '0') | (low > '9')) | lg_json_bits((high < '0') | (high > '9')) << 16 |
                      UINT64_MAX << MIN(length - negative, LG_PLAIN_MOST_BYTES);
    unsigned n_whole = __builtin_ctzll(others), has_point = at[n_whole] == point;
    unsigned n_bytes = __builtin_ctzll(others & (others - has_point)), n_places = n_bytes - n_whole - has_point;
    unsigned n_zeros = __builtin_ctz(lg_json_bits(low > '0') | 1U << MIN(n_bytes, sizeof low));
    *out = (LgPlainNumber){at, at + n_bytes, n_whole, n_places, .negative = negative};
    out->n_digits = n_bytes - n_zeros - (has_point & (n_zeros <= n_whole));
    if (G_UNLIKELY((n_whole - 1 >= 32U >> 5 * (*at == '0')) | (n_places < has_point) |
                   (n_bytes + strlen("e+00") >= LG_PLAIN_MOST_BYTES)))
        return false;
    return G_LIKELY((*out->end | ' ') != 'e') || lg_plain_exponent(others >> n_bytes, out);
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
