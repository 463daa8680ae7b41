/* Lists, maps and structs are converted member by member. A value that fails rejects the row that holds it. */
#include "mapping/column/widen.h"
#include "mapping/expr/kernels.h"

typedef struct Recipe Recipe;
struct Recipe {
    LgType type;
    gssize source;   /* Its place among the old members, or -1: it is NULL. */
    LgExpr *leaf;    /* Converts field 0. */
    Recipe *members; /* With neither, the values stay as they are. */
};

static void recipe_clear(Recipe *recipe) {
    for (size_t i = 0; recipe->members && i < recipe->type.members->count; i++)
        recipe_clear(&recipe->members[i]);
    g_clear_pointer(&recipe->leaf, lg_expr_free);
    g_free(recipe->members);
}

static void recipe_free(gpointer recipe) {
    recipe_clear(recipe);
    g_free(recipe);
}

static LgColumn entries_from(const LgColumn *column, size_t first) {
    return (LgColumn){column->type, LG_FLAT, (char *)column->values + first * lg_type_width(column->type),
                      column->valid ? column->valid + first / 64 : NULL};
}

/* Entries go through the kernels as batches of their own, whose errors are handed on to their `owners`. */
static LgColumn convert_leaves(const LgFrame *outer, const LgExpr *leaf, const LgColumn *from, size_t count,
                               const uint32_t *owners) {
    LgColumn out = lg_column_new_nullable(outer->context, leaf->type, count);
    g_auto(LgContext) inner;
    lg_context_init(&inner, outer->context->arena.pool);
    LgArena own = inner.arena;
    inner.arena = outer->context->arena; /* Lent, as text that the kernels make must outlive this call. */

    for (size_t first = 0; first < count; first += LG_BATCH_ROWS) {
        LgColumn part = entries_from(from, first);
        LgBatch batch = {MIN(count - first, LG_BATCH_ROWS), 1, &part};
        LgRows rows = lg_rows_all(batch.n_rows);
        LgColumn result = lg_evaluate(&(LgFrame){&inner, &batch, outer->label, outer->zone}, leaf, &rows);
        memcpy(entries_from(&out, first).values, result.values, batch.n_rows * lg_type_width(out.type));
        if (result.valid)
            memcpy(out.valid + first / 64, result.valid, lg_bits_words(batch.n_rows) * sizeof *out.valid);
        for (guint i = 0; i < inner.row_errors->len; i++) {
            const LgRowError *failure = &g_array_index(inner.row_errors, LgRowError, i);
            lg_row_error(outer->context, owners[first + failure->row], "%s", failure->message);
        }
        lg_context_forget_row_errors(&inner);
    }
    outer->context->arena = inner.arena;
    inner.arena = own;
    return out;
}

static LgColumn convert_members(const LgFrame *frame, const Recipe *recipe, const LgColumn *from, size_t count,
                                const uint32_t *owners) {
    LgContext *context = frame->context;
    const LgSpan *old = from->values;
    LgSpan *spans = lg_arena_new(&context->arena, LgSpan, count);
    size_t total = 0;
    for (size_t i = 0; i < count; total += old[i++].count)
        spans[i] = (LgSpan){total, old[i].count};
    uint32_t *entry_owners = lg_arena_new(&context->arena, uint32_t, total), *next = entry_owners;
    for (size_t i = 0; i < count; i++)
        for (uint32_t entry = 0; entry < spans[i].count; entry++)
            *next++ = owners ? owners[i] : i;

    LgColumn *children = lg_arena_new(&context->arena, LgColumn, recipe->type.members->count);
    for (size_t i = 0; i < recipe->type.members->count; i++) {
        const Recipe *member = &recipe->members[i];
        LgColumn child = member->source < 0 ? lg_column_nulls(context, member->type, total)
                                            : lg_column_member(context, from, count, member->source, &total);
        children[i] = member->members ? convert_members(frame, member, &child, total, entry_owners)
                      : member->leaf  ? convert_leaves(frame, member->leaf, &child, total, entry_owners)
                                      : child;
    }
    return (LgColumn){recipe->type, LG_FLAT, spans, from->valid, .children = children};
}

static void convert_nested(LgCall *call) {
    lg_call_flat(call, 0);
    call->out = convert_members(call->frame, call->expr->state, &call->args[0], call->n_rows, NULL);
}

static gboolean plan_recipe(LgChecker *checker, const LgExpr *call, LgType from, Recipe *recipe) {
    LgType to = recipe->type;
    if (from.id == LG_NULL)
        recipe->source = -1;
    if (from.id == LG_NULL || lg_type_equal(from, to))
        return TRUE;
    if (from.id != to.id || !lg_type_is_nested(to)) {
        recipe->leaf = lg_expr_new(LG_EXPR_FIELD, call->start, call->start);
        recipe->leaf->type = from;
        return lg_check_convert(checker, &recipe->leaf, to, LG_EXACTLY);
    }
    for (size_t i = 0; i < from.members->count; i++)
        if (lg_type_find_member(to, from, i) < 0)
            return lg_check_fail(checker, call, LG_ERROR_TYPE, "%s has no place for the member \"%s\"; add it",
                                 lg_type_name(to).text, from.members->items[i].name);

    recipe->members = g_new0(Recipe, to.members->count + 1);
    for (size_t i = 0; i < to.members->count; i++) {
        Recipe *member = &recipe->members[i];
        *member = (Recipe){to.members->items[i].type, lg_type_find_member(from, to, i)};
        if (member->source >= 0 && !plan_recipe(checker, call, from.members->items[member->source].type, member))
            return FALSE;
    }
    return TRUE;
}

gboolean lg_bind_nested_conversion(LgChecker *checker, LgExpr *call) {
    call->kernel = convert_nested;
    call->state = g_memdup2(&(Recipe){call->type}, sizeof(Recipe));
    call->free_state = recipe_free;
    return plan_recipe(checker, call, call->args[0]->type, call->state);
}
