/* Accumulators that keep one of a group's values, or one of its rows. */
#include "mapping/column/keys.h"
#include "mapping/expr/eval.h"
#include "mapping/group/accumulator.h"

typedef struct LG_STATE {
    union LG_STATE {
        LgBlob bytes;
        LgInt128 rank; /* As lg_rank_at() gives. */
    };
    uint64_t stamp; /* Of the row that it came from, or just 1 for MIN and MAX. 0 until there is one. */
} Choice;

static inline bool goes_by_value(LgAggregateKind kind) {
    return kind == LG_AGGREGATE_MIN || kind == LG_AGGREGATE_MAX;
}

/* Whether a value beats the one that is held, given which of the two is greater and which came later. */
static inline bool beats(LgAggregateKind kind, int order, bool is_later) {
    return kind == LG_AGGREGATE_MIN   ? order < 0
           : kind == LG_AGGREGATE_MAX ? order > 0
                                      : is_later == (kind == LG_AGGREGATE_LAST);
}

static inline int compare_ranks(LgInt128 a, LgInt128 b) {
    return a < b ? -1 : a > b;
}

static inline int compare_bytes(LgAggregateKind kind, LgView bytes, const Choice *held) {
    return goes_by_value(kind) ? lg_key_compare(bytes, lg_blob_view(&held->bytes)) : 0;
}

/* Stamps first and copies afterwards, so that at most one value of a batch is copied for a group. */
static void update_last_bytes(const LgAccumulator *self, const LgUpdate *update) {
    const LgColumn column = update->values[self->call.value];
    LG_EACH_VALUE(row, update, column) {
        ((Choice *)(update->groups[row] + self->offset))->stamp = update->stamp + row;
    }
    LG_EACH_VALUE(row, update, column) {
        Choice *held = (Choice *)(update->groups[row] + self->offset);
        if (held->stamp == update->stamp + row)
            lg_blob_set(update->table, &held->bytes, lg_view_at(&column, row));
    }
}

static void update_value(const LgAccumulator *self, const LgUpdate *update) {
    const LgColumn column = update->values[self->call.value];
    LgStorage storage = lg_type_storage(column.type);
    LgAggregateKind kind = self->call.kind;
    LG_EACH_VALUE(row, update, column) {
        Choice *held = (Choice *)(update->groups[row] + self->offset);
        if (storage == LG_STORAGE_VIEW) {
            LgView bytes = lg_view_at(&column, row);
            if (held->stamp && !beats(kind, compare_bytes(kind, bytes, held), true))
                continue;
            lg_blob_set(update->table, &held->bytes, bytes);
        } else {
            LgInt128 rank = lg_rank_at(column.values, storage, row);
            if (held->stamp && !beats(kind, compare_ranks(rank, held->rank), true))
                continue;
            held->rank = rank;
        }
        held->stamp = goes_by_value(kind) ? 1 : update->stamp + row;
    }
}

static void merge_choice(const LgAccumulator *self, const LgMerge *merge, void *state, const void *other) {
    Choice *held = state;
    const Choice *rival = other;
    if (!rival->stamp)
        return;
    if (held->stamp) {
        int order = self->has_blob ? compare_bytes(self->call.kind, lg_blob_view(&rival->bytes), held)
                                   : compare_ranks(rival->rank, held->rank);
        bool is_later =
            lg_stamp_position(merge->part_starts, rival->stamp) > lg_stamp_position(merge->part_starts, held->stamp);
        if (!beats(self->call.kind, order, is_later))
            return;
    }
    if (self->has_blob)
        lg_blob_set(merge->table, &held->bytes, lg_blob_view(&rival->bytes));
    else
        held->rank = rival->rank;
    held->stamp = rival->stamp;
}

static void give_value(const LgAccumulator *self, LgContext *context, const char *const *groups, LgBatch *batch) {
    LgColumn *out = lg_accumulator_column(self, context, batch);
    for (size_t row = 0; row < batch->n_rows; row++) {
        const Choice *held = (const Choice *)(groups[row] + self->offset);
        if (!held->stamp)
            lg_column_set_null(context, out, row);
        else if (self->has_blob)
            ((LgView *)out->values)[row] = lg_blob_view(&held->bytes);
        else if (lg_type_is_real(out->type))
            ((double *)out->values)[row] = lg_real_of_rank((int64_t)held->rank);
        else
            lg_exact_set(out, row, held->rank);
    }
}

/* MIN or MAX of values that fit in a word, which takes neither a stamp nor a branch. */
typedef struct LG_STATE {
    int64_t rank;
    uint64_t has_value;
} Extreme;

static inline void offer(Extreme *held, int64_t rank, bool is_max) {
    int64_t rival = held->has_value ? held->rank : rank;
    *held = (Extreme){is_max ? MAX(rank, rival) : MIN(rank, rival), 1};
}

static void update_extreme(const LgAccumulator *self, const LgUpdate *update) {
    const LgColumn column = update->values[self->call.value];
    char *const *groups = update->groups;
    size_t offset = self->offset;
    bool is_real = lg_type_is_real(column.type), is_max = self->call.kind == LG_AGGREGATE_MAX;
    LG_EACH_VALUE(row, update, column)
    offer((Extreme *)(groups[row] + offset),
          is_real ? lg_rank_of_real(((const double *)column.values)[row]) : ((const int64_t *)column.values)[row],
          is_max);
}

static void merge_extreme(const LgAccumulator *self, const LgMerge *merge, void *state, const void *other) {
    const Extreme *rival = other;
    if (rival->has_value)
        offer(state, rival->rank, self->call.kind == LG_AGGREGATE_MAX);
}

static void give_extreme(const LgAccumulator *self, LgContext *context, const char *const *groups, LgBatch *batch) {
    LgColumn *out = lg_accumulator_column(self, context, batch);
    bool is_real = lg_type_is_real(out->type);
    for (size_t row = 0; row < batch->n_rows; row++) {
        const Extreme *held = (const Extreme *)(groups[row] + self->offset);
        if (!held->has_value)
            lg_column_set_null(context, out, row);
        else if (is_real)
            ((double *)out->values)[row] = lg_real_of_rank(held->rank);
        else
            ((int64_t *)out->values)[row] = held->rank;
    }
}

LgAccumulator lg_choice_accumulator(LgAggregateKind kind, LgType input) {
    static const LgAccumulatorOps ops = {update_value, merge_choice, give_value},
                                  last_bytes = {update_last_bytes, merge_choice, give_value},
                                  extreme = {update_extreme, merge_extreme, give_extreme};
    if (goes_by_value(kind) && lg_type_storage(input) != LG_STORAGE_VIEW && lg_type_storage(input) != LG_STORAGE_INT128)
        return (LgAccumulator){&extreme, sizeof(Extreme)};
    bool has_blob = lg_type_storage(input) == LG_STORAGE_VIEW;
    return (LgAccumulator){has_blob && kind == LG_AGGREGATE_LAST ? &last_bytes : &ops, sizeof(Choice), has_blob};
}

/* Stamps first and packs afterwards, so that at most one row of a batch is packed for a group. */
static void update_row(const LgAccumulator *self, const LgUpdate *update) {
    LgBatch chosen = *update->batch;
    char *const *groups = update->groups;
    size_t offset = self->offset, count = 0;
    bool keeps_last = self->call.kind == LG_AGGREGATE_LAST;
    uint64_t stamp = update->stamp;
    uint32_t rows[LG_BATCH_ROWS];
    for (size_t row = 0; keeps_last && row < chosen.n_rows; row++)
        ((Choice *)(groups[row] + offset))->stamp = stamp + row;
    for (size_t row = 0; row < chosen.n_rows; row++) {
        Choice *held = (Choice *)(groups[row] + offset);
        if (!held->stamp)
            held->stamp = stamp + row;
        rows[count] = row;
        count += held->stamp == stamp + row;
    }
    if (!count)
        return;

    lg_batch_keep(update->context, &chosen, rows, count);
    const LgView *packed = lg_batch_pack(self->layout, update->context, &chosen);
    for (size_t i = 0; !update->context->stop && i < count; i++)
        lg_blob_set(update->table, &((Choice *)(groups[rows[i]] + offset))->bytes, packed[i]);
}

static void give_row(const LgAccumulator *self, LgContext *context, const char *const *groups, LgBatch *batch) {
    const char *rows[LG_BATCH_ROWS];
    for (size_t row = 0; row < batch->n_rows; row++)
        rows[row] = ((const Choice *)(groups[row] + self->offset))->bytes.data;
    LgBatch kept = lg_batch_unpack(self->layout, context, rows, batch->n_rows);
    for (size_t i = 0; i < kept.n_columns; i++)
        if (batch->columns[i].form == LG_ABSENT)
            batch->columns[i] = kept.columns[i];
    batch->origins = kept.origins;
}

LgAccumulator lg_row_accumulator(const LgRowLayout *layout, bool keeps_last) {
    static const LgAccumulatorOps ops = {update_row, merge_choice, give_row};
    return (LgAccumulator){&ops, sizeof(Choice), true, .call = {keeps_last ? LG_AGGREGATE_LAST : LG_AGGREGATE_FIRST},
                           .layout = layout};
}

typedef struct LG_STATE {
    LgOrigin origin;
    uint64_t stamp;
} First;

static void update_origin(const LgAccumulator *self, const LgUpdate *update) {
    char *const *groups = update->groups;
    const LgOrigin *origins = update->batch->origins;
    size_t offset = self->offset;
    uint64_t stamp = update->stamp;
    for (size_t row = 0, n_rows = update->n_new ? update->batch->n_rows : 0; row < n_rows; row++) {
        First *held = (First *)(groups[row] + offset);
        uint64_t if_new = -(uint64_t)!held->stamp; /* A branch would be a coin toss. */
        held->origin |= origins[row] & if_new;
        held->stamp |= (stamp + row) & if_new;
    }
}

static void merge_origin(const LgAccumulator *self, const LgMerge *merge, void *state, const void *other) {
    First *held = state;
    const First *rival = other;
    if (lg_stamp_position(merge->part_starts, rival->stamp) < lg_stamp_position(merge->part_starts, held->stamp))
        *held = *rival;
}

static void give_origin(const LgAccumulator *self, LgContext *context, const char *const *groups, LgBatch *batch) {
    LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, batch->n_rows);
    for (size_t row = 0; row < batch->n_rows; row++)
        origins[row] = ((const First *)(groups[row] + self->offset))->origin;
    batch->origins = origins;
}

LgAccumulator lg_origin_accumulator(void) {
    static const LgAccumulatorOps ops = {update_origin, merge_origin, give_origin};
    return (LgAccumulator){&ops, sizeof(First)};
}
