/* Runs a plan's passes. Each worker carries whole slices from parsing to compression, and their parts and remarks are
 * taken in slice order, so the bytes, the rejects and the first error are the same for any number of workers. */
#pragma once
#include "mapping/exec/flow.h"

/* Runs `pass` from each node that has a reader, whatever its `head`. Call after lg_plan_start(). */
gboolean lg_workers_run(LgPlan *plan, LgPass pass, GError **error);
