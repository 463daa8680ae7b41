/* What the printers share: whole numbers as digits. */
#pragma once
#include <string.h>

#include "mapping/text/print.h"

extern const uint64_t lg_print_powers_of_ten[20];
extern const char lg_print_digit_pairs[201];

static inline unsigned lg_count_digits(uint64_t value) {
    value |= 1;
    unsigned guess = (64 - __builtin_clzll(value)) * 1233 >> 12; /* 1233 / 4096 is log10(2). */
    return guess + (value >= lg_print_powers_of_ten[guess]);
}

/* Writes the last `width` digits of `value`, with leading zeros, and returns what is left of it. */
static inline uint64_t lg_put_digits(uint64_t value, unsigned width, char *out) {
    for (; width >= 2; value /= 100) {
        width -= 2;
        memcpy(out + width, lg_print_digit_pairs + value % 100 * 2, 2);
    }
    if (!width)
        return value;
    *out = (char)('0' + value % 10);
    return value / 10;
}

/* A real number is printed with an exponent unless that of its first digit is within these. */
enum { LG_LEAST_PLAIN = -5, LG_MOST_PLAIN = 15 };

static inline size_t lg_put_exponent(int exponent, char *out) {
    unsigned width = ABS(exponent) < 100 ? 2 : 3;
    out[0] = 'e';
    out[1] = exponent < 0 ? '-' : '+';
    lg_put_digits(ABS(exponent), width, out + 2);
    return 2 + width;
}

enum { LG_WORD_DIGITS = 8, LG_WORD_DIGITS_LIMIT = 100000000 };

/* The eight digits of `value`, as 0 to 9, with the first in the lowest byte. Each step halves all lanes at once. */
static inline uint64_t lg_spread_digits(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x7f0000007f);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (twos - 10 * tens) << 8;
}

static inline void lg_put_spread_digits(uint64_t digits, char *out) {
    digits = GUINT64_TO_LE(digits | UINT64_C(0x3030303030303030));
    memcpy(out, &digits, sizeof digits);
}

/* The same for sixteen digits. */
static inline LgUint128 lg_spread_many_digits(uint64_t value) {
    return lg_spread_digits(value / LG_WORD_DIGITS_LIMIT) | (LgUint128)lg_spread_digits(value % LG_WORD_DIGITS_LIMIT)
                                                                << 64;
}

static inline void lg_put_many_digits(LgUint128 digits, char *out) {
    lg_put_spread_digits((uint64_t)digits, out);
    lg_put_spread_digits((uint64_t)(digits >> 64), out + LG_WORD_DIGITS);
}

size_t lg_put_long_decimal(uint64_t magnitude, unsigned scale, char *out);

/* Leaves out leading zeros, and puts the point before the last `scale`, of which there are fewer than eight. */
static inline size_t lg_put_spread_decimal(uint64_t digits, unsigned scale, char *out) {
    unsigned point = LG_WORD_DIGITS - scale, n_zeros = __builtin_ctzll(digits | UINT64_C(1) << 8 * (point - 1)) / 8;
    size_t length = point - n_zeros;
    lg_put_spread_digits(digits >> 8 * n_zeros, out);
    if (scale) {
        out[length++] = '.';
        lg_put_spread_digits(digits >> 8 * point, out + length);
    }
    return length + scale;
}

/* lg_print_decimal64(), for loops. Up to eight digits take no branch that depends on how many there are. */
static inline size_t lg_put_decimal(int64_t value, unsigned scale, char *out) {
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    *out = '-';
    out += value < 0;
    if (magnitude >= LG_WORD_DIGITS_LIMIT || scale >= LG_WORD_DIGITS)
        return (value < 0) + lg_put_long_decimal(magnitude, scale, out);
    return (value < 0) + lg_put_spread_decimal(lg_spread_digits((uint32_t)magnitude), scale, out);
}
