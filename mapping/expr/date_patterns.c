/* Units and formats as arguments. One that varies parts a batch into groups, so that kernels only meet fixed ones. */
#include "mapping/expr/moments.h"
#include "mapping/expr/views.h"

typedef enum { UNIT, FORMAT_TO_READ, FORMAT_TO_WRITE } Pattern;

int64_t lg_unit_length(LgDateUnit unit) {
    static const int64_t lengths[] = {
        [LG_UNIT_YEAR] = 12,
        [LG_UNIT_QUARTER] = 3,
        [LG_UNIT_MONTH] = 1,
        [LG_UNIT_DAY] = LG_MICROS_PER_DAY * LG_NANOS_PER_MICRO,
        [LG_UNIT_HOUR] = 3600 * LG_MICROS_PER_SECOND * LG_NANOS_PER_MICRO,
        [LG_UNIT_MINUTE] = 60 * LG_MICROS_PER_SECOND * LG_NANOS_PER_MICRO,
        [LG_UNIT_SECOND] = LG_MICROS_PER_SECOND * LG_NANOS_PER_MICRO,
        [LG_UNIT_MILLISECOND] = 1000000,
        [LG_UNIT_MICROSECOND] = LG_NANOS_PER_MICRO,
        [LG_UNIT_NANOSECOND] = 1,
    };
    return lengths[unit];
}

static gboolean read_pattern(LgExpr *call, Pattern pattern, LgView view, GError **error) {
    g_autofree char *text = g_strndup(view.data, view.length);
    if (pattern == UNIT)
        return (call->setting = lg_date_unit(text)) != LG_UNIT_NONE ||
               lg_fail(error, LG_ERROR_USAGE,
                       "'%s' is not a unit of time; use 'YYYY', 'Q', 'MM', 'DD', 'HH', 'MI', 'SS', 'MS', 'US' or 'NS'",
                       lg_excerpt(view.data, view.length).text);
    call->free_state = (GDestroyNotify)lg_date_format_free;
    call->state =
        lg_date_format_new(text, pattern == FORMAT_TO_READ ? LG_DATE_FORMAT_READ : LG_DATE_FORMAT_WRITE, error);
    return call->state != NULL;
}

typedef struct {
    LgKernel *kernel;
    Pattern pattern;
} Varying;

static void run_group(LgCall *call, LgView text) {
    const LgExpr *expr = call->expr;
    const Varying *varying = expr->state;
    LgExpr fixed = *expr;
    fixed.state = NULL;
    g_autoptr(GError) error = NULL;
    if (read_pattern(&fixed, varying->pattern, text, &error)) {
        call->expr = &fixed;
        varying->kernel(call);
        call->expr = expr;
        g_clear_pointer(&fixed.state, fixed.free_state);
    } else {
        LG_EACH_ROW (row, call->rows)
            lg_call_fail(call, row, "%s", error->message);
    }
}

static void run_groups(LgCall *call) {
    const LgRows all = call->rows;
    const LgView *texts = lg_call_flat(call, 1);
    LgRows left = all;
    LG_EACH_ROW (first, all) {
        if (!lg_bits_get(left.words, first))
            continue;
        call->rows = (LgRows){0};
        LG_EACH_ROW (row, left)
            lg_rows_add_if(&call->rows, row, lg_view_equal(texts[row], texts[first]));
        lg_rows_remove(&left, call->rows.words);
        run_group(call, texts[first]);
    }
    call->rows = all;
}

static gboolean bind_pattern(LgChecker *checker, LgExpr *call, Pattern pattern) {
    checker->where = call->args[1]->start;
    if (lg_pattern_is_fixed(call))
        return read_pattern(call, pattern, call->args[1]->value.view, &checker->error);
    call->state = g_memdup2(&(Varying){call->kernel, pattern}, sizeof(Varying));
    call->free_state = g_free;
    call->kernel = run_groups;
    return TRUE;
}

gboolean lg_bind_unit(LgChecker *checker, LgExpr *call) {
    return bind_pattern(checker, call, UNIT);
}

gboolean lg_bind_format(LgChecker *checker, LgExpr *call, LgDateFormatUse use) {
    return bind_pattern(checker, call, use == LG_DATE_FORMAT_READ ? FORMAT_TO_READ : FORMAT_TO_WRITE);
}
