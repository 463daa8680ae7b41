/* REG_MATCH, REG_EXTRACT and REG_REPLACE. `setting` is an LgExtent, and `state` the pattern if that is constant. */
#include "mapping/expr/kernels.h"
#include "mapping/expr/matcher.h"
#include "mapping/expr/texts.h"

#define NO_SUCH_GROUP "the pattern has no group %" G_GINT64_FORMAT "; brackets make a group, and 0 is the whole match"

/* NULL if the row is rejected. */
static const LgRegex *pattern_at(LgCall *call, LgMatcher *matcher, size_t row) {
    if (call->expr->state)
        return call->expr->state;
    g_autoptr(GError) error = NULL;
    const LgRegex *pattern =
        lg_matcher_compile(matcher, lg_view_at(&call->args[1], row), call->expr->setting == LG_MATCH_WHOLE, &error);
    if (!pattern)
        lg_call_fail(call, row, "%s", error->message);
    return pattern;
}

static bool is_found(LgCall *call, size_t row, LgMatch match) {
    if (match == LG_MATCH_GAVE_UP)
        lg_call_fail(call, row, "the pattern takes too many steps (avoid a repeat inside a repeat, as in (a+)+)");
    return match == LG_MATCH_FOUND;
}

static bool has_group(LgCall *call, size_t row, const LgRegex *pattern, int64_t group) {
    if ((uint64_t)group <= lg_regex_groups(pattern))
        return true;
    lg_call_fail(call, row, NO_SUCH_GROUP, group);
    return false;
}

void lg_reg_match(LgCall *call) {
    LgMatcher *matcher = lg_matcher_get();
    LG_EACH_ROW (row, call->rows) {
        const LgRegex *pattern = pattern_at(call, matcher, row);
        LgView text = lg_view_at(&call->args[0], row);
        lg_rows_add_if(&call->truth.yes, row,
                       pattern && is_found(call, row, lg_matcher_find(matcher, pattern, text, 0, false)));
    }
    lg_rows_remove(&call->rows, call->context->failed);
}

void lg_reg_extract(LgCall *call) {
    LgMatcher *matcher = lg_matcher_get();
    LG_EACH_ROW (row, call->rows) {
        const LgRegex *pattern = pattern_at(call, matcher, row);
        int64_t group = call->expr->n_args > 2 ? lg_int_at(&call->args[2], row) : 1;
        LgView text = lg_view_at(&call->args[0], row), part = {.null = true};
        if (pattern && has_group(call, row, pattern, group) &&
            is_found(call, row, lg_matcher_find(matcher, pattern, text, 0, false)))
            part = lg_matcher_group(matcher, text, group);
        if (part.null)
            lg_rows_drop(&call->rows, row);
        else
            ((LgView *)call->out.values)[row] = part;
    }
}

/* A replacement is a run of these: some plain text, then a group unless that is negative. */
typedef struct {
    LgView plain;
    int group;
} Piece;

static Piece take_piece(LgView *rest, unsigned n_groups) {
    const char *at = rest->data;
    for (size_t i = 0; i + 1 < rest->length; i++) {
        if (at[i] == '\\' && (at[i + 1] == '$' || at[i + 1] == '\\')) {
            bool is_next = i == 0;
            *rest = lg_view_after(*rest, is_next ? 2 : i);
            return (Piece){is_next ? (LgView){at + 1, 1} : (LgView){at, i}, -1};
        }
        if ((at[i] == '$' || at[i] == '\\') && g_ascii_isdigit(at[i + 1])) {
            int group = at[i + 1] - '0';
            bool has_two = i + 2 < rest->length && g_ascii_isdigit(at[i + 2]) && group &&
                           group * 10 + at[i + 2] - '0' <= (int)n_groups;
            *rest = lg_view_after(*rest, i + 2 + has_two);
            return (Piece){{at, i}, has_two ? group * 10 + at[i + 2] - '0' : group};
        }
    }
    Piece last = {*rest, -1};
    rest->length = 0;
    return last;
}

static int highest_group(LgView replacement, const LgRegex *pattern) {
    int highest = 0;
    while (replacement.length) {
        Piece piece = take_piece(&replacement, lg_regex_groups(pattern));
        highest = MAX(highest, piece.group);
    }
    return highest;
}

static void replace_row(LgTexts *texts, LgMatcher *matcher, const LgRegex *pattern, size_t row) {
    LgCall *call = texts->call;
    LgView text = lg_view_at(&call->args[0], row), replacement = lg_view_at(&call->args[2], row);
    int64_t most = call->expr->n_args > 3 ? lg_int_at(&call->args[3], row) : 0;
    size_t copied = 0;
    bool was_empty = false;
    for (int64_t done = 0; (most < 1 || done < most) && !texts->is_too_long; done++) {
        if (!is_found(call, row, lg_matcher_find(matcher, pattern, text, copied, was_empty)))
            break;
        LgView match = lg_matcher_group(matcher, text, 0);
        lg_texts_add(texts, (LgView){text.data + copied, match.data - text.data - copied});
        for (LgView rest = replacement; rest.length;) {
            Piece piece = take_piece(&rest, lg_regex_groups(pattern));
            lg_texts_add(texts, piece.plain);
            if (piece.group >= 0)
                lg_texts_add(texts, lg_matcher_group(matcher, text, piece.group));
        }
        copied = match.data + match.length - text.data;
        was_empty = !match.length;
    }
    lg_texts_add(texts, lg_view_after(text, copied));
    lg_texts_end_row(texts, row);
}

void lg_reg_replace(LgCall *call) {
    LgMatcher *matcher = lg_matcher_get();
    LgTexts texts = {call};
    bool is_checked = call->expr->state && call->expr->args[2]->is_constant;
    LG_EACH_ROW (row, call->rows) {
        const LgRegex *pattern = pattern_at(call, matcher, row);
        if (pattern &&
            (is_checked || has_group(call, row, pattern, highest_group(lg_view_at(&call->args[2], row), pattern))))
            replace_row(&texts, matcher, pattern, row);
    }
}

gboolean lg_bind_pattern(LgChecker *checker, LgExpr *call) {
    const LgExpr *pattern = call->args[1];
    if (!pattern->is_constant || pattern->is_null)
        return TRUE;
    checker->where = pattern->start;
    call->state = lg_regex_new(pattern->value.view, call->setting == LG_MATCH_WHOLE, &checker->error);
    call->free_state = call->state ? (GDestroyNotify)lg_regex_free : NULL;
    return call->state != NULL;
}

static gboolean check_group(LgChecker *checker, const LgExpr *call, int64_t group) {
    return (uint64_t)group <= lg_regex_groups(call->state) ||
           lg_check_fail(checker, call->args[1], LG_ERROR_USAGE, NO_SUCH_GROUP, group);
}

gboolean lg_bind_reg_extract(LgChecker *checker, LgExpr *call) {
    if (call->n_args > 3) {
        if (!lg_check_constant(checker, call->args[3], "the flag"))
            return FALSE;
        call->setting = call->args[3]->value.whole ? LG_MATCH_WHOLE : LG_MATCH_ANYWHERE;
    }
    if (!lg_bind_pattern(checker, call))
        return FALSE;
    const LgExpr *group = call->n_args > 2 ? call->args[2] : NULL;
    return !call->state || (group && (!group->is_constant || group->is_null)) ||
           check_group(checker, call, group ? group->value.whole : 1);
}

gboolean lg_bind_reg_replace(LgChecker *checker, LgExpr *call) {
    const LgExpr *replacement = call->args[2];
    return lg_bind_pattern(checker, call) &&
           (!call->state || !replacement->is_constant || replacement->is_null ||
            check_group(checker, call, highest_group(replacement->value.view, call->state)));
}
