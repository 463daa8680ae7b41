/* Which targets may be given columns as the source has stored them. */
#pragma once
#include "mapping/plan/plan.h"

/* Whether the node's rows are all those of one source in the target's own format, in order, or else the run fails;
 * and nothing else looks at them on the way. */
bool lg_plan_keeps_stored(const LgPlan *plan, const LgPlanNode *target);
