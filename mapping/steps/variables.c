/* Variables are worked out in the order in which they need each other, a column at a time: the previous row's value is
 * a column moved down by one. Only those that need themselves, directly or in a ring, go row by row. */
#include "mapping/steps/variables.h"

#include "mapping/expr/eval.h"
#include "mapping/expr/texts.h"
#include "mapping/steps/variable_types.h"
#include "mapping/text/parse.h"

typedef struct {
    size_t field;
    const char *name;
    LgType type;
    const LgExpression *value;
    GArray *uses;     /* size_t: the fields that it names, each once. */
    GByteArray *last; /* Held: its value as the last batch ended. */
    size_t group;     /* From 1. Those that need each other share one, and lower ones go first. */
} Variable;

struct LgVariables {
    GPtrArray *values;
    size_t first, count; /* Their fields. */
    Variable *items;
    Variable **order; /* By group, and within one as written. */
};

/* NULL for a field of the input. */
static Variable *used(const LgVariables *variables, const Variable *user, size_t use) {
    size_t field = g_array_index(user->uses, size_t, use);
    return field >= variables->first ? &variables->items[field - variables->first] : NULL;
}

/* Tarjan's search for rings. */
typedef struct {
    LgVariables *variables;
    size_t *visits; /* By variable: when it was reached, from 1. */
    size_t n_visits, n_groups;
    GPtrArray *open;
} Search;

/* Gives the earliest visit to a variable without a group that can be reached from this one. */
static size_t visit(Search *search, Variable *variable) {
    size_t *when = &search->visits[variable - search->variables->items];
    if (*when)
        return variable->group ? SIZE_MAX : *when;
    size_t earliest = *when = ++search->n_visits;
    g_ptr_array_add(search->open, variable);
    for (guint i = 0; i < variable->uses->len; i++) {
        Variable *other = used(search->variables, variable, i);
        size_t reached = other ? visit(search, other) : SIZE_MAX;
        earliest = MIN(earliest, reached);
    }
    if (earliest < *when)
        return earliest;
    search->n_groups++;
    while (!variable->group)
        ((Variable *)g_ptr_array_steal_index(search->open, search->open->len - 1))->group = search->n_groups;
    return SIZE_MAX;
}

static void put_in_order(LgVariables *variables) {
    g_autofree size_t *visits = g_new0(size_t, variables->count);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    Search search = {variables, visits, .open = open};
    for (size_t i = 0; i < variables->count; i++)
        visit(&search, &variables->items[i]);
    Variable **next = variables->order = g_new(Variable *, variables->count);
    for (size_t group = 1; group <= search.n_groups; group++)
        for (size_t i = 0; i < variables->count; i++)
            if (variables->items[i].group == group)
                *next++ = &variables->items[i];
}

static GArray *find_uses(const LgExpression *value, size_t n_fields) {
    g_autofree LgNeed *needs = g_new0(LgNeed, n_fields);
    lg_expression_need(value, needs);
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t field = 0; field < n_fields; field++)
        if (needs[field])
            g_array_append_val(uses, field);
    return uses;
}

static GByteArray *hold_start(LgType type, const LgScope *scope) {
    LgScalar start = {.wide = 0};
    int64_t first_day = lg_civil_to_days((LgCivil){1, 1, 1});
    if (lg_type_storage(type) == LG_STORAGE_VIEW)
        start.view = lg_view_empty;
    else if (type.id == LG_DATE)
        start.whole = first_day;
    else if (type.id == LG_TIMESTAMP && type.nanos)
        start.whole = -INT64_MAX;
    else if (type.id == LG_TIMESTAMP)
        lg_zone_instant(type.local ? NULL : scope->zone, first_day * LG_MICROS_PER_DAY, &start.whole);
    GByteArray *held = lg_carry_add(scope->carry, 0);
    lg_held_set(held, &(LgColumn){type, LG_CONSTANT, &start, &(uint64_t){type.id != LG_NULL}}, 0);
    return held;
}

LgVariables *lg_variables_new(const LgYaml *body, LgSchema *schema, const LgScope *scope, GError **error) {
    size_t first = schema->count;
    GPtrArray *values = lg_variables_compile(body, schema, scope, error);
    if (!values)
        return NULL;
    LgVariables *variables = g_new(LgVariables, 1);
    *variables = (LgVariables){values, first, values->len, g_new(Variable, values->len)};
    for (size_t i = 0; i < values->len; i++) {
        LgType type = schema->fields[first + i].type;
        variables->items[i] = (Variable){first + i,
                                         body->keys[i]->text,
                                         type,
                                         values->pdata[i],
                                         find_uses(values->pdata[i], schema->count),
                                         hold_start(type, scope)};
    }
    put_in_order(variables);
    return variables;
}

void lg_variables_free(LgVariables *variables) {
    for (size_t i = 0; i < variables->count; i++)
        g_array_unref(variables->items[i].uses);
    g_ptr_array_unref(variables->values);
    g_free(variables->items);
    g_free(variables->order);
    g_free(variables);
}

void lg_variables_need(const LgVariables *variables, LgNeed *needs) {
    for (size_t i = 0; i < variables->count; i++)
        lg_expression_need(variables->items[i].value, needs);
}

/* A variable of a ring, as the rows go by. */
typedef struct {
    LgColumn latest; /* One row. */
    LgGrowing text;
    size_t n_copied; /* Bytes of text. */
} Running;

typedef struct {
    const LgVariables *variables;
    LgContext *context;
    LgBatch *batch;
    LgColumn *previous; /* By variable: a row that holds its value before this batch, until it has been moved down. */
    bool *is_moved;
    LgColumn *seen;   /* By field: what the variable in hand sees, for the fields that it names. */
    Running *running; /* By variable. */
} Pass;

static bool has_failed(const LgContext *context) {
    return context->row_errors->len || context->stop;
}

static void copy_row(LgContext *context, LgColumn *to, size_t row, const LgColumn *one) {
    size_t width = lg_type_width(to->type);
    if (lg_column_is_valid(one, 0))
        memcpy((char *)to->values + row * width, one->values, width);
    else
        lg_column_set_null(context, to, row);
}

static const LgColumn *moved_down(const Pass *pass, const Variable *variable) {
    size_t index = variable->field - pass->variables->first, n_rows = pass->batch->n_rows;
    LgColumn *previous = &pass->previous[index];
    if (pass->is_moved[index])
        return previous;
    const LgColumn *current = lg_batch_values(pass->context, pass->batch, variable->field);
    LgColumn moved = lg_column_new_nullable(pass->context, variable->type, n_rows);
    size_t width = lg_type_width(variable->type);
    memcpy((char *)moved.values + width, current->values, (n_rows - 1) * width);
    for (size_t word = 0; current->valid && word < lg_bits_words(n_rows); word++)
        moved.valid[word] = current->valid[word] << 1 | (word ? current->valid[word - 1] >> 63 : 1);
    copy_row(pass->context, &moved, 0, previous);
    pass->is_moved[index] = true;
    *previous = moved;
    return previous;
}

/* The whole column that `user` reads for one of its uses, which is outside its own group. */
static const LgColumn *column_seen(const Pass *pass, const Variable *user, size_t use) {
    const Variable *other = used(pass->variables, user, use);
    return other && other->field >= user->field ? moved_down(pass, other)
                                                : &pass->batch->columns[g_array_index(user->uses, size_t, use)];
}

static void run_by_column(const Pass *pass, const Variable *variable) {
    LgBatch *batch = pass->batch;
    for (guint i = 0; i < variable->uses->len; i++)
        pass->seen[g_array_index(variable->uses, size_t, i)] = *column_seen(pass, variable, i);
    LgBatch view = {batch->n_rows, batch->n_columns, pass->seen, batch->origins};
    LgColumn *column = &batch->columns[variable->field];
    *column = lg_expression_evaluate(variable->value, pass->context, &view);
    if (!has_failed(pass->context))
        lg_held_set(variable->last, column, lg_entry(column, batch->n_rows - 1));
}

static Running *running_of(const Pass *pass, const Variable *variable) {
    return &pass->running[variable - pass->variables->items];
}

/* Whether some text outlives its row's scratch memory, as part of the variable's own or as the value of one it names.
 */
static bool is_lasting(const Pass *pass, const Variable *variable, LgView text) {
    for (guint i = 0; i < variable->uses->len; i++) {
        const LgColumn *seen = &pass->seen[g_array_index(variable->uses, size_t, i)];
        if (lg_type_storage(seen->type) == LG_STORAGE_VIEW && used(pass->variables, variable, i) &&
            lg_view_or_empty(seen, 0).data == text.data && lg_view_or_empty(seen, 0).length >= text.length)
            return true;
    }
    return lg_growing_holds(&running_of(pass, variable)->text, text);
}

/* Frees the scratch memory since `mark`, and gives a copy of some text that may lie in it. */
static LgView rescue(const Pass *pass, const Variable *variable, LgView text, LgArenaMark mark) {
    Running *running = running_of(pass, variable);
    g_autofree char *copy = g_memdup2(text.data, text.length);
    lg_arena_rewind(&pass->context->arena, mark);
    running->n_copied += text.length;
    if (running->n_copied > LG_MOST_BYTES_A_BATCH)
        lg_context_stop(
            pass->context, LG_ERROR_DATA,
            "variable \"%s\" makes more than %d MiB of text for %zu rows; only add to it, as in list || x, and change it in a later step",
            variable->name, LG_MOST_BYTES_A_BATCH >> 20, pass->batch->n_rows);
    return text.length ? lg_growing_set(&running->text, &pass->context->arena, (LgView){copy, text.length})
                       : lg_view_empty;
}

static bool run_on_row(const Pass *pass, const Variable *variable, uint32_t row) {
    LgContext *context = pass->context;
    Running *running = running_of(pass, variable);
    LgArenaMark mark = lg_arena_mark(&context->arena);
    for (guint i = 0; i < variable->uses->len; i++) {
        const Variable *other = used(pass->variables, variable, i);
        pass->seen[g_array_index(variable->uses, size_t, i)] =
            other && other->group == variable->group ? running_of(pass, other)->latest
                                                     : lg_column_take(context, column_seen(pass, variable, i), &row, 1);
    }
    LgBatch view = {1, pass->batch->n_columns, pass->seen, pass->batch->origins + row};
    LgColumn value = lg_expression_evaluate_row(variable->value, context, &view, &running->text);
    if (context->row_errors->len)
        g_array_index(context->row_errors, LgRowError, 0).row = row;
    if (has_failed(context))
        return false;

    static uint64_t no_value;
    LgColumn *column = &pass->batch->columns[variable->field];
    bool is_valid = lg_column_is_valid(&value, 0);
    copy_row(context, column, row, &value);
    void *entry = (char *)column->values + row * lg_type_width(column->type);
    if (is_valid && lg_type_storage(column->type) == LG_STORAGE_VIEW && !is_lasting(pass, variable, *(LgView *)entry))
        *(LgView *)entry = rescue(pass, variable, *(LgView *)entry, mark);
    else
        lg_arena_rewind(&context->arena, mark);
    running->latest = (LgColumn){column->type, LG_FLAT, entry, is_valid ? NULL : &no_value};
    return !context->stop;
}

/* Takes now all that must outlive the first row's scratch memory. */
static void start_running(const Pass *pass, const Variable *variable) {
    pass->batch->columns[variable->field] = lg_column_new_nullable(pass->context, variable->type, pass->batch->n_rows);
    *running_of(pass, variable) = (Running){pass->previous[variable - pass->variables->items]};
    for (guint use = 0; use < variable->uses->len; use++) {
        const Variable *other = used(pass->variables, variable, use);
        if (other && other->group != variable->group)
            column_seen(pass, variable, use);
    }
}

static void run_by_row(const Pass *pass, Variable *const *ring, size_t count) {
    for (size_t i = 0; i < count; i++)
        start_running(pass, ring[i]);
    for (uint32_t row = 0; row < pass->batch->n_rows; row++)
        for (size_t i = 0; i < count; i++)
            if (!run_on_row(pass, ring[i], row))
                return;
    for (size_t i = 0; i < count; i++)
        lg_held_set(ring[i]->last, &running_of(pass, ring[i])->latest, 0);
}

static bool names_itself(const LgVariables *variables, const Variable *variable) {
    for (guint i = 0; i < variable->uses->len; i++)
        if (used(variables, variable, i) == variable)
            return true;
    return false;
}

bool lg_variables_evaluate(const LgVariables *variables, LgContext *context, LgBatch *batch) {
    size_t count = variables->count;
    Pass pass = {variables,
                 context,
                 batch,
                 lg_arena_new(&context->arena, LgColumn, count),
                 lg_arena_new(&context->arena, bool, count),
                 lg_arena_new(&context->arena, LgColumn, batch->n_columns),
                 lg_arena_new(&context->arena, Running, count)};
    for (size_t i = 0; i < count; i++) {
        pass.previous[i] = lg_held_get(variables->items[i].last, context, variables->items[i].type);
        pass.is_moved[i] = false;
        lg_expression_read_fields(variables->items[i].value, context, batch, variables->first);
    }
    for (size_t start = 0, end = 0; start < count && !has_failed(context); start = end) {
        Variable *const *group = variables->order + start;
        while (end < count && variables->order[end]->group == group[0]->group)
            end++;
        if (end - start > 1 || names_itself(variables, group[0]))
            run_by_row(&pass, group, end - start);
        else
            run_by_column(&pass, group[0]);
    }
    return !has_failed(context);
}
