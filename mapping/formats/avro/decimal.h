/* Unscaled decimals as Avro stores them: two's complement, highest byte first, of any length. */
#pragma once
#include "mapping/column/arena.h"
#include "mapping/column/type.h"

#define LG_AVRO_MAX_DIGITS 1000

/* FALSE if it has more than `precision` digits. */
bool lg_avro_decimal_read(const uint8_t *bytes, size_t length, unsigned precision, LgInt128 *out);

/* The exact text of the number divided by 10^scale. FALSE well past LG_AVRO_MAX_DIGITS, or if the scale is past it. */
bool lg_avro_decimal_print(const uint8_t *bytes, size_t length, int64_t scale, LgArena *arena, LgView *out);
