/* Which type can become which, and the conversions that involve neither numbers nor dates. */
#include "mapping/expr/kernels.h"
#include "mapping/expr/views.h"
#include "mapping/text/parse.h"
#include "mapping/text/print.h"
#include "mapping/text/utf8.h"

void lg_same(LgCall *call) {
    call->out.values = (void *)lg_call_flat(call, 0);
}

static void give_null(LgCall *call) {
    lg_evaluate(call->frame, call->expr->args[0], &call->rows); /* It may be ERROR or ABORT. */
}

static void print_rows(LgCall *call, const LgColumn *from) {
    LgView *out = call->out.values;
    char *at = lg_arena_take(&call->context->arena, call->n_rows * LG_PRINT_MAX);
    LgZone *zone = from->type.id == LG_TIMESTAMP && !from->type.local ? call->frame->zone : NULL;
    LG_EACH_ROW (row, call->rows) {
        out[row] = (LgView){at, zone ? lg_print_in_zone(zone, from->type, lg_int_at(from, row), at)
                                     : lg_print_value(from->type, lg_value_at(from, row), at)};
        at += out[row].length;
    }
}

static void print_values(LgCall *call) {
    print_rows(call, &call->args[0]);
}

/* A text source's cells are what was typed, whatever type was guessed for them. Other fields are printed. */
static void field_as_typed(LgCall *call) {
    const LgExpr *field = call->expr->args[0];
    const LgView *raw = call->frame->batch->columns[field->field].raw;
    if (raw) {
        LgView *out = call->out.values;
        LG_EACH_ROW (row, call->rows) {
            out[row] = raw[row];
            call->out.valid[row / 64] |= (uint64_t)!raw[row].null << row % 64;
        }
        return;
    }
    LgColumn values = lg_evaluate(call->frame, field, &call->rows);
    lg_rows_remove_nulls(&call->rows, &values, call->n_rows);
    memcpy(call->out.valid, &call->rows, sizeof call->rows);
    print_rows(call, &values);
}

static void binary_to_text(LgCall *call) {
    LG_EACH_ROW (row, call->rows) {
        LgView bytes = ((LgView *)call->out.values)[row] = lg_view_at(&call->args[0], row);
        if (lg_utf8_find_invalid(bytes.data, bytes.length))
            lg_call_fail(call, row, "not UTF-8 text");
    }
}

static void text_to_boolean(LgCall *call) {
    LG_EACH_ROW (row, call->rows) {
        LgView text = lg_view_strip(lg_view_at(&call->args[0], row));
        bool truth = false;
        if (text.length == 1 && (*text.data == '0' || *text.data == '1'))
            truth = *text.data == '1';
        else if (!lg_parse_boolean(text.data, text.length, &truth))
            lg_call_fail(call, row, "not true, false, 1 or 0");
        ((int64_t *)call->out.values)[row] = truth;
    }
}

static LgKernel *kernel_from_text(LgType to) {
    switch (to.id) {
    case LG_BINARY:
        return lg_same;
    case LG_BOOLEAN:
        return text_to_boolean;
    case LG_TIME:
        return lg_text_to_time;
    case LG_DATE:
    case LG_TIMESTAMP:
        return lg_text_to_moment;
    case LG_FLOAT:
    case LG_DOUBLE:
        return lg_text_to_real;
    default:
        return lg_type_is_exact(to) ? lg_text_to_exact : NULL;
    }
}

/* Whether every stored value of one exact type is also that value in another. */
static bool holds_as_it_is(LgType from, LgType to) {
    LgRange narrow = lg_exact_range(from), wide = lg_exact_range(to);
    return from.scale == to.scale && lg_type_storage(from) == lg_type_storage(to) && lg_range_has(wide, narrow.least) &&
           lg_range_has(wide, narrow.most);
}

static LgKernel *kernel_for(LgType from, LgType to) {
    if (from.id == LG_NULL)
        return give_null;
    if (lg_type_equal(from, to))
        return lg_same;
    if (lg_type_is_nested(from) || lg_type_is_nested(to))
        return NULL;
    if (to.id == LG_TEXT)
        return from.id == LG_BINARY ? binary_to_text : print_values;
    if (from.id == LG_TEXT)
        return kernel_from_text(to);
    if ((lg_type_is_moment(from) && lg_type_is_moment(to)) || (from.id == LG_TIME && to.id == LG_TIME))
        return lg_moment_to_moment;
    if (!lg_type_is_number(from) || !lg_type_is_number(to))
        return NULL;
    if (lg_type_is_real(to))
        return lg_number_to_real;
    if (lg_type_is_real(from))
        return lg_real_to_exact;
    return holds_as_it_is(from, to) ? lg_same : lg_exact_to_exact;
}

bool lg_reads_as_typed(const LgExpr *call) {
    return call->kernel == field_as_typed;
}

gboolean lg_bind_conversion(LgChecker *checker, LgExpr *call) {
    const LgExpr *value = call->args[0];
    if (lg_type_is_nested(call->type) && value->type.id == call->type.id)
        return lg_bind_nested_conversion(checker, call);
    call->kernel = kernel_for(value->type, call->type);
    if (call->kernel == print_values && value->kind == LG_EXPR_FIELD && call->function == &lg_conversion)
        call->kernel = field_as_typed;
    call->style = call->kernel == give_null || call->kernel == field_as_typed ? LG_LAZY : LG_STRICT;
    bool is_nested = lg_type_is_nested(value->type) || lg_type_is_nested(call->type);
    return call->kernel ||
           lg_check_fail(checker, value, LG_ERROR_TYPE, "%s cannot become %s%s", lg_type_name(value->type).text,
                         lg_type_name(call->type).text, is_nested ? "" : "; go by way of text");
}
