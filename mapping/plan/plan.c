#include "mapping/plan/plan.h"

#include "common/log.h"
#include "mapping/plan/narrow.h"

static void node_free(gpointer data) {
    LgPlanNode *node = data;
    g_clear_pointer(&node->source, lg_source_free);
    g_ptr_array_unref(node->feeds);
    g_free(node);
}

static LgPlanNode *find_node(const LgPlan *plan, const LgNodeSpec *spec) {
    for (guint i = MIN(spec->index + 1, plan->nodes->len); i-- > 0;)
        if (((LgPlanNode *)plan->nodes->pdata[i])->spec == spec)
            return plan->nodes->pdata[i];
    g_assert_not_reached();
}

LgPlanNode *lg_plan_input(const LgPlan *plan, const LgPlanNode *node) {
    return node->spec->inputs->len ? find_node(plan, node->spec->inputs->pdata[0]) : NULL;
}

/* By position in the graph: whether that node is `goal` or leads to it. All do if `goal` is NULL. */
static gboolean *find_upstream(const GPtrArray *graph, const LgNodeSpec *goal) {
    gboolean *upstream = g_new0(gboolean, graph->len);
    for (guint i = graph->len; i-- > 0;) {
        const LgNodeSpec *node = graph->pdata[i];
        upstream[i] |= !goal || node == goal;
        for (guint j = 0; upstream[i] && j < node->inputs->len; j++)
            upstream[((LgNodeSpec *)node->inputs->pdata[j])->index] = TRUE;
    }
    return upstream;
}

static void add_nodes(LgPlan *plan, const LgNodeSpec *goal) {
    const GPtrArray *graph = plan->spec->graph;
    g_autofree gboolean *wanted = find_upstream(graph, goal);
    for (guint i = 0; i < graph->len; i++) {
        if (!wanted[i])
            continue;
        LgPlanNode *node = g_new0(LgPlanNode, 1);
        node->spec = graph->pdata[i];
        node->feeds = g_ptr_array_new();
        for (guint j = 0; j < node->spec->inputs->len; j++)
            g_ptr_array_add(find_node(plan, node->spec->inputs->pdata[j])->feeds, node);
        g_ptr_array_add(plan->nodes, node);
    }
}

static gboolean open_sources(LgPlan *plan, GError **error) {
    for (guint i = 0; i < plan->nodes->len; i++) {
        LgPlanNode *node = plan->nodes->pdata[i];
        const LgSourceSpec *spec = node->spec->source;
        if (spec && lg_source_spec_is_binary(spec))
            return lg_fail(error, LG_ERROR_USAGE, "%s is binary: it is copied unread, and has no rows to show",
                           spec->place.location.shown);
        if (spec && !(node->source = lg_source_open(spec, plan->spec->scope.names, plan->session, error)))
            return FALSE;
    }
    return TRUE;
}

static void bind_source(LgPlanNode *node, size_t *n_inputs) {
    node->reader = node->source->reader;
    node->idle = !node->source->request.inputs->len;
    node->schema = node->reader->schema;
    node->first_input = *n_inputs;
    *n_inputs += node->source->request.inputs->len;
}

static gboolean bind_to_input(const LgPlan *plan, LgPlanNode *node, GError **error) {
    const LgPlanNode *input = lg_plan_input(plan, node);
    node->idle = input->idle;
    node->schema = input->schema;
    if (!node->spec->kind || input->schema->count == 0)
        return TRUE;
    node->request = (LgStepRequest){node->spec->body, .n_inputs = 1, .inputs = (const LgSchema **)&input->schema,
                                    .scope = &plan->spec->scope, .session = plan->session};
    node->step = node->spec->kind->plan(&node->request, error);
    if (node->step)
        node->schema = node->step->schema;
    return node->step != NULL;
}

static gboolean bind_nodes(LgPlan *plan, GError **error) {
    size_t n_inputs = 0;
    for (guint i = 0; i < plan->nodes->len; i++) {
        LgPlanNode *node = plan->nodes->pdata[i];
        if (node->source) {
            bind_source(node, &n_inputs);
        } else if (!bind_to_input(plan, node, error)) {
            plan->blamed = node;
            return FALSE;
        }
    }
    return TRUE;
}

static void unbind_nodes(LgPlan *plan) {
    for (guint i = plan->nodes->len; i-- > 0;) {
        LgPlanNode *node = plan->nodes->pdata[i];
        if (node->step)
            node->step->ops->free(node->step);
        *node = (LgPlanNode){.spec = node->spec, .feeds = node->feeds, .source = node->source};
    }
}

/* A source whose guessed types may be the cause of `failure`, or NULL. */
static const LgPlanNode *find_wrong_guess(const LgPlan *plan, const GError *failure) {
    gboolean missed = lg_error_is(failure, LG_ERROR_WIDEN);
    gboolean lacks_field = plan->blamed && lg_error_is(failure, LG_ERROR_USAGE);
    if (!missed && !lacks_field && !lg_error_is(failure, LG_ERROR_TYPE))
        return NULL;
    g_autofree gboolean *suspect = find_upstream(plan->spec->graph, plan->blamed ? plan->blamed->spec : NULL);
    for (guint i = 0; i < plan->nodes->len; i++) {
        const LgPlanNode *node = plan->nodes->pdata[i];
        const LgReader *reader = node->source ? node->source->reader : NULL;
        if (reader && suspect[node->spec->index] && (missed || reader->guessed) &&
            (!lacks_field || reader->may_gain_fields) && !g_ptr_array_find(plan->settled, node, NULL))
            return node;
    }
    return NULL;
}

gboolean lg_plan_will_retry(const LgPlan *plan, const GError *failure) {
    return find_wrong_guess(plan, failure) != NULL;
}

/* Removes the cause of `*failure` and clears it, if that can be done. */
static gboolean mend(LgPlan *plan, GError **failure) {
    const LgPlanNode *node = find_wrong_guess(plan, *failure);
    if (!node)
        return FALSE;
    /* The failure's message may quote a row. */
    gboolean shows_values = node->spec->tracing == LG_TRACING_VERBOSE_DATA;
    lg_log(LG_LOG_INFO, "reading all of the %s for its types, since those of the sample did not hold%s%s",
           node->spec->label, shows_values ? ": " : "", shows_values ? (*failure)->message : "");
    g_clear_error(failure);
    g_ptr_array_add(plan->settled, (gpointer)node);
    return node->source->reader->ops->settle_types(node->source->reader, failure);
}

gboolean lg_plan_with(const LgSpec *spec, const LgNodeSpec *goal, LgSession *session, LgPlanUse use, void *data,
                      GError **error) {
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(node_free), settled = g_ptr_array_new();
    LgPlan plan = {spec, session, nodes, .settled = settled};
    add_nodes(&plan, goal);
    if (!open_sources(&plan, error))
        return FALSE;

    g_autoptr(GError) failure = NULL;
    do {
        plan.blamed = NULL;
        gboolean done = bind_nodes(&plan, &failure) && use(&plan, data, &failure);
        unbind_nodes(&plan);
        if (done)
            return TRUE;
    } while (mend(&plan, &failure));
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

gboolean lg_plan_open_targets(LgPlan *plan, LgPublication *publication, GError **error) {
    for (guint i = 0; i < plan->nodes->len; i++) {
        LgPlanNode *node = plan->nodes->pdata[i];
        const LgTargetSpec *spec = node->spec->target;
        if (!spec || node->idle || (node->schema->count == 0 && spec->if_exists == LG_IF_EXISTS_APPEND))
            continue;
        node->target = lg_target_open(spec, node->schema, plan->session, publication, error);
        if (!node->target) {
            plan->blamed = node;
            return FALSE;
        }
        node->writer = node->target->writer;
        node->sink = node->target->sink;
        for (guint j = 0; j < i; j++) {
            const LgTarget *other = ((LgPlanNode *)plan->nodes->pdata[j])->target;
            if (other && !lg_target_check_apart(other, node->target, error))
                return FALSE;
        }
    }
    return TRUE;
}

void lg_plan_close_targets(LgPlan *plan) {
    for (guint i = 0; i < plan->nodes->len; i++)
        g_clear_pointer(&((LgPlanNode *)plan->nodes->pdata[i])->target, lg_target_free);
}

/* Adds to `input` what the node takes of each field that it reads, given what is needed of its own. */
static void pass_needs_up(const LgPlanNode *node, const LgNeed *output, LgNeed *input) {
    if (node->step)
        node->step->ops->need(node->step, output, &input);
    for (size_t i = 0; !node->step && i < node->schema->count; i++)
        input[i] |= output[i];
}

gboolean lg_plan_start(LgPlan *plan, GError **error) {
    g_autoptr(GPtrArray) needs = g_ptr_array_new_with_free_func(g_free); /* By position in the graph. */
    g_ptr_array_set_size(needs, (gint)plan->spec->graph->len);
    for (guint i = 0; i < plan->nodes->len; i++) {
        const LgPlanNode *node = plan->nodes->pdata[i];
        LgNeed *own = needs->pdata[node->spec->index] = g_new(LgNeed, node->schema->count);
        for (size_t field = 0; field < node->schema->count; field++)
            own[field] = node->target   ? node->target->needs[field]
                         : node->writer ? node->writer->need
                                        : LG_NEED_NOTHING;
    }

    for (guint i = plan->nodes->len; i-- > 0;) {
        const LgPlanNode *node = plan->nodes->pdata[i], *input = lg_plan_input(plan, node);
        const LgNeed *own = needs->pdata[node->spec->index];
        if (input)
            pass_needs_up(node, own, needs->pdata[input->spec->index]);
        if (node->reader) {
            g_clear_pointer(&node->source->tests, g_array_unref);
            node->reader->tests = node->source->tests = lg_plan_find_tests(node);
        }
        if (node->reader && !node->reader->ops->start(node->reader, own, error)) {
            plan->blamed = node;
            return FALSE;
        }
    }
    return TRUE;
}

const char *lg_plan_origin_path(const LgPlan *plan, LgOrigin origin) {
    for (guint i = 0;; i++) {
        const LgPlanNode *node = plan->nodes->pdata[i];
        const GPtrArray *inputs = node->source->request.inputs;
        size_t input = lg_origin_input(origin) - node->first_input;
        if (input < inputs->len)
            return ((LgInput *)inputs->pdata[input])->path;
    }
}

void lg_plan_each_rename(const LgPlan *plan, const LgPlanNode *node, GHFunc visit, void *data) {
    const LgPlanNode *input = lg_plan_input(plan, node);
    for (size_t i = 0; i < node->schema->count; i++) {
        const LgField *field = &node->schema->fields[i];
        if (!g_str_equal(field->original, field->name) && (!input || lg_schema_find(input->schema, field->name) < 0))
            visit(field->original, field->name, data);
    }
}
