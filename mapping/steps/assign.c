/* The expression step. */
#include <string.h>

#include "mapping/expr/expression.h"
#include "mapping/steps/kinds.h"

typedef struct {
    size_t field;
    LgExpression *value; /* Of the fields as the assignments above it left them. */
} Assignment;

typedef struct {
    LgStep step;
    size_t n_inputs, count;
    Assignment assignments[];
} Assign;

static void assign_need(LgStep *step, const LgNeed *output, LgNeed *const *inputs) {
    const Assign *assign = (Assign *)step;
    g_autofree LgNeed *needs = g_memdup2(output, step->schema->count * sizeof *output);
    for (size_t i = assign->count; i-- > 0;) {
        needs[assign->assignments[i].field] = LG_NEED_NOTHING;
        lg_expression_need(assign->assignments[i].value, needs);
    }
    for (size_t i = 0; i < assign->n_inputs; i++)
        inputs[0][i] |= needs[i];
}

static void assign_apply(const LgStep *step, LgContext *context, LgBatch *batch) {
    const Assign *assign = (const Assign *)step;
    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, step->schema->count);
    batch->columns = memcpy(columns, batch->columns, batch->n_columns * sizeof *columns);
    batch->n_columns = step->schema->count;
    for (size_t i = 0; i < assign->count; i++)
        columns[assign->assignments[i].field] = lg_expression_evaluate(assign->assignments[i].value, context, batch);
}

static void assign_free(LgStep *step) {
    Assign *assign = (Assign *)step;
    for (size_t i = 0; i < assign->count; i++)
        lg_expression_free(assign->assignments[i].value);
    lg_schema_free(step->schema);
    g_free(step);
}

static gboolean add_assignment(Assign *assign, const LgYaml *key, const LgYaml *node, const LgScope *scope,
                               GError **error) {
    LgSchema *schema = assign->step.schema;
    gssize replaced = lg_schema_resolve(schema, key->text, NULL);
    g_autofree char *name = replaced >= 0 ? g_strdup(schema->fields[replaced].name)
                                          : lg_step_new_name(key, key->text, schema, scope, error);
    LgExpression *value = name ? lg_expression_new(node, name, schema, scope, error) : NULL;
    if (!value)
        return FALSE;

    assign->assignments[assign->count++] = (Assignment){replaced >= 0 ? (size_t)replaced : schema->count, value};
    if (replaced >= 0)
        schema->fields[replaced].type = lg_expression_type(value);
    else
        lg_schema_add(schema, name, key->text, lg_expression_type(value));
    return TRUE;
}

LgStep *lg_expression_step_plan(const LgStepRequest *request, GError **error) {
    const LgYaml *body = request->body;
    const LgSchema *input = request->inputs[0];
    const LgScope *scope = request->scope;
    static const LgStepOps ops = {assign_need, assign_apply, assign_free};
    if (!lg_yaml_expect(body, LG_YAML_MAP, "an expression step", error))
        return NULL;
    Assign *assign = g_malloc0(sizeof *assign + body->count * sizeof(Assignment));
    assign->step = (LgStep){&ops, lg_schema_copy(input)};
    assign->n_inputs = input->count;
    for (size_t i = 0; i < body->count; i++) {
        if (!add_assignment(assign, body->keys[i], body->items[i], scope, error)) {
            assign_free(&assign->step);
            return NULL;
        }
    }
    return &assign->step;
}
