#include "mapping/steps/kinds.h"

const LgStepKind lg_step_kinds[] = {
    {"filter", "Keeps the rows where a condition is true.", TRUE, lg_filter_plan},
    {"expression", "Adds or replaces fields, top to bottom.", TRUE, lg_expression_step_plan,
     .sibling_key = "variables"},
    {"fields", "Picks, orders, renames and casts fields.", FALSE, lg_fields_plan},
    {"aggregate", "Gives one row for each group.", FALSE, lg_aggregate_plan, .expression_key = "fields",
     .groups_rows = true},
    {"distinct", "Drops duplicate rows.", FALSE, lg_distinct_plan, .groups_rows = true},
    {"sort", "Orders the rows by fields.", FALSE, lg_sort_plan},
    {"rank", "Keeps the top rows of each group, and numbers them.", FALSE, lg_rank_plan},
    {"route", "Sends each row to every group whose condition is true.", TRUE, lg_route_plan, .has_groups = true},
    {"union", "Appends the rows of other sources or steps, matching fields by name.", FALSE, lg_union_plan,
     .lists_inputs = true},
    {"sequence", "Numbers the rows, going on from the last run.", FALSE, lg_sequence_plan},
    {"normalize", "Turns repeated fields into rows.", FALSE, lg_normalize_plan},
    {"flatten", "Turns lists into rows, and structs into fields.", FALSE, lg_flatten_plan},
    {"join", "Pairs the rows with another input's, by equal keys.", FALSE, lg_join_plan, .input_key = "with"},
    {"lookup", "Adds fields from the matching row of another input.", FALSE, lg_lookup_plan, .expression_key = "where",
     .input_key = "in"},
    {NULL},
};

char *lg_step_new_name(const LgYaml *node, const char *typed, const LgSchema *schema, const LgScope *scope,
                       GError **error) {
    g_autofree char *name = lg_name_clean(typed, scope->names);
    gssize taken = lg_schema_find(schema, name);
    if (!*name)
        (void)lg_yaml_fail(node, error, "a field needs a name");
    else if (taken >= 0)
        (void)lg_yaml_fail(node, error, "\"%s\" and \"%s\" would both be named %s, case aside; rename or exclude one",
                           schema->fields[taken].original, typed, name);
    else
        return g_steal_pointer(&name);
    return NULL;
}
