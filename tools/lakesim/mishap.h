/* Injected faults, and the refusals of the `refuse` switch. Any thread may call. */
#pragma once
#include "tools/lakesim/request.h"

/* Chooses the request's mishap once its route is known, and counts it. Gives the fault to answer with, if any. */
SimFault sim_mishap_choose(SimRequest *request);

/* What `refuse` makes of a request that has signed in. */
SimFault sim_refusal(SimRequest *request);
