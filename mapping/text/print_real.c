/* The shortest digits of a double or a float. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "mapping/text/print.h"
#include "mapping/text/print_digits.h"

typedef struct {
    uint64_t significand;
    int exponent;  /* Of two. */
    bool lopsided; /* A power of two, whose lower neighbour is nearer than its upper one. */
} Binary;

typedef struct {
    uint64_t digits;
    int exponent; /* Of ten. */
} Decimal;

/* The exponents for which scale() stays within 128 bits. For doubles: about 1e-15 to 1e35. */
enum { LEAST_FAST_EXPONENT = -100, GREATEST_FAST_EXPONENT = 63 };

static LgUint128 power_of_five(int n) {
    int first = MIN(n, 19);
    return (LgUint128)(lg_print_powers_of_ten[first] >> first) * (lg_print_powers_of_ten[n - first] >> (n - first));
}

/* value * 2^twos / 10^tens, with the lowest bit set if anything was cut off. That keeps comparisons exact. */
static inline uint64_t scale(uint64_t value, int twos, int tens) {
    if (tens > 0) {
        LgUint128 whole = (LgUint128)value << (twos - tens), divisor = power_of_five(tens);
        return (uint64_t)(whole / divisor) | (whole % divisor != 0);
    }
    LgUint128 product = value * power_of_five(-tens);
    int shift = tens - twos;
    if (shift <= 0)
        return (uint64_t)product << -shift;
    return (uint64_t)(product >> shift) | (product << (128 - shift) != 0);
}

/* Giulietti's Schubfach method, with exact arithmetic in place of its tables. Scaled so that the numbers that round to
 * this one span between 1 and 10 units, they include at most one multiple of ten and at least one whole number. */
static Decimal shortest_exactly(Binary number) {
    int tens = (number.exponent * 1262611 - (number.lopsided ? 524031 : 0)) >> 22; /* log10 of that span. */
    uint64_t quarters = 4 * number.significand, odd = number.significand & 1;
    uint64_t low = scale(quarters - 2 + number.lopsided, number.exponent, tens) + odd;
    uint64_t middle = scale(quarters, number.exponent, tens);
    uint64_t high = scale(quarters + 2, number.exponent, tens) - odd;

    uint64_t below = middle / 40;
    bool below_fits = low <= 40 * below, above_fits = 40 * below + 40 <= high;
    if (below_fits != above_fits)
        return (Decimal){below + above_fits, tens + 1};

    below = middle / 4;
    below_fits = low <= 4 * below;
    above_fits = 4 * below + 4 <= high;
    if (below_fits != above_fits)
        return (Decimal){below + above_fits, tens};
    return (Decimal){below + (middle + (below & 1) > 4 * below + 2), tens};
}

static Decimal shortest_by_trial(double magnitude, bool single) {
    char text[LG_PRINT_MAX];
    bool subnormal = magnitude < (single ? FLT_MIN : DBL_MIN);
    int n_digits = subnormal ? 1 : single ? FLT_DIG : DBL_DIG;
    for (;; n_digits++) {
        snprintf(text, sizeof text, "%.*e", n_digits - 1, magnitude);
        if (n_digits >= DBL_DECIMAL_DIG || (single ? strtof(text, NULL) : strtod(text, NULL)) == magnitude)
            break;
    }
    uint64_t digits = 0;
    const char *at = text;
    for (; *at != 'e'; at++)
        if (g_ascii_isdigit(*at))
            digits = digits * 10 + (*at - '0');
    return (Decimal){digits, (int)strtol(at + 1, NULL, 10) - n_digits + 1};
}

static Decimal without_trailing_zeros(Decimal number) {
    if (number.digits % 10)
        return number;
    for (; number.digits % 10000 == 0; number.exponent += 4)
        number.digits /= 10000;
    for (; number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    return number;
}

static size_t lay_out(Decimal number, char *out) {
    int n_digits = (int)lg_count_digits(number.digits), leading = number.exponent + n_digits - 1;
    if (leading >= -5 && leading <= 15)
        return number.exponent < 0
                   ? lg_print_decimal64((int64_t)number.digits, -number.exponent, out)
                   : lg_print_int64((int64_t)(number.digits * lg_print_powers_of_ten[number.exponent]), out);

    size_t length = lg_print_decimal64((int64_t)number.digits, n_digits - 1, out);
    out[length++] = 'e';
    out[length++] = leading < 0 ? '-' : '+';
    unsigned width = ABS(leading) < 100 ? 2 : 3;
    lg_put_digits(ABS(leading), width, out + length);
    return length + width;
}

static size_t print_real(double value, Binary number, bool single, char *out) {
    if (isnan(value))
        return stpcpy(out, "NaN") - out;
    *out = '-';
    char *at = out + (signbit(value) != 0);
    if (value == 0 || isinf(value))
        return stpcpy(at, value == 0 ? "0" : "Infinity") - out;

    /* Most doubles in tables are prices and the like. Up to 15 digits that read back the same are the shortest. */
    int64_t scaled = !single && fabs(value) < 1e11 ? llrint(fabs(value) * 1e4) : 0;
    if ((double)scaled / 1e4 == fabs(value))
        return at - out + lay_out(without_trailing_zeros((Decimal){scaled, -4}), at);

    bool fast = number.exponent >= LEAST_FAST_EXPONENT && number.exponent <= GREATEST_FAST_EXPONENT;
    Decimal shortest = fast ? shortest_exactly(number) : shortest_by_trial(fabs(value), single);
    return at - out + lay_out(without_trailing_zeros(shortest), at);
}

/* Right for normal numbers, which are the only ones that the fast path sees. */
static Binary take_apart(uint64_t bits, int fraction_bits, int bias) {
    uint64_t hidden = (uint64_t)1 << fraction_bits, fraction = bits & (hidden - 1);
    int biased = (int)(bits >> fraction_bits) & (2 * bias + 1);
    return (Binary){hidden | fraction, biased - bias - fraction_bits, fraction == 0};
}

size_t lg_print_double(double value, char *out) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return print_real(value, take_apart(bits, DBL_MANT_DIG - 1, DBL_MAX_EXP - 1), false, out);
}

size_t lg_print_float(float value, char *out) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return print_real(value, take_apart(bits, FLT_MANT_DIG - 1, FLT_MAX_EXP - 1), true, out);
}
