/* Families of types, and what kernels share about exact numbers: booleans, integers and decimals. */
#pragma once
#include "mapping/column/column.h"

/* What becomes of a value that its new type cannot hold as it is. One that is too large fails, unless clamped. */
typedef enum {
    LG_EXACTLY,   /* A row error. */
    LG_ROUNDED,   /* The nearest; halves go away from zero. */
    LG_TRUNCATED, /* Toward zero. */
    LG_CLAMPED,   /* For comparing: as LG_ROUNDED, but one that is too large goes beyond every other. */
} LgRounding;

/* Past 38 digits in all, it is those before the point that give way. `scale` is at most 38. */
static inline LgType lg_decimal_type(unsigned whole_digits, unsigned scale) {
    return (LgType){LG_DECIMAL, MIN(MAX(whole_digits + scale, 1), LG_MAX_PRECISION), scale};
}

typedef struct {
    LgInt128 least, most;
} LgRange;

/* The stored values that an exact type allows. */
LgRange lg_exact_range(LgType type);

static inline bool lg_range_has(LgRange range, LgInt128 value) {
    return value >= range.least && value <= range.most;
}

/* Multiplies by 10^`digits`, or divides if that is negative. False if it overflows or, LG_EXACTLY, loses a digit. */
bool lg_exact_shift(LgInt128 *value, int digits, LgRounding rounding);
