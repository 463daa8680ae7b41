/* Tells doubles that a program printed from exact decimals that are as long. A field with no exponent is of doubles if
 * some number is LG_LIKE_DOUBLE and none is LG_UNLIKE_DOUBLE, so no digit is ever lost. */
#pragma once
#include "mapping/formats/text/plain_number.h"

enum {
    LG_LIKE_DOUBLE = 1 << 0,   /* It has 16 or 17 digits, 12 places or more, and no 0 at its end. */
    LG_UNLIKE_DOUBLE = 1 << 1, /* The nearest double, printed with as many places, has other digits. */
    LG_LEAST_DOUBLE_PLACES = 12,
};

/* Whether `value`, which is within an ulp of a number that fits a double, gives back its digits. */
LG_PLAIN_INLINE bool lg_double_has_digits(double value, uint64_t digits, unsigned n_places) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t one = UINT64_C(1) << (DBL_MANT_DIG - 1), mantissa = (bits & (one - 1)) | one;
    const unsigned shift = 1075 - (unsigned)(bits >> (DBL_MANT_DIG - 1) & 0x7ff) - n_places;
    /* The two products are nearly equal, so their difference is right even though they wrap. */
    uint64_t fives = (uint64_t)(lg_power_of_ten(n_places) >> n_places);
    uint64_t gap = mantissa * fives - (digits << shift % 64), half = UINT64_C(1) << (shift - 1) % 64;
    return (digits < lg_print_powers_of_ten[DBL_DIG]) | ((shift - 1 < 63) & (gap + half <= 2 * half));
}

/* As lg_plain_to_double(), for a field that is of doubles only by their likeness. */
LG_PLAIN_INLINE bool lg_plain_to_like_double(const LgPlainNumber *number, double *out) {
    double value = 0;
    bool fits = lg_plain_to_double(number, &value) &&
                (number->has_exponent || lg_double_has_digits(value, lg_plain_digits(number), number->n_places));
    *out = value;
    return fits;
}

/* Of a number with no exponent. */
LG_PLAIN_INLINE unsigned lg_plain_likeness(const LgPlainNumber *number) {
    if (number->n_digits <= DBL_DIG)
        return 0;
    double value = 0;
    uint64_t digits = lg_plain_digits(number);
    (void)lg_scale_to_double(false, digits, -(int64_t)number->n_places, &value); /* Either neighbour will do. */
    if (!lg_plain_fits_double(number) || !lg_double_has_digits(value, digits, number->n_places))
        return LG_UNLIKE_DOUBLE;
    bool is_long = digits >= lg_print_powers_of_ten[DBL_DIG] && digits % 10;
    return is_long && number->n_places >= LG_LEAST_DOUBLE_PLACES ? LG_LIKE_DOUBLE : 0;
}

/* The same, of any such number with a decimal point. It is followed by LG_PADDING readable bytes. */
static inline unsigned lg_likeness(LgView text) {
    LgPlainNumber number;
    if (text.length <= DBL_DIG)
        return 0;
    return lg_plain_cell(text, '.', &number) ? lg_plain_likeness(&number) : LG_UNLIKE_DOUBLE;
}
