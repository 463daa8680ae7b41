/* Which rows a source need not read. */
#pragma once
#include "mapping/plan/plan.h"

/* LgFieldTest: a row that leaves `node` and fails one of these changes nothing, on any branch. */
GArray *lg_plan_find_tests(const LgPlanNode *node);
