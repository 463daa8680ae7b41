/* Runs a plan as passes, in an order that gives each step its inputs one after another. Rows that reach a step too
 * early, as when one source feeds both sides of a join, are held and replayed. The order depends only on the plan and
 * the sizes of its sources. */
#pragma once
#include "mapping/exec/pass.h"

/* Runs every pass, with the first members of `common`, up to `data`. Call after lg_plan_start(). */
gboolean lg_schedule_run(LgPlan *plan, LgPass common, GError **error);
