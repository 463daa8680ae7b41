#include "mapping/expr/eval.h"

#include "mapping/expr/functions.h"
#include "mapping/text/print.h"

static uint64_t *keep_bits(LgContext *context, const LgRows *rows) {
    LgRows *kept = lg_arena_new(&context->arena, LgRows, 1);
    *kept = *rows;
    return kept->words;
}

/* Leaves selected the rows that have not failed and, for a strict kernel, have no NULL argument. */
static void begin_call(LgCall *call, const LgFrame *frame, const LgExpr *expr, const LgRows *rows) {
    *call = (LgCall){expr, frame, frame->context, frame->batch->n_rows, *rows};
    if (!(expr->style & LG_LAZY)) {
        call->args = lg_arena_new(&call->context->arena, LgColumn, expr->n_args);
        for (size_t i = 0; i < expr->n_args; i++) {
            call->args[i] = lg_evaluate(frame, expr->args[i], rows);
            if (!(expr->style & LG_SEES_NULLS))
                lg_rows_remove_nulls(&call->rows, &call->args[i], call->n_rows);
        }
    }
    lg_rows_remove(&call->rows, call->context->failed);
}

/* Makes NULL of the selected rows that got no value. */
static void settle_nulls(LgCall *call, const LgRows *selected) {
    LgColumn *out = &call->out;
    LgRows missing = *selected;
    lg_rows_remove(&call->rows, call->context->failed);
    lg_rows_remove_nulls(&call->rows, out, call->n_rows);
    lg_rows_remove(&missing, call->rows.words);
    out->valid = lg_rows_any(&missing) ? keep_bits(call->context, &call->rows) : NULL;
    if (!out->valid || (call->args && call->expr->n_args && out->values == call->args[0].values))
        return; /* Borrowed values are harmless already, and not ours to write. */

    if (lg_type_storage(out->type) == LG_STORAGE_VIEW)
        LG_EACH_ROW (row, missing)
            ((LgView *)out->values)[row] = lg_view_empty;
    else
        LG_EACH_ROW (row, missing)
            lg_exact_set(out, row, 0);
}

/* The argument that varies, if there is just one and it is text or binary. */
static const LgView *only_varying_views(const LgCall *call) {
    const LgColumn *found = NULL;
    for (size_t i = 0; i < call->expr->n_args; i++) {
        if (call->args[i].form == LG_CONSTANT)
            continue;
        if (found || lg_type_storage(call->args[i].type) != LG_STORAGE_VIEW)
            return NULL;
        found = &call->args[i];
    }
    return found ? found->values : NULL;
}

/* Rows that came of one dictionary entry show the very same bytes. Gives those that repeat the row `firsts[row]`. */
static LgRows find_repeats(const LgView *views, const LgRows *rows, uint16_t *firsts) {
    uint16_t seen[1 << 12] = {0}; /* A row plus one, by a hash of its address. */
    LgRows repeats = {0};
    LG_EACH_ROW (row, *rows) {
        uint16_t *slot = &seen[(uintptr_t)views[row].data * UINT64_C(0x9e3779b97f4a7c15) >> 52];
        if (*slot && views[*slot - 1].data == views[row].data && views[*slot - 1].length == views[row].length) {
            firsts[row] = *slot - 1;
            lg_rows_add_if(&repeats, row, true);
        } else {
            *slot = row + 1;
        }
    }
    return repeats;
}

static void run_once_for_each(LgCall *call, const LgView *views) {
    uint16_t *firsts = lg_arena_new(&call->context->arena, uint16_t, call->n_rows);
    LgRows repeats = find_repeats(views, &call->rows, firsts), failing = {0};
    lg_rows_remove(&call->rows, repeats.words);
    call->expr->kernel(call);

    LgRows given = call->rows;
    char *out = call->out.values;
    size_t width = lg_type_width(call->expr->type);
    LG_EACH_ROW (row, repeats) {
        size_t first = firsts[row];
        lg_rows_add_if(&failing, row, lg_bits_get(call->context->failed, first));
        lg_rows_add_if(&given, row, lg_bits_get(given.words, first));
        if (call->expr->style & LG_TEST)
            lg_rows_add_if(&call->truth.yes, row, lg_bits_get(call->truth.yes.words, first));
        else if (width == 8)
            memcpy(out + row * 8, out + first * 8, 8);
        else
            memcpy(out + row * 16, out + first * 16, 16);
    }
    call->rows = failing; /* Each needs an error of its own. */
    if (lg_rows_any(&failing))
        call->expr->kernel(call);
    lg_rows_remove(&given, failing.words);
    lg_rows_add(&call->rows, given.words);
}

static void run(LgCall *call) {
    const LgView *views = call->expr->style & LG_COSTLY ? only_varying_views(call) : NULL;
    if (views)
        run_once_for_each(call, views);
    else
        call->expr->kernel(call);
}

static LgColumn run_kernel(const LgFrame *frame, const LgExpr *expr, const LgRows *rows) {
    LgCall call;
    begin_call(&call, frame, expr, rows);
    call.out = lg_column_new(call.context, expr->type, call.n_rows);
    if (lg_type_is_nested(expr->type))
        call.out.children = lg_column_nulls(call.context, expr->type, 0).children;
    if (expr->style & LG_LAZY)
        call.out.valid = keep_bits(call.context, &(LgRows){0});
    if (lg_rows_any(&call.rows))
        run(&call);
    settle_nulls(&call, rows);
    return call.out;
}

static void run_test(const LgFrame *frame, const LgExpr *expr, const LgRows *rows, LgTruth *truth) {
    LgCall call;
    begin_call(&call, frame, expr, rows);
    if (lg_rows_any(&call.rows))
        run(&call);
    if (!(expr->style & LG_LAZY)) {
        call.truth.no = call.rows;
        lg_rows_remove(&call.truth.no, call.truth.yes.words);
    }
    *truth = call.truth;
}

static LgColumn run_test_for_values(const LgFrame *frame, const LgExpr *expr, const LgRows *rows) {
    LgTruth truth;
    run_test(frame, expr, rows, &truth);
    LgColumn out = lg_column_new(frame->context, expr->type, frame->batch->n_rows);
    int64_t *values = out.values;
    for (size_t row = 0, n_rows = frame->batch->n_rows; row < n_rows; row++)
        values[row] = lg_bits_get(truth.yes.words, row);

    LgRows unknown = *rows;
    lg_rows_add(&truth.yes, truth.no.words);
    lg_rows_remove(&unknown, truth.yes.words);
    if (lg_rows_any(&unknown))
        out.valid = keep_bits(frame->context, &truth.yes);
    return out;
}

LgColumn lg_evaluate(const LgFrame *frame, const LgExpr *expr, const LgRows *rows) {
    if (expr->is_constant)
        return lg_expr_column(expr);
    if (expr->kind == LG_EXPR_FIELD)
        return *lg_batch_values(frame->context, frame->batch, expr->field);
    return expr->style & LG_TEST ? run_test_for_values(frame, expr, rows) : run_kernel(frame, expr, rows);
}

void lg_evaluate_truth(const LgFrame *frame, const LgExpr *expr, const LgRows *rows, LgTruth *truth) {
    if (expr->style & LG_TEST && !expr->is_constant) {
        run_test(frame, expr, rows, truth);
        return;
    }
    LgColumn column = lg_evaluate(frame, expr, rows);
    *truth = (LgTruth){.no = *rows};
    lg_rows_remove_nulls(&truth->no, &column, frame->batch->n_rows);
    bool is_real = lg_type_is_real(column.type);
    LG_EACH_ROW (row, truth->no)
        lg_rows_add_if(&truth->yes, row, is_real ? lg_real_at(&column, row) != 0 : lg_exact_at(&column, row) != 0);
    lg_rows_remove(&truth->no, truth->yes.words);
}

static void append_value(GString *message, const LgColumn *column, size_t row) {
    char text[LG_PRINT_MAX];
    if (!lg_column_is_valid(column, lg_entry(column, row)))
        g_string_append(message, "NULL");
    else if (column->type.id == LG_BINARY)
        g_string_append_printf(message, "%u bytes", lg_view_at(column, row).length);
    else if (column->type.id == LG_TEXT)
        g_string_append_printf(message, "'%s'",
                               lg_excerpt(lg_view_at(column, row).data, lg_view_at(column, row).length).text);
    else
        g_string_append_len(message, text, lg_print_value(column->type, lg_value_at(column, row), text));
}

void lg_call_fail(LgCall *call, size_t row, const char *format, ...) {
    g_autoptr(GString) message = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);

    const LgExpr *expr = call->expr;
    if (expr->start != expr->end)
        g_string_append_printf(message, ", in %s", lg_expr_excerpt(expr).text);
    const char *separator = ", where ";
    for (size_t i = 0; call->args && i < expr->n_args; i++) {
        const LgExpr *arg = expr->args[i];
        if (arg->is_constant && !lg_expr_has_parameter(arg))
            continue;
        bool is_named = arg->start != arg->end;
        g_string_append_printf(message, "%s%s is ", separator, is_named ? lg_expr_excerpt(arg).text : "it");
        append_value(message, &call->args[i], row);
        separator = " and ";
    }
    lg_row_error(call->context, row, "%s: %s", call->frame->label, message->str);
}

void lg_call_overflow(LgCall *call, size_t row) {
    lg_call_fail(call, row, "too large for %s", lg_type_name(call->expr->type).text);
}
