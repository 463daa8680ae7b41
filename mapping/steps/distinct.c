/* The distinct step. */
#include "common/keys.h"
#include "mapping/steps/grouped.h"
#include "mapping/steps/kinds.h"

typedef enum { KEEP_FIRST, KEEP_LAST } Keep;

typedef struct {
    const LgYaml *by;
    Keep keep;
} Body;

static const char *const keeps[] = {"first", "last", NULL};

static const LgKey body_keys[] = {
    {"by", LG_KEY_NODE, offsetof(Body, by), "the fields that make rows duplicates; by default, all"},
    {"keep", LG_KEY_CHOICE, offsetof(Body, keep), "which of the duplicates stays", .choices = keeps},
    {NULL},
};

typedef struct {
    LgGrouped grouped;
    Body body;
} Distinct;

static void need(LgStep *step, const LgNeed *output, LgNeed *const *inputs) {
    Distinct *distinct = (Distinct *)step;
    LgGroupRequest request = {distinct->grouped.request, distinct->grouped.keys};
    *(distinct->body.keep == KEEP_LAST ? &request.last : &request.first) = output;
    distinct->grouped.grouping = lg_grouping_new(&request, inputs[0]);
}

static gboolean read_body(Distinct *distinct, const LgYaml *node, GError **error) {
    LgGrouped *grouped = &distinct->grouped;
    bool is_bare = node->kind == LG_YAML_SCALAR && !*node->text;
    if (!is_bare && !lg_keys_read(node, body_keys, "distinct", &distinct->body, error))
        return FALSE;
    const LgYaml *by = distinct->body.by;
    for (size_t i = 0; !by && i < grouped->step.schema->count; i++)
        lg_grouped_add_key(grouped, i);
    if (by && !lg_grouped_read_keys(grouped, by, error))
        return FALSE;
    return grouped->keys->len || lg_yaml_fail(by, error, "by names no field; leave it out to compare whole rows");
}

LgStep *lg_distinct_plan(const LgStepRequest *request, GError **error) {
    static const LgStepOps ops = {need, .free = lg_grouped_free, .intake = lg_grouped_intake,
                                  .reader = lg_grouped_reader, .finish = lg_grouped_finish};
    Distinct *distinct = g_new0(Distinct, 1);
    lg_grouped_init(&distinct->grouped, &ops, lg_schema_copy(request->inputs[0]), request);
    if (read_body(distinct, request->body, error))
        return &distinct->grouped.step;
    lg_grouped_free(&distinct->grouped.step);
    return NULL;
}
