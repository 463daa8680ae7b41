/* Functions that pick among their arguments. A branch or a candidate runs only on the rows that reach it. */
#include "mapping/expr/kernels.h"
#include "mapping/expr/views.h"

/* Up to this many candidates, a pass over the batch for each is quicker than hashing every row. */
#define MOST_CANDIDATES_TO_SCAN 8

static void take_branch(LgCall *call, const LgExpr *branch, const LgRows *rows) {
    if (!lg_rows_any(rows))
        return;
    const LgColumn column = lg_evaluate(call->frame, branch, rows);
    LgRows present = *rows;
    lg_rows_remove_nulls(&present, &column, call->n_rows);
    for (size_t word = 0; word < LG_ROWS_WORDS; word++)
        call->out.valid[word] |= present.words[word];

    char *out = call->out.values;
    const char *from = column.values;
    if (lg_type_width(column.type) == 8)
        LG_EACH_ROW (row, present)
            memcpy(out + row * 8, from + lg_entry(&column, row) * 8, 8);
    else
        LG_EACH_ROW (row, present)
            memcpy(out + row * 16, from + lg_entry(&column, row) * 16, 16);
}

void lg_iif(LgCall *call) {
    LgTruth truth;
    lg_evaluate_truth(call->frame, call->expr->args[0], &call->rows, &truth);
    take_branch(call, call->expr->args[1], &truth.yes);
    truth.no = call->rows;
    lg_rows_remove(&truth.no, truth.yes.words);
    take_branch(call, call->expr->args[2], &truth.no);
}

/* What IIF gives without a third argument. */
static LgExpr *default_like(const LgExpr *branch) {
    LgExpr *fallback = lg_expr_new(LG_EXPR_LITERAL, branch->end, branch->end);
    lg_expr_set_null(fallback, branch->type);
    fallback->is_null = branch->type.id != LG_TEXT && !lg_type_is_number(branch->type);
    return fallback;
}

gboolean lg_bind_iif(LgChecker *checker, LgExpr *call) {
    if (call->n_args == 2)
        lg_expr_add_arg(call, default_like(call->args[1]));
    if (!lg_check_unify(checker, (LgExpr * *[]){&call->args[1], &call->args[2]}, 2, LG_ROUNDED))
        return FALSE;
    call->type = call->args[1]->type;
    return TRUE;
}

void lg_choose(LgCall *call) {
    LgColumn index = lg_evaluate(call->frame, call->expr->args[0], &call->rows);
    LgRows open = call->rows;
    lg_rows_remove_nulls(&open, &index, call->n_rows);
    for (size_t arg = 1; arg < call->expr->n_args && lg_rows_any(&open); arg++) {
        LgRows chosen = lg_rows_in_order(call, index, (LgColumn){index.type, LG_CONSTANT, &(int64_t){(int64_t)arg}},
                                         LG_EQUAL, &open);
        take_branch(call, call->expr->args[arg], &chosen);
        lg_rows_remove(&open, chosen.words);
    }
}

/* Gives the call, and its arguments from `first` on, one type. */
static gboolean unify_from(LgChecker *checker, LgExpr *call, size_t first) {
    g_autoptr(GPtrArray) slots = g_ptr_array_new();
    for (size_t arg = first; arg < call->n_args; arg++)
        g_ptr_array_add(slots, &call->args[arg]);
    if (!lg_check_unify(checker, (LgExpr ***)slots->pdata, slots->len, LG_ROUNDED))
        return FALSE;
    call->type = call->args[first]->type;
    return TRUE;
}

gboolean lg_bind_choose(LgChecker *checker, LgExpr *call) {
    return unify_from(checker, call, 1);
}

/* `setting` is the LgOrder in which a value beats the best so far. */
void lg_extreme(LgCall *call) {
    size_t width = lg_type_width(call->out.type);
    char *best = memcpy(call->out.values, lg_call_flat(call, 0), call->n_rows * width);
    for (size_t arg = 1; arg < call->expr->n_args; arg++) {
        LgRows better = lg_rows_in_order(call, call->args[arg], call->out, call->expr->setting, &call->rows);
        LG_EACH_ROW (row, better)
            memcpy(best + row * width, lg_value_at(&call->args[arg], row), width);
    }
}

gboolean lg_bind_extreme(LgChecker *checker, LgExpr *call) {
    return unify_from(checker, call, 0);
}

/* DECODE, IN and INDEXOF seek their first argument among candidates: every `setting`th argument from the second on.
 * Where these are many and constant, `state` maps each one's bytes to its place among the arguments. */

static bool is_candidate(const LgExpr *call, size_t arg) {
    return arg + call->setting <= call->n_args;
}

static LgView bytes_at(const LgColumn *column, size_t row) {
    if (lg_type_storage(column->type) == LG_STORAGE_VIEW)
        return lg_view_at(column, row);
    return (LgView){lg_value_at(column, row), lg_type_width(column->type)};
}

static guint hash_bytes(gconstpointer key) {
    const LgView *view = key;
    guint hash = 0;
    for (size_t i = 0; i < view->length; i++)
        hash = hash * 257 + (unsigned char)view->data[i];
    return hash;
}

static gboolean same_bytes(gconstpointer left, gconstpointer right) {
    const LgView *a = left, *b = right;
    return a->length == b->length && memcmp(a->data, b->data, a->length) == 0;
}

static void index_candidates(LgExpr *call) {
    if (call->n_args / call->setting <= MOST_CANDIDATES_TO_SCAN || lg_type_is_real(call->args[0]->type))
        return;
    g_autoptr(GHashTable) places = g_hash_table_new_full(hash_bytes, same_bytes, g_free, NULL);
    for (size_t arg = 1; is_candidate(call, arg); arg += call->setting) {
        if (!call->args[arg]->is_constant || call->args[arg]->is_null)
            return;
        LgColumn constant = lg_expr_column(call->args[arg]);
        LgView bytes = bytes_at(&constant, 0);
        if (!g_hash_table_contains(places, &bytes))
            g_hash_table_insert(places, g_memdup2(&bytes, sizeof bytes), GSIZE_TO_POINTER(arg));
    }
    call->state = g_steal_pointer(&places);
    call->free_state = (GDestroyNotify)g_hash_table_unref;
}

static gboolean unify_candidates(LgChecker *checker, LgExpr *call) {
    g_autoptr(GPtrArray) slots = g_ptr_array_new();
    g_ptr_array_add(slots, &call->args[0]);
    for (size_t arg = 1; is_candidate(call, arg); arg += call->setting)
        g_ptr_array_add(slots, &call->args[arg]);
    return lg_check_unify(checker, (LgExpr ***)slots->pdata, slots->len, LG_CLAMPED);
}

/* The place of the candidate that a row equals, or 0. */
static size_t look_up(const LgCall *call, const LgColumn *value, size_t row) {
    LgView bytes = bytes_at(value, row);
    return GPOINTER_TO_SIZE(g_hash_table_lookup(call->expr->state, &bytes));
}

/* Moves the rows that equal a candidate out of `open`, and gives them. NULL equals NULL. */
static LgRows take_matches(const LgCall *call, const LgColumn *value, size_t arg, LgRows *open) {
    LgColumn candidate = lg_evaluate(call->frame, call->expr->args[arg], open);
    LgRows has_value = *open, has_candidate = *open, both_null = *open;
    lg_rows_remove_nulls(&has_value, value, call->n_rows);
    lg_rows_remove_nulls(&has_candidate, &candidate, call->n_rows);
    lg_rows_remove(&both_null, has_value.words);
    lg_rows_remove(&both_null, has_candidate.words);
    lg_rows_keep(&has_value, has_candidate.words);

    LgRows matches = lg_rows_in_order(call, *value, candidate, LG_EQUAL, &has_value);
    lg_rows_add(&matches, both_null.words);
    lg_rows_remove(open, matches.words);
    return matches;
}

static void decode_by_index(LgCall *call, const LgColumn *value, LgRows *open) {
    LgRows present = *open;
    lg_rows_remove_nulls(&present, value, call->n_rows);
    size_t size = call->expr->n_args * sizeof(LgRows *);
    LgRows **matches = memset(lg_arena_take(&call->context->arena, size), 0, size);
    LG_EACH_ROW (row, present) {
        size_t arg = look_up(call, value, row);
        if (!matches[arg])
            matches[arg] = memset(lg_arena_new(&call->context->arena, LgRows, 1), 0, sizeof(LgRows));
        lg_bits_set(matches[arg]->words, row);
    }
    for (size_t arg = 1; is_candidate(call->expr, arg); arg += 2) {
        if (matches[arg]) {
            take_branch(call, call->expr->args[arg + 1], matches[arg]);
            lg_rows_remove(open, matches[arg]->words);
        }
    }
}

void lg_decode(LgCall *call) {
    const LgExpr *expr = call->expr;
    LgColumn value = lg_evaluate(call->frame, expr->args[0], &call->rows);
    LgRows open = call->rows;
    if (expr->state)
        decode_by_index(call, &value, &open);
    for (size_t arg = 1; !expr->state && is_candidate(expr, arg) && lg_rows_any(&open); arg += 2) {
        LgRows matches = take_matches(call, &value, arg, &open);
        take_branch(call, expr->args[arg + 1], &matches);
    }
    if (expr->n_args % 2 == 0)
        take_branch(call, expr->args[expr->n_args - 1], &open);
}

gboolean lg_bind_decode(LgChecker *checker, LgExpr *call) {
    call->setting = 2;
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    for (size_t arg = 2; arg <= call->n_args; arg += 2)
        g_ptr_array_add(results, &call->args[MIN(arg, call->n_args - 1)]);
    if (!unify_candidates(checker, call) ||
        !lg_check_unify(checker, (LgExpr ***)results->pdata, results->len, LG_ROUNDED))
        return FALSE;
    call->type = call->args[2]->type;
    index_candidates(call);
    return TRUE;
}

void lg_in(LgCall *call) {
    const LgExpr *expr = call->expr;
    LgColumn value = lg_evaluate(call->frame, expr->args[0], &call->rows);
    LgRows *open = &call->truth.no;
    *open = call->rows;
    lg_rows_remove_nulls(open, &value, call->n_rows);
    if (expr->state) {
        LG_EACH_ROW (row, *open)
            lg_rows_add_if(&call->truth.yes, row, look_up(call, &value, row));
        lg_rows_remove(open, call->truth.yes.words);
        return;
    }
    for (size_t arg = 1; arg < expr->n_args && lg_rows_any(open); arg++) {
        LgRows matches = take_matches(call, &value, arg, open);
        lg_rows_add(&call->truth.yes, matches.words);
    }
}

void lg_indexof(LgCall *call) {
    const LgExpr *expr = call->expr;
    LgColumn value = lg_evaluate(call->frame, expr->args[0], &call->rows);
    LgRows open = call->rows;
    lg_rows_remove_nulls(&open, &value, call->n_rows);
    memcpy(call->out.valid, &open, sizeof open);
    int64_t *places = call->out.values;
    LG_EACH_ROW (row, open)
        places[row] = expr->state ? (int64_t)look_up(call, &value, row) : 0;
    for (size_t arg = 1; !expr->state && arg < expr->n_args && lg_rows_any(&open); arg++) {
        LgRows matches = take_matches(call, &value, arg, &open);
        LG_EACH_ROW (row, matches)
            places[row] = (int64_t)arg;
    }
}

/* A last 0 or 1 after texts says whether case matters. Takes it off, and gives whether it was 0. */
static bool take_case_flag(LgExpr *call) {
    LgExpr *last = call->args[call->n_args - 1];
    const LgExpr *value = call->args[0], *first = call->args[1];
    bool is_flag = last->kind == LG_EXPR_LITERAL && (last->type.id == LG_BOOLEAN || last->type.id == LG_INT64) &&
                   (last->value.whole == 0 || last->value.whole == 1);
    if (!is_flag || first->type.id != LG_TEXT || value->type.id != LG_TEXT)
        return false;
    bool is_blind = !last->value.whole;
    lg_expr_free(call->args[--call->n_args]);
    return is_blind;
}

gboolean lg_bind_in(LgChecker *checker, LgExpr *call) {
    call->setting = 1;
    bool is_blind = take_case_flag(call);
    if (!unify_candidates(checker, call))
        return FALSE;
    for (size_t arg = 0; is_blind && call->args[0]->type.id == LG_TEXT && arg < call->n_args; arg++) {
        LgExpr *upper = lg_expr_new_call(lg_function_find("UPPER", NULL), call->args[arg]->start, call->args[arg]->end);
        lg_expr_add_arg(upper, call->args[arg]);
        lg_check_fold(checker, call->args[arg] = upper);
    }
    index_candidates(call);
    return TRUE;
}
