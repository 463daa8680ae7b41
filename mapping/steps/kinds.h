/* What the table in step.c names, and what those steps share. */
#pragma once
#include "mapping/steps/step.h"

typedef LgStep *LgStepPlanner(const LgStepRequest *request, GError **error);

LgStepPlanner lg_filter_plan, lg_expression_step_plan, lg_fields_plan;
LgStepPlanner lg_aggregate_plan, lg_distinct_plan;
LgStepPlanner lg_join_plan, lg_lookup_plan;
LgStepPlanner lg_sort_plan, lg_rank_plan;
LgStepPlanner lg_route_plan, lg_union_plan, lg_sequence_plan, lg_normalize_plan, lg_flatten_plan;

/* `typed` cleaned, as the name of a new field in `schema`. Fails at `node` if it is empty or taken. */
char *lg_step_new_name(const LgYaml *node, const char *typed, const LgSchema *schema, const LgScope *scope,
                       GError **error);
