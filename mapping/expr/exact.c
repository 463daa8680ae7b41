#include "mapping/expr/exact.h"

#include "mapping/text/parse.h"

LgRange lg_exact_range(LgType type) {
    switch (type.id) {
    case LG_BOOLEAN:
        return (LgRange){0, 1};
    case LG_INT8:
        return (LgRange){INT8_MIN, INT8_MAX};
    case LG_INT16:
        return (LgRange){INT16_MIN, INT16_MAX};
    case LG_INT32:
        return (LgRange){INT32_MIN, INT32_MAX};
    case LG_INT64:
        return (LgRange){INT64_MIN, INT64_MAX};
    default:
        return (LgRange){1 - lg_power_of_ten(type.precision), lg_power_of_ten(type.precision) - 1};
    }
}

bool lg_exact_shift(LgInt128 *value, int digits, LgRounding rounding) {
    if (digits == 0 || *value == 0)
        return true;
    if (digits > 0)
        return digits <= LG_MAX_PRECISION && !__builtin_mul_overflow(*value, lg_power_of_ten(digits), value);
    if (digits < -LG_MAX_PRECISION) {
        *value = 0;
        return rounding != LG_EXACTLY;
    }

    LgUint128 size = ABS(*value), unit = lg_power_of_ten(-digits);
    LgUint128 kept = (size | unit) >> 64 ? size / unit : (uint64_t)size / (uint64_t)unit;
    LgUint128 dropped = size - kept * unit;
    kept += rounding != LG_TRUNCATED && dropped >= unit / 2;
    *value = *value < 0 ? -(LgInt128)kept : (LgInt128)kept;
    return !dropped || rounding != LG_EXACTLY;
}
