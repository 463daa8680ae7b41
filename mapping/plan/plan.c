#include "mapping/plan/plan.h"

#include "common/log.h"

static void step_free(gpointer step) {
    ((LgStep *)step)->ops->free(step);
}

/* The schema after `n_steps` steps. */
static const LgSchema *schema_after(const LgPlan *plan, size_t n_steps) {
    return n_steps ? ((LgStep *)plan->steps->pdata[n_steps - 1])->schema : plan->source->reader->schema;
}

static gboolean plan_steps(LgPlan *plan, size_t n_steps, GError **error) {
    /* An empty file names no fields, and has no rows for a step to be wrong about. */
    if (plan->source->reader->schema->count == 0)
        n_steps = 0;
    for (size_t i = 0; i < n_steps; i++) {
        const LgStepSpec *spec = &g_array_index(plan->spec->steps, LgStepSpec, i);
        LgStep *step = spec->kind->plan(spec->body, schema_after(plan, i), &plan->spec->scope, error);
        if (!step)
            return FALSE;
        g_ptr_array_add(plan->steps, step);
    }
    plan->schema = schema_after(plan, n_steps);
    return TRUE;
}

static gboolean attempt(LgPlan plan, size_t n_steps, LgPlanUse use, void *data, GError **error) {
    g_autoptr(GPtrArray) steps = plan.steps = g_ptr_array_new_with_free_func(step_free);
    return plan_steps(&plan, n_steps, error) && use(&plan, data, error);
}

gboolean lg_plan_with(const LgSpec *spec, size_t n_steps, LgSession *session, LgPlanUse use, void *data,
                      GError **error) {
    g_autoptr(LgSource) source = lg_source_open(&spec->source, spec->scope.names, session, error);
    if (!source)
        return FALSE;

    LgPlan plan = {spec, session, source};
    LgReader *reader = source->reader;
    g_autoptr(GError) failure = NULL;
    if (attempt(plan, n_steps, use, data, &failure))
        return TRUE;
    if (!lg_error_is(failure, LG_ERROR_WIDEN) && !(reader->guessed && lg_error_is(failure, LG_ERROR_TYPE))) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    lg_log(LG_LOG_INFO, "reading all of the source for its types, since those of the sample did not hold: %s",
           failure->message);
    return reader->ops->settle_types(reader, error) && attempt(plan, n_steps, use, data, error);
}

gboolean lg_plan_start(LgPlan *plan, LgNeed need, GError **error) {
    g_autofree LgNeed *needs = g_new(LgNeed, plan->schema->count);
    for (size_t i = 0; i < plan->schema->count; i++)
        needs[i] = need;

    for (guint i = plan->steps->len; i-- > 0;) {
        LgStep *step = plan->steps->pdata[i];
        g_autofree LgNeed *output = needs;
        needs = g_new0(LgNeed, schema_after(plan, i)->count);
        step->ops->need(step, output, needs);
    }
    return plan->source->reader->ops->start(plan->source->reader, needs, error);
}

gboolean lg_plan_next_batch(const LgPlan *plan, LgSlice *slice, LgContext *context, LgBatch *batch,
                            uint64_t *n_rows_read) {
    const LgReader *reader = plan->source->reader;
    lg_arena_reset(&context->arena);
    if (!reader->ops->next_batch(reader, slice, context, batch) || context->stop)
        return FALSE;
    *n_rows_read += batch->n_rows;
    lg_batch_drop_failed(context, batch);

    for (guint i = 0; i < plan->steps->len && batch->n_rows; i++) {
        const LgStep *step = plan->steps->pdata[i];
        step->ops->apply(step, context, batch);
        if (context->stop)
            return FALSE;
        lg_batch_drop_failed(context, batch);
    }
    return TRUE;
}

const LgReject *lg_first_reject(const LgContext *context) {
    const LgReject *first = NULL;
    for (guint i = 0; i < context->rejects->len; i++) {
        const LgReject *reject = &g_array_index(context->rejects, LgReject, i);
        if (!first || reject->origin < first->origin)
            first = reject;
    }
    return first;
}

void lg_plan_each_rename(const LgPlan *plan, GHFunc visit, void *data) {
    for (guint n_steps = 0; n_steps <= plan->steps->len; n_steps++) {
        const LgSchema *schema = schema_after(plan, n_steps);
        for (size_t i = 0; i < schema->count; i++) {
            const LgField *field = &schema->fields[i];
            gboolean is_new = n_steps == 0 || lg_schema_find(schema_after(plan, n_steps - 1), field->name) < 0;
            if (is_new && !g_str_equal(field->original, field->name))
                visit(field->original, field->name, data);
        }
    }
}
