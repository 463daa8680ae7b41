/* The one way in: every request is begun, given its body, and finished. Nothing here knows the HTTP library. */
#pragma once
#include "tools/lakesim/request.h"

bool sim_is_admin(const SimRequest *request);

/* Once the headers are in. Finds the route, checks who asks and for what, and gets ready for the body. */
SimFault sim_begin(SimRequest *request);

/* Once the body is in. Runs the operation, unless there is a fault already, and leaves the whole reply. */
void sim_finish(SimRequest *request);

/* The operation's name in the counts. */
const char *sim_operation_name(const SimRequest *request);

bool sim_is_operation(const char *name);
