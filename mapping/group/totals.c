/* Counts, and sums of exact numbers. */
#include "mapping/expr/eval.h"
#include "mapping/group/accumulator.h"

typedef struct LG_STATE {
    int64_t count;
} Count;

static void count_update(const LgAccumulator *self, const LgUpdate *update) {
    const LgColumn column = update->values[self->call.value];
    char *const *groups = update->groups;
    size_t offset = self->offset;
    LG_EACH_VALUE(row, update, column)
    ((Count *)(groups[row] + offset))->count++;
}

static void count_merge(const LgAccumulator *self, const LgMerge *merge, void *state, const void *other) {
    ((Count *)state)->count += ((const Count *)other)->count;
}

static void count_give(const LgAccumulator *self, LgContext *context, const char *const *groups, LgBatch *batch) {
    int64_t *counts = lg_accumulator_column(self, context, batch)->values;
    for (size_t row = 0; row < batch->n_rows; row++)
        counts[row] = ((const Count *)(groups[row] + self->offset))->count;
}

/* Only the final sum has to fit: whether one on the way does would hang on the order of adding. */
typedef struct LG_STATE {
    LgInt128 sum;
    uint64_t has_value : 8;
    int64_t wraps : 56; /* How often it has passed 2^127, less how often it has come back. */
} Sum;

static inline void add(Sum *state, LgInt128 value) {
    LgInt128 sum = 0;
    if (G_UNLIKELY(__builtin_add_overflow(state->sum, value, &sum)))
        state->wraps += value < 0 ? -1 : 1;
    state->sum = sum;
    state->has_value = 1;
}

static void sum_update(const LgAccumulator *self, const LgUpdate *update) {
    const LgColumn column = update->values[self->call.value];
    char *const *groups = update->groups;
    size_t offset = self->offset;
    if (lg_type_storage(column.type) == LG_STORAGE_INT128) {
        LG_EACH_VALUE(row, update, column)
        add((Sum *)(groups[row] + offset), ((const LgInt128 *)column.values)[row]);
    } else {
        LG_EACH_VALUE(row, update, column)
        add((Sum *)(groups[row] + offset), ((const int64_t *)column.values)[row]);
    }
}

static void sum_merge(const LgAccumulator *self, const LgMerge *merge, void *state, const void *other) {
    const Sum *part = other;
    if (part->has_value) {
        add(state, part->sum);
        ((Sum *)state)->wraps += part->wraps;
    }
}

static void sum_give(const LgAccumulator *self, LgContext *context, const char *const *groups, LgBatch *batch) {
    LgColumn *out = lg_accumulator_column(self, context, batch);
    LgRange range = lg_exact_range(out->type);
    for (size_t row = 0; row < batch->n_rows; row++) {
        const Sum *state = (const Sum *)(groups[row] + self->offset);
        if (!state->has_value)
            lg_column_set_null(context, out, row);
        else if (state->wraps || !lg_range_has(range, state->sum))
            lg_accumulator_overflow(self, context, out, row);
        else
            lg_exact_set(out, row, state->sum);
    }
}

LgAccumulator lg_total_accumulator(LgAggregateKind kind, LgType input) {
    static const LgAccumulatorOps count = {count_update, count_merge, count_give},
                                  sum = {sum_update, sum_merge, sum_give};
    return kind == LG_AGGREGATE_COUNT ? (LgAccumulator){&count, sizeof(Count)} : (LgAccumulator){&sum, sizeof(Sum)};
}
