/* Decimal digits to the nearest double, by one product, after Eisel and Lemire. */
#pragma once
#include <string.h>

#include "mapping/column/type.h"

#define LG_MOST_TENS 280 /* Times any 64-bit number, such a power of ten is still a normal double. */

/* A power of ten is a little over `mantissa` * 2^`twos`, by less than 1.01 in the last place. */
typedef struct {
    uint64_t mantissa; /* Its top bit is set. */
    int twos;
} LgPowerOfTen;

G_GNUC_INTERNAL extern LgPowerOfTen lg_binary_powers_of_ten[2 * LG_MOST_TENS + 1];

/* `digits` * 10^`tens`. False if that is too near the middle of two doubles to tell, or `tens` is far from 0. */
static inline bool lg_scale_to_double(bool negative, uint64_t digits, int64_t tens, double *out) {
    if (G_UNLIKELY(tens < -LG_MOST_TENS || tens > LG_MOST_TENS))
        return false;
    LgPowerOfTen power = lg_binary_powers_of_ten[tens + LG_MOST_TENS];
    int shift = __builtin_clzll(digits | 1);
    int64_t least = (int64_t)((LgUint128)(digits << shift) * power.mantissa >> 65);
    /* The exact product lies between these two, so it rounds as they do if they agree. */
    double below = (double)least, above = (double)(least + 2), scale;
    uint64_t bits = (uint64_t)negative << 63 | (uint64_t)(1023 + 65 + power.twos - shift) << 52;
    memcpy(&scale, &bits, sizeof scale);
    *out = below * scale;
    return (below == above) | (digits == 0);
}
