/* Comparisons. Text is ordered by code point, and NaN equals itself and is above every other number. */
#include <math.h>

#include "mapping/column/cpu.h"
#include "mapping/expr/kernels.h"
#include "mapping/expr/views.h"

#define ANY_ORDER (LG_LESS | LG_EQUAL | LG_GREATER)

/* Inlined with constant `step` and `order`, each loop becomes vector compares and shifts. */
G_ALWAYS_INLINE static inline void compare_run(const int64_t *left, const int64_t *right, size_t step, LgOrder order,
                                               size_t n_rows, LgRows *found) {
    for (size_t first = 0; first < n_rows; first += 64) {
        uint64_t bits = 0, count = MIN(n_rows - first, 64);
        for (uint64_t i = 0; i < count; i++) {
            int64_t a = left[first + i], b = right[(first + i) * step];
            bits |= (uint64_t)(order == LG_LESS ? a < b : order == LG_EQUAL ? a == b : a > b) << i;
        }
        found->words[first / 64] = bits;
    }
}

G_ALWAYS_INLINE static inline void compare_narrow(const LgColumn *left, const LgColumn *right, LgOrder order,
                                                  size_t n_rows, LgRows *found) {
    bool flat = right->form == LG_FLAT;
    if (flat && order == LG_EQUAL)
        compare_run(left->values, right->values, 1, LG_EQUAL, n_rows, found);
    else if (flat && order == LG_LESS)
        compare_run(left->values, right->values, 1, LG_LESS, n_rows, found);
    else if (flat)
        compare_run(left->values, right->values, 1, LG_GREATER, n_rows, found);
    else if (order == LG_EQUAL)
        compare_run(left->values, right->values, 0, LG_EQUAL, n_rows, found);
    else if (order == LG_LESS)
        compare_run(left->values, right->values, 0, LG_LESS, n_rows, found);
    else
        compare_run(left->values, right->values, 0, LG_GREATER, n_rows, found);
}

#ifdef __x86_64__
LG_TARGET_AVX2 static void compare_narrow_avx2(const LgColumn *left, const LgColumn *right, LgOrder order,
                                               size_t n_rows, LgRows *found) {
    compare_narrow(left, right, order, n_rows, found);
}
#endif

static void compare_narrow_best(const LgColumn *left, const LgColumn *right, LgOrder order, size_t n_rows,
                                LgRows *found) {
#ifdef __x86_64__
    static gsize vectors; /* Plus one. */
    if (g_once_init_enter(&vectors))
        g_once_init_leave(&vectors, lg_vectors() + 1);
    if (vectors > LG_VECTORS_AVX2) {
        compare_narrow_avx2(left, right, order, n_rows, found);
        return;
    }
#endif
    compare_narrow(left, right, order, n_rows, found);
}

/* Replaces doubles with integers that have the same order. */
static void rank_reals(const LgCall *call, LgColumn *column) {
    size_t count = column->form == LG_CONSTANT ? 1 : call->n_rows;
    const double *reals = column->values;
    int64_t *restrict ranks = lg_arena_new(&call->context->arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, &reals[i], sizeof bits);
        int64_t size = bits & INT64_MAX;
        ranks[i] = isnan(reals[i]) ? INT64_MAX : bits < 0 ? -size : size;
    }
    column->values = ranks;
}

static void compare_views(LgColumn left, LgColumn right, LgOrder order, const LgRows *rows, LgRows *found) {
    if (order == LG_EQUAL && right.form == LG_CONSTANT) {
        const LgView *values = left.values, constant = lg_view_at(&right, 0);
        for (size_t word = 0; word < LG_ROWS_WORDS; word++) {
            uint64_t bits = 0;
            for (uint64_t rest = rows->words[word]; rest; rest &= rest - 1)
                bits |= rest & -rest & -(uint64_t)lg_view_equal(values[word * 64 + __builtin_ctzll(rest)], constant);
            found->words[word] = bits;
        }
        return;
    }
    LG_EACH_ROW (row, *rows) {
        LgView a = lg_view_at(&left, row), b = lg_view_at(&right, row);
        int bytes = memcmp(a.data, b.data, MIN(a.length, b.length));
        int64_t sign = bytes ? bytes : (int64_t)a.length - b.length;
        lg_rows_add_if(found, row, order == LG_LESS ? sign < 0 : order == LG_EQUAL ? sign == 0 : sign > 0);
    }
}

static void compare_wide(LgColumn left, LgColumn right, LgOrder order, const LgRows *rows, LgRows *found) {
    LG_EACH_ROW (row, *rows) {
        LgInt128 a = lg_exact_at(&left, row), b = lg_exact_at(&right, row);
        lg_rows_add_if(found, row, order == LG_LESS ? a < b : order == LG_EQUAL ? a == b : a > b);
    }
}

LgRows lg_rows_in_order(const LgCall *call, LgColumn left, LgColumn right, unsigned wanted, const LgRows *rows) {
    if (left.form == LG_CONSTANT && right.form == LG_FLAT) {
        unsigned mirrored =
            (wanted & LG_EQUAL) | (wanted & LG_LESS ? LG_GREATER : 0) | (wanted & LG_GREATER ? LG_LESS : 0);
        return lg_rows_in_order(call, right, left, mirrored, rows);
    }
    lg_column_flatten(call->context, &left, call->n_rows);

    bool inverted = wanted & (wanted - 1); /* Two orders are the lack of the third. */
    LgOrder order = inverted ? ANY_ORDER ^ wanted : wanted;
    LgRows found = {0}, result = *rows;
    LgStorage storage = lg_type_storage(left.type);
    if (storage == LG_STORAGE_DOUBLE) {
        rank_reals(call, &left);
        rank_reals(call, &right);
    }
    if (storage == LG_STORAGE_VIEW)
        compare_views(left, right, order, rows, &found);
    else if (storage == LG_STORAGE_INT128)
        compare_wide(left, right, order, rows, &found);
    else
        compare_narrow_best(&left, &right, order, call->n_rows, &found);

    if (inverted)
        lg_rows_remove(&result, found.words);
    else
        lg_rows_keep(&result, found.words);
    return result;
}

void lg_compare(LgCall *call) {
    call->truth.yes = lg_rows_in_order(call, call->args[0], call->args[1], call->expr->setting, &call->rows);
}

gboolean lg_bind_compare(LgChecker *checker, LgExpr *call) {
    bool is_ordering = !(call->setting & LG_LESS) != !(call->setting & LG_GREATER);
    if (is_ordering && lg_expr_is_untyped(call->args[0]) && lg_expr_is_untyped(call->args[1]))
        return lg_check_fail(checker, call, LG_ERROR_USAGE,
                             "two parameters could be ordered as numbers, dates or text; put one in TO_DECIMAL, "
                             "TO_DATE or TO_CHAR");
    return lg_check_unify_pair(checker, call, LG_CLAMPED);
}
