/* Sums of doubles, and variances, that are the same in any order of adding. The range of doubles is cut into bins of 64
 * bits, at fixed places. A value's bits are added, as whole numbers, to the bins that they fall in. Only the highest
 * three that any value reached are kept, which is at least 64 bits below the last of the largest value. */
#include <math.h>

#include "mapping/expr/eval.h"
#include "mapping/group/accumulator.h"
#include "mapping/text/parse.h"

enum { SUM_BINS = 3, SQUARE_BINS = 6, LIMBS = 9, MANTISSA_BITS = 52, NOT_FINITE = 0x7ff, EXPONENT_BIAS = 1075 };
enum { HAS_INFINITY = 1, HAS_MINUS_INFINITY = 2, HAS_NAN = HAS_INFINITY | HAS_MINUS_INFINITY };

typedef struct LG_STATE {
    LgInt128 total;
} Bin;

typedef struct LG_STATE {
    uint64_t count;
    uint8_t top; /* The place of the last bin of `sum`. */
    uint8_t specials;
    Bin sum[SUM_BINS];
    Bin squares[]; /* SQUARE_BINS of them, except for a SUM. */
} Moments;

static bool has_squares(const LgAccumulator *self) {
    return self->call.kind != LG_AGGREGATE_SUM;
}

static void lower_bins(Bin *bins, int n_bins, int by) {
    for (int i = 0; i < n_bins; i++)
        bins[i].total = i + by < n_bins ? bins[i + by].total : 0;
}

static void raise_top(Moments *state, int top, bool squares) {
    lower_bins(state->sum, SUM_BINS, top - state->top);
    if (squares)
        lower_bins(state->squares, SQUARE_BINS, 2 * (top - state->top));
    state->top = top;
}

/* Adds to bin `at` and the next, where they are kept. */
static inline void deposit(Bin *bins, int at, LgUint128 size, bool negative) {
    LgInt128 low = (uint64_t)size, high = (uint64_t)(size >> 64), sign = -(LgInt128)negative;
    if (at >= 0)
        bins[at].total += (low ^ sign) - sign;
    if (at >= -1)
        bins[at + 1].total += (high ^ sign) - sign;
}

/* Adds a value whose upper half lies in the bin at `top`. */
static inline void add(Moments *state, LgUint128 size, bool negative, int top, bool squares) {
    if (top > state->top)
        raise_top(state, top, squares);
    int at = SUM_BINS - 2 - (state->top - top);
    deposit(state->sum, at, size, negative);
    if (squares) {
        LgUint128 low = (uint64_t)size, high = size >> 64;
        deposit(state->squares, 2 * at, low * low, false);
        deposit(state->squares, 2 * at + 1, 2 * low * high, false); /* `size` is below 2^127, so this fits. */
        deposit(state->squares, 2 * at + 2, high * high, false);
    }
}

static inline void add_real(Moments *state, double real, bool squares) {
    uint64_t bits = 0, one = (uint64_t)1 << MANTISSA_BITS;
    memcpy(&bits, &real, sizeof bits);
    int exponent = (int)(bits >> MANTISSA_BITS & NOT_FINITE), place = MAX(exponent, 1);
    LgUint128 mantissa = (bits & (one - 1)) | (exponent ? one : 0);
    if (exponent == NOT_FINITE)
        state->specials |= isnan(real) ? HAS_NAN : real < 0 ? HAS_MINUS_INFINITY : HAS_INFINITY;
    else
        add(state, mantissa << place % 64, bits >> 63, place / 64 + 1, squares);
}

static void update_moments(const LgAccumulator *self, const LgUpdate *update) {
    const LgColumn column = update->values[self->call.value];
    bool is_real = lg_type_is_real(column.type), squares = has_squares(self);
    LG_EACH_VALUE(row, update, column) {
        Moments *state = (Moments *)(update->groups[row] + self->offset);
        state->count++;
        if (is_real) {
            add_real(state, lg_real_at(&column, row), squares);
        } else {
            LgInt128 value = lg_exact_at(&column, row);
            add(state, ABS(value), value < 0, 1, squares);
        }
    }
}

static void add_bins(Bin *bins, const Bin *others, int n_bins, int lower_by) {
    for (int i = 0; i + lower_by < n_bins; i++)
        bins[i].total += others[i + lower_by].total;
}

static void merge_moments(const LgAccumulator *self, const LgMerge *merge, void *state, const void *other) {
    Moments *whole = state;
    const Moments *part = other;
    if (part->top > whole->top)
        raise_top(whole, part->top, has_squares(self));
    add_bins(whole->sum, part->sum, SUM_BINS, whole->top - part->top);
    if (has_squares(self))
        add_bins(whole->squares, part->squares, SQUARE_BINS, 2 * (whole->top - part->top));
    whole->count += part->count;
    whole->specials |= part->specials;
}

/* A whole number in two's complement, low limb first. */
typedef struct {
    uint64_t limbs[LIMBS];
} Whole;

static Whole whole_of(const Bin *bins, int n_bins, int sign) {
    Whole whole;
    LgInt128 carry = 0;
    for (int i = 0; i < LIMBS; i++, carry >>= 64) {
        carry += i < n_bins ? sign * bins[i].total : 0;
        whole.limbs[i] = (uint64_t)carry;
    }
    return whole;
}

static void add_product(Whole *sum, Whole a, Whole b) {
    for (int i = 0; i < LIMBS; i++) {
        LgUint128 carry = 0;
        for (int j = 0; i + j < LIMBS; j++, carry >>= 64) {
            carry += (LgUint128)a.limbs[i] * b.limbs[j] + sum->limbs[i + j];
            sum->limbs[i + j] = (uint64_t)carry;
        }
    }
}

/* `whole`, which is not negative, times 2^`exponent`. The last of its 64 bits is set if any were dropped, so that
 * making a double of it rounds as if only once. */
static long double real_of(Whole whole, int exponent) {
    int top = LIMBS - 1;
    while (top > 1 && !whole.limbs[top])
        top--;
    int spare = whole.limbs[top] ? __builtin_clzll(whole.limbs[top]) : 64;
    LgUint128 bits = ((LgUint128)whole.limbs[top] << 64 | whole.limbs[top - 1]) << spare;
    bool dropped = (uint64_t)bits;
    for (int i = 0; i < top - 1; i++)
        dropped |= whole.limbs[i] != 0;
    return ldexpl((uint64_t)(bits >> 64) | dropped, exponent + 64 * top - spare);
}

static long double finite_result(const LgAccumulator *self, const Moments *state) {
    int exponent = 64 * (state->top - SUM_BINS + 1) - (lg_type_is_real(self->input) ? EXPONENT_BIAS : 0);
    Whole sum = whole_of(state->sum, SUM_BINS, 1), negated = whole_of(state->sum, SUM_BINS, -1), spread = {0};
    if (!has_squares(self))
        return sum.limbs[LIMBS - 1] ? -real_of(negated, exponent) : real_of(sum, exponent);
    if (state->count == 1)
        return 0;

    add_product(&spread, (Whole){{state->count}}, whole_of(state->squares, SQUARE_BINS, 1));
    add_product(&spread, sum, negated);
    long double count = state->count, unit = (long double)lg_power_of_ten(self->input.scale);
    long double variance = real_of(spread, 2 * exponent) / (count * (count - 1) * unit * unit);
    return self->call.kind == LG_AGGREGATE_STDDEV ? sqrtl(variance) : variance;
}

static void give_moments(const LgAccumulator *self, LgContext *context, const char *const *groups, LgBatch *batch) {
    static const double specials[] = {[HAS_INFINITY] = INFINITY, [HAS_MINUS_INFINITY] = -INFINITY, [HAS_NAN] = NAN};
    LgColumn *out = lg_accumulator_column(self, context, batch);
    double *results = out->values;
    for (size_t row = 0; row < batch->n_rows; row++) {
        const Moments *state = (const Moments *)(groups[row] + self->offset);
        if (!state->count) {
            lg_column_set_null(context, out, row);
        } else if (state->specials) {
            results[row] = specials[has_squares(self) ? HAS_NAN : state->specials];
        } else {
            results[row] = (double)finite_result(self, state);
            if (isinf(results[row]))
                lg_accumulator_overflow(self, context, out, row);
        }
    }
}

LgAccumulator lg_moment_accumulator(LgAggregateKind kind, LgType input) {
    static const LgAccumulatorOps ops = {update_moments, merge_moments, give_moments};
    return (LgAccumulator){&ops, sizeof(Moments) + (kind == LG_AGGREGATE_SUM ? 0 : SQUARE_BINS * sizeof(Bin))};
}
