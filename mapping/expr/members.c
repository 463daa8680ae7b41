/* Parts of structs, lists and maps. Each kernel finds an entry of a child column for each row. */
#include "common/suggest.h"
#include "mapping/expr/kernels.h"
#include "mapping/expr/views.h"

static LgSpan span_at(const LgCall *call, size_t row) {
    return *(const LgSpan *)lg_value_at(&call->args[0], row);
}

/* Gives a row entry `place` of its span in `child`, or NULL if there is none. */
static inline void pick(LgCall *call, size_t row, const LgColumn *child, uint64_t place) {
    LgSpan span = span_at(call, row);
    if (place >= span.count || !lg_column_is_valid(child, span.start + place))
        lg_bits_unset(call->rows.words, row);
    else if (lg_type_width(child->type) == 8)
        memcpy((char *)call->out.values + row * 8, (const char *)child->values + (span.start + place) * 8, 8);
    else
        memcpy((char *)call->out.values + row * 16, (const char *)child->values + (span.start + place) * 16, 16);
}

/* The child that `setting` names, whose own children the result shares. */
static const LgColumn *chosen_child(LgCall *call) {
    const LgColumn *child = &call->args[0].children[call->expr->setting];
    call->out.children = child->children;
    return child;
}

static void pick_member(LgCall *call) {
    const LgColumn *child = chosen_child(call);
    LG_EACH_ROW (row, call->rows)
        pick(call, row, child, 0);
}

static void pick_item(LgCall *call) {
    const LgColumn *child = chosen_child(call);
    LG_EACH_ROW (row, call->rows)
        pick(call, row, child, lg_int_at(&call->args[1], row));
}

static bool is_key(const LgColumn *keys, size_t entry, const LgColumn *wanted, size_t row) {
    if (!lg_column_is_valid(keys, entry))
        return false;
    if (lg_type_storage(keys->type) == LG_STORAGE_VIEW)
        return lg_view_equal(lg_view_at(keys, entry), lg_view_at(wanted, row));
    if (lg_type_is_real(keys->type))
        return lg_real_at(keys, entry) == lg_real_at(wanted, row);
    return lg_exact_at(keys, entry) == lg_exact_at(wanted, row);
}

static void pick_by_key(LgCall *call) {
    const LgColumn *keys = &call->args[0].children[0], *child = chosen_child(call);
    LG_EACH_ROW (row, call->rows) {
        LgSpan span = span_at(call, row);
        uint64_t after = span.count; /* Of equal keys the last stands, as Parquet says. */
        while (after && !is_key(keys, span.start + after - 1, &call->args[1], row))
            after--;
        pick(call, row, child, after - 1);
    }
}

static gboolean find_member(LgChecker *checker, LgExpr *call) {
    const LgMembers *members = call->args[0]->type.members;
    const LgExpr *name = call->args[1];
    if (!lg_check_constant(checker, name, "the name of a member"))
        return FALSE;
    g_autofree const char **known = g_new0(const char *, members->count + 1);
    g_autofree char *folded = g_utf8_casefold(name->bytes, -1);
    size_t n_alike = 0;
    for (size_t i = 0; i < members->count; i++) {
        g_autofree char *other = g_utf8_casefold(known[i] = members->items[i].name, -1);
        if (!g_str_equal(folded, other))
            continue;
        call->setting = (int64_t)i;
        if (g_str_equal(name->bytes, known[i]))
            return TRUE;
        n_alike++;
    }
    g_autofree char *hint = lg_suggest(name->bytes, known);
    /* A text source's later rows may yet bring the member. */
    return n_alike == 1 || lg_check_fail(checker, name, LG_ERROR_TYPE, "%s has no member \"%s\"%s",
                                         lg_expr_excerpt(call->args[0]).text, name->bytes, hint);
}

static gboolean check_key(LgChecker *checker, LgExpr *call) {
    LgType key = call->args[0]->type.members->items[0].type;
    call->setting = 1;
    if (lg_type_is_integer(key))
        key = (LgType){LG_INT64};
    return (!lg_type_is_number(key) || lg_check_as(checker, &call->args[1], 'n')) &&
           (!lg_type_is_nested(key) || lg_check_fail(checker, call, LG_ERROR_TYPE,
                                                     "a key that is %s cannot be looked up", lg_type_name(key).text)) &&
           lg_check_convert(checker, &call->args[1], key, LG_EXACTLY);
}

gboolean lg_bind_member(LgChecker *checker, LgExpr *call) {
    LgExpr *whole = call->args[0];
    lg_check_drop_blank(whole);
    LgTypeId id = whole->type.id;
    call->kernel = id == LG_STRUCT ? pick_member : id == LG_LIST ? pick_item : pick_by_key;
    if (id == LG_NULL)
        return TRUE; /* No row reaches the kernel. */
    if (!lg_type_is_nested(whole->type))
        return lg_check_fail(checker, whole, LG_ERROR_TYPE,
                             "%s is %s, not a struct, list or map; a field's name with . or [ goes in double quotes",
                             lg_expr_excerpt(whole).text, lg_type_name(whole->type).text);
    if (id == LG_LIST && call->args[1]->kind == LG_EXPR_LITERAL && call->args[1]->type.id == LG_TEXT)
        return lg_check_fail(checker, call->args[1], LG_ERROR_TYPE,
                             "%s is a list; pick an item first, as in %s[0], or flatten it",
                             lg_expr_excerpt(whole).text, lg_expr_excerpt(whole).text);
    if (!(id == LG_STRUCT ? lg_check_as(checker, &call->args[1], 't') && find_member(checker, call)
          : id == LG_LIST ? lg_check_as(checker, &call->args[1], 'i')
                          : check_key(checker, call)))
        return FALSE;
    call->type = whole->type.members->items[call->setting].type;
    call->type.emptiness = LG_NOT_EMPTY;
    return TRUE;
}

void lg_size(LgCall *call) {
    LG_EACH_ROW (row, call->rows)
        ((int64_t *)call->out.values)[row] = span_at(call, row).count;
}

gboolean lg_bind_size(LgChecker *checker, LgExpr *call) {
    LgExpr *whole = call->args[0];
    lg_check_drop_blank(whole);
    return whole->type.id == LG_LIST || whole->type.id == LG_MAP || whole->type.id == LG_NULL ||
           lg_check_fail(checker, whole, LG_ERROR_TYPE, "SIZE takes a list or a map, and %s is %s%s",
                         lg_expr_excerpt(whole).text, lg_type_name(whole->type).text,
                         whole->type.id == LG_TEXT ? "; use LENGTH" : "");
}
