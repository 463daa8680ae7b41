/* What the printers share: whole numbers as digits. */
#pragma once
#include <string.h>

#include "mapping/column/type.h"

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
