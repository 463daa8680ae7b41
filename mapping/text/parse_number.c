#include <errno.h>
#include <math.h>
#include <string.h>

#include "mapping/text/parse.h"
#include "mapping/text/parse_real.h"
#include "mapping/text/print_digits.h"

#define EXPONENT_CAP 100000 /* Far past any type's range, and far from overflowing. */

LgInt128 lg_power_of_ten(unsigned exponent) {
    const uint64_t *powers = lg_print_powers_of_ten;
    return exponent <= 19 ? (LgInt128)powers[exponent] : (LgInt128)powers[19] * powers[exponent - 19];
}

static inline bool is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

static inline bool take_sign(const char **at, const char *end) {
    if (*at == end || (**at != '-' && **at != '+'))
        return false;
    return *(*at)++ == '-';
}

bool lg_parse_int64(const char *text, size_t length, int64_t *out) {
    const char *end = text + length;
    bool negative = take_sign(&text, end);
    if (text == end)
        return false;
    uint64_t value = 0;
    for (; text < end; text++) {
        if (!is_digit(*text) || value > INT64_MAX / 10)
            return false;
        value = value * 10 + (uint64_t)(*text - '0');
    }
    *out = (int64_t)(negative ? 0 - value : value);
    return value <= (uint64_t)INT64_MAX + negative;
}

/* A number's spelling taken apart. Its value is its digits, the point aside, times 10^exponent. */
typedef struct {
    bool negative;
    const char *digits, *digits_end;
    int64_t n_digits, exponent;
    uint64_t value; /* Of the digits, if there are at most 19. */
} Numeral;

static inline const char *take_digits(const char *at, const char *end, uint64_t *value) {
    for (; at < end && is_digit(*at); at++)
        *value = *value * 10 + (uint64_t)(*at - '0');
    return at;
}

static inline bool read_numeral(const char *at, const char *end, Numeral *out) {
    *out = (Numeral){.negative = take_sign(&at, end)};
    out->digits = at;
    at = take_digits(at, end, &out->value);
    out->n_digits = at - out->digits;
    if (at < end && *at == '.') {
        const char *fraction = at + 1;
        at = take_digits(fraction, end, &out->value);
        out->n_digits += at - fraction;
        out->exponent = fraction - at;
    }
    out->digits_end = at;
    if (at < end && (*at | 0x20) == 'e') {
        at++;
        bool negative = take_sign(&at, end);
        if (at == end)
            return false;
        int64_t exponent = 0;
        for (; at < end && is_digit(*at); at++)
            exponent = MIN(exponent * 10 + (*at - '0'), EXPONENT_CAP + out->n_digits);
        out->exponent += negative ? -exponent : exponent;
    }
    return at == end && out->n_digits > 0;
}

LgParsed lg_parse_decimal(const char *text, size_t length, unsigned precision, unsigned scale, LgInt128 *out) {
    Numeral numeral;
    if (!read_numeral(text, text + length, &numeral))
        return LG_PARSED_NOTHING;

    const LgInt128 limit = lg_power_of_ten(precision), tenth = lg_power_of_ten(MAX(precision, 1) - 1);
    int64_t whole = numeral.n_digits + numeral.exponent + scale; /* Digits still to come before the cut. */
    LgInt128 value = 0;
    bool dropped = false, round_up = false;
    for (const char *at = numeral.digits; at < numeral.digits_end; at++) {
        if (*at == '.')
            continue;
        if (whole > 0) {
            if (value >= tenth)
                return LG_PARSED_TOO_LARGE;
            value = value * 10 + (*at - '0');
        } else {
            round_up |= whole == 0 && *at >= '5';
            dropped |= *at != '0';
        }
        whole--;
    }
    for (; whole > 0 && value != 0; whole--) {
        if (value >= tenth)
            return LG_PARSED_TOO_LARGE;
        value *= 10;
    }
    value += round_up;
    if (value >= limit)
        return LG_PARSED_TOO_LARGE;
    *out = numeral.negative ? -value : value;
    return dropped ? LG_PARSED_ROUNDED : LG_PARSED_EXACT;
}

static bool is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && g_ascii_strncasecmp(text, word, length) == 0;
}

static bool parse_not_finite(const char *text, const char *end, double *out) {
    bool negative = take_sign(&text, end);
    size_t length = (size_t)(end - text);
    bool infinite = is_word(text, length, "inf") || is_word(text, length, "infinity");
    *out = !infinite ? NAN : negative ? -INFINITY : INFINITY;
    return infinite || is_word(text, length, "nan");
}

static bool parse_double_slowly(const char *text, size_t length, double *out) {
    char small[64];
    g_autofree char *large = length < sizeof small ? NULL : g_malloc(length + 1);
    char *copy = large ? large : small;
    memcpy(copy, text, length);
    copy[length] = '\0';
    *out = g_ascii_strtod(copy, NULL);
    return errno != ERANGE || (isfinite(*out) && *out != 0); /* Subnormals are values too. */
}

LgPowerOfTen lg_binary_powers_of_ten[2 * LG_MOST_TENS + 1];

/* Each step rounds down in 124 bits, so all of them together lose far less than the last of the 64 that are kept. */
__attribute__((constructor)) static void find_binary_powers(void) {
    for (int step = -1; step <= 1; step += 2) {
        LgUint128 mantissa = (LgUint128)1 << 127;
        for (int tens = 0, twos = -63; ABS(tens) <= LG_MOST_TENS; tens += step) {
            lg_binary_powers_of_ten[tens + LG_MOST_TENS] = (LgPowerOfTen){(uint64_t)(mantissa >> 64), twos};
            mantissa = step < 0 ? mantissa / 10 : mantissa / 16 * 10;
            int shift = __builtin_clzll((uint64_t)(mantissa >> 64));
            mantissa <<= shift;
            twos += (step < 0 ? 0 : 4) - shift;
        }
    }
}

bool lg_parse_double(const char *text, size_t length, double *out) {
    Numeral numeral;
    if (!read_numeral(text, text + length, &numeral))
        return parse_not_finite(text, text + length, out);
    return (numeral.n_digits <= 19 && lg_scale_to_double(numeral.negative, numeral.value, numeral.exponent, out)) ||
           parse_double_slowly(text, length, out);
}

bool lg_parse_boolean(const char *text, size_t length, bool *out) {
    *out = is_word(text, length, "true");
    return *out || is_word(text, length, "false");
}
