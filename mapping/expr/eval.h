/* Runs a checked tree over a batch, a column at a time. Rows are never moved: a selection says which of them matter,
 * and the others may hold anything. A cheap kernel computes every row, but no kernel fails one that is not selected. */
#pragma once
#include "mapping/column/batch.h"
#include "mapping/expr/exact.h"
#include "mapping/expr/growing.h"
#include "mapping/expr/rows.h"
#include "mapping/expr/tree.h"
#include "mapping/text/zone.h"

typedef struct {
    LgContext *context;
    LgBatch *batch;
    const char *label; /* Begins each row error. */
    LgZone *zone;
    LgGrowing *growing; /* Set only for a batch of one row. */
} LgFrame;

/* A selected row that is in neither set is NULL. */
typedef struct {
    LgRows yes, no;
} LgTruth;

/* What a kernel is given. It runs only if some row is selected. */
struct LgCall {
    const LgExpr *expr;
    const LgFrame *frame;
    LgContext *context;
    size_t n_rows;
    LgRows rows;    /* A strict kernel gives NULL for a row by dropping it from these. */
    LgColumn *args; /* Flat or constant. NULL for a lazy kernel. */
    LgColumn out;   /* A strict kernel sets the values. A lazy one starts with every row NULL, and sets `valid` too. */
    LgTruth truth;  /* Starts empty. A strict test need only add to `yes`. */
};

/* Flat or constant. It may be a column of the batch. */
LgColumn lg_evaluate(const LgFrame *frame, const LgExpr *expr, const LgRows *rows);

/* Where a number is other than 0, and where it is 0. */
void lg_evaluate_truth(const LgFrame *frame, const LgExpr *expr, const LgRows *rows, LgTruth *truth);

/* Rejects a row. The message adds the field, the call as written and, for a strict kernel, its arguments' values. */
void lg_call_fail(LgCall *call, size_t row, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Rejects a row whose result is too large for the call's type. */
void lg_call_overflow(LgCall *call, size_t row);

static inline size_t lg_entry(const LgColumn *column, size_t row) {
    return column->form == LG_CONSTANT ? 0 : row;
}

static inline const void *lg_value_at(const LgColumn *column, size_t row) {
    return (const char *)column->values + lg_entry(column, row) * lg_type_width(column->type);
}

static inline int64_t lg_int_at(const LgColumn *column, size_t row) {
    return ((const int64_t *)column->values)[lg_entry(column, row)];
}

static inline double lg_real_at(const LgColumn *column, size_t row) {
    return ((const double *)column->values)[lg_entry(column, row)];
}

static inline LgView lg_view_at(const LgColumn *column, size_t row) {
    return ((const LgView *)column->values)[lg_entry(column, row)];
}

static inline LgView lg_view_or_empty(const LgColumn *column, size_t row) {
    return lg_column_is_valid(column, lg_entry(column, row)) ? lg_view_at(column, row) : lg_view_empty;
}

static inline LgInt128 lg_exact_at(const LgColumn *column, size_t row) {
    if (column->type.precision > LG_MAX_NARROW_PRECISION)
        return ((const LgInt128 *)column->values)[lg_entry(column, row)];
    return lg_int_at(column, row);
}

static inline void lg_exact_set(LgColumn *column, size_t row, LgInt128 value) {
    if (column->type.precision > LG_MAX_NARROW_PRECISION)
        ((LgInt128 *)column->values)[row] = value;
    else
        ((int64_t *)column->values)[row] = (int64_t)value;
}

/* Sets a row of the result, or rejects it if the value is outside `range`, which is that of the result's type. */
static inline void lg_call_set_exact(LgCall *call, size_t row, LgRange range, LgInt128 value) {
    if (G_LIKELY(lg_range_has(range, value)))
        lg_exact_set(&call->out, row, value);
    else
        lg_call_overflow(call, row);
}

/* The values of an argument, one for each row even if it is constant: for loops that vectorise. */
static inline const void *lg_call_flat(LgCall *call, size_t arg) {
    lg_column_flatten(call->context, &call->args[arg], call->n_rows);
    return call->args[arg].values;
}
