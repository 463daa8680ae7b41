#include "mapping/formats/avro/decimal.h"

#include <string.h>

#include "mapping/text/parse.h"

enum { MOST_BYTES = LG_AVRO_MAX_DIGITS / 2, STEP_DIGITS = 9, STEP = 1000000000 };

/* Drops leading bytes that only repeat the sign. */
static size_t trim(const uint8_t **bytes, size_t length) {
    for (; length > 1 && (*bytes)[0] == ((*bytes)[1] & 0x80 ? 0xff : 0); length--)
        ++*bytes;
    return length;
}

bool lg_avro_decimal_read(const uint8_t *bytes, size_t length, unsigned precision, LgInt128 *out) {
    if (length > sizeof *out && (length = trim(&bytes, length)) > sizeof *out)
        return false;
    LgUint128 bits = length && bytes[0] & 0x80 ? ~(LgUint128)0 : 0;
    for (size_t i = 0; i < length; i++)
        bits = bits << 8 | bytes[i];
    *out = (LgInt128)bits;
    LgInt128 limit = lg_power_of_ten(precision);
    return *out<limit && * out> - limit;
}

static void negate(uint8_t *number, size_t length) {
    for (unsigned carry = 1; length--; carry >>= 8)
        number[length] = carry += (uint8_t)~number[length];
}

/* Divides by STEP in place, and gives the remainder. */
static uint64_t divide(uint8_t *number, size_t length) {
    uint64_t rest = 0;
    for (size_t i = 0; i < length; i++, rest %= STEP) {
        rest = rest << 8 | number[i];
        number[i] = rest / STEP;
    }
    return rest;
}

bool lg_avro_decimal_print(const uint8_t *bytes, size_t length, int64_t scale, LgArena *arena, LgView *out) {
    if ((length = trim(&bytes, length)) > MOST_BYTES || scale > LG_AVRO_MAX_DIGITS || scale < -LG_AVRO_MAX_DIGITS)
        return false;
    uint8_t number[MOST_BYTES];
    memcpy(number, bytes, length);
    bool is_negative = length && number[0] & 0x80;
    if (is_negative)
        negate(number, length);

    char digits[3 * LG_AVRO_MAX_DIGITS]; /* Lowest first. */
    size_t n_places = MAX(scale, 0), count = MAX(-scale, 0);
    memset(digits, '0', count);
    for (size_t first = 0; first < length || count <= n_places;) {
        uint64_t rest = divide(number + first, length - first);
        for (int i = 0; i < STEP_DIGITS; i++, rest /= 10)
            digits[count++] = (char)('0' + rest % 10);
        while (first < length && !number[first])
            first++;
    }
    while (count > n_places + 1 && digits[count - 1] == '0')
        count--;

    char *text = lg_arena_take(arena, count + 2), *at = text;
    if (is_negative)
        *at++ = '-';
    while (count) {
        if (count == n_places)
            *at++ = '.';
        *at++ = digits[--count];
    }
    *out = (LgView){text, at - text};
    return true;
}
