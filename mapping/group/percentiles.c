/* Percentiles, which take every value of a group. */
#include <math.h>

#include "mapping/expr/exact.h"
#include "mapping/group/accumulator.h"
#include "mapping/text/parse.h"

enum { DIGIT_BITS = 16, DIGITS = 1 << DIGIT_BITS };

typedef struct LG_STATE {
    LgBlob ranks; /* As lg_rank_at() gives, each as wide as the input's values. */
    uint64_t count;
    double result;
} Values;

static inline LgInt128 load(const char *ranks, size_t width, size_t at) {
    LgScalar rank;
    if (width == sizeof rank.whole) {
        memcpy(&rank.whole, ranks + at * width, sizeof rank.whole);
        return rank.whole;
    }
    memcpy(&rank.wide, ranks + at * width, sizeof rank.wide);
    return rank.wide;
}

static inline void store(char *ranks, size_t width, size_t at, LgInt128 rank) {
    if (width == sizeof(int64_t))
        memcpy(ranks + at * width, &(int64_t){(int64_t)rank}, sizeof(int64_t));
    else
        memcpy(ranks + at * width, &rank, sizeof rank);
}

static void update_values(const LgAccumulator *self, const LgUpdate *update) {
    const LgColumn column = update->values[self->call.value];
    LgStorage storage = lg_type_storage(column.type);
    size_t width = lg_type_width(column.type);
    LG_EACH_VALUE(row, update, column) {
        Values *state = (Values *)(update->groups[row] + self->offset);
        store(lg_blob_extend(update->table, &state->ranks, width), width, 0, lg_rank_at(column.values, storage, row));
        state->count++;
    }
}

static void merge_values(const LgAccumulator *self, const LgMerge *merge, void *state, const void *other) {
    Values *whole = state;
    const Values *part = other;
    whole->count += part->count;
    if (!merge->only_counts)
        lg_blob_append(merge->table, &whole->ranks, lg_blob_view(&part->ranks));
}

/* Moves those of the ranks from `start` to `end` that are below `bound` to the front, and gives where they end. */
static inline size_t partition(char *ranks, size_t width, size_t start, size_t end, LgInt128 bound) {
    for (size_t at = start; at < end; at++) {
        LgInt128 rank = load(ranks, width, at);
        store(ranks, width, at, load(ranks, width, start));
        store(ranks, width, start, rank);
        start += rank < bound;
    }
    return start;
}

/* The rank that would be at `wanted` if they were sorted. Pivots are scattered, so no order of input is slow. */
static inline LgInt128 select_held(char *ranks, size_t width, size_t count, size_t wanted) {
    uint64_t dice = (uintptr_t)ranks;
    for (size_t start = 0, end = count;;) {
        dice = dice * 0x5851f42d4c957f2d + 1;
        LgInt128 pivot = load(ranks, width, start + (size_t)((LgUint128)dice * (end - start) >> 64));
        size_t below = partition(ranks, width, start, end, pivot);
        if (wanted < below) {
            end = below;
            continue;
        }
        start = partition(ranks, width, below, end, pivot + 1);
        if (wanted < start)
            return pivot;
    }
}

/* One pass of the search among values that do not fit in memory: it counts the next digit of those that begin with the
 * digits found so far. */
typedef struct {
    const LgAccumulator *accumulator;
    size_t width;
    LgUint128 bias, found; /* The bias makes ranks unsigned. */
    int shift;
    uint64_t counts[DIGITS];
} Search;

static void count_digits(const char *group, void *data) {
    Search *search = data;
    LgView ranks = lg_blob_view(&((const Values *)(group + search->accumulator->offset))->ranks);
    for (size_t i = 0, count = ranks.length / search->width; i < count; i++) {
        LgUint128 digits = ((LgUint128)load(ranks.data, search->width, i) + search->bias) >> search->shift;
        search->counts[digits % DIGITS] += digits >> DIGIT_BITS == search->found;
    }
}

static gboolean select_rank(const LgAccumulator *self, Values *state, LgPartials *partials, uint64_t wanted,
                            LgInt128 *rank, GError **error) {
    size_t width = lg_type_width(self->input);
    if (state->ranks.length == state->count * width) {
        char *ranks = state->ranks.data;
        *rank = width == 8 ? select_held(ranks, 8, state->count, wanted) : select_held(ranks, 16, state->count, wanted);
        return TRUE;
    }

    g_autofree Search *search = g_new0(Search, 1);
    search->accumulator = self;
    search->width = width;
    search->bias = (LgUint128)1 << (8 * width - 1);
    for (search->shift = 8 * (int)width - DIGIT_BITS; search->shift >= 0; search->shift -= DIGIT_BITS) {
        memset(search->counts, 0, sizeof search->counts);
        if (!partials->each(partials, count_digits, search, error))
            return FALSE;
        size_t digit = 0;
        while (wanted >= search->counts[digit])
            wanted -= search->counts[digit++];
        search->found = search->found << DIGIT_BITS | digit;
    }
    *rank = (LgInt128)(search->found - search->bias);
    return TRUE;
}

static long double number_of(LgType type, LgInt128 rank) {
    return lg_type_is_real(type) ? lg_real_of_rank((int64_t)rank) : (long double)rank;
}

static gboolean settle_values(const LgAccumulator *self, void *state, LgPartials *partials, GError **error) {
    Values *values = state;
    if (!values->count)
        return TRUE;
    long double place = (long double)self->call.percent * (values->count - 1) / 100;
    uint64_t lower = (uint64_t)place;
    long double share = place - lower;
    LgInt128 low = 0, high = 0;
    if (!select_rank(self, values, partials, lower, &low, error) ||
        (share > 0 && !select_rank(self, values, partials, lower + 1, &high, error)))
        return FALSE;

    long double result = number_of(self->input, low);
    if (share > 0 && high != low)
        result = result * (1 - share) + number_of(self->input, high) * share;
    values->result = (double)(result / (long double)lg_power_of_ten(self->input.scale));
    values->ranks.length = 0;
    return TRUE;
}

static void give_percentile(const LgAccumulator *self, LgContext *context, const char *const *groups, LgBatch *batch) {
    LgColumn *out = lg_accumulator_column(self, context, batch);
    for (size_t row = 0; row < batch->n_rows; row++) {
        const Values *state = (const Values *)(groups[row] + self->offset);
        if (state->count)
            ((double *)out->values)[row] = state->result;
        else
            lg_column_set_null(context, out, row);
    }
}

LgAccumulator lg_percentile_accumulator(LgAggregateKind kind, LgType input) {
    static const LgAccumulatorOps ops = {update_values, merge_values, give_percentile, settle_values};
    return (LgAccumulator){&ops, sizeof(Values), true};
}
