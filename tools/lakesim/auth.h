/* Who may ask. A server given neither a key nor a client is open to requests without a credential. */
#pragma once
#include "tools/lakesim/request.h"

SimFault sim_authenticate(SimRequest *request);

/* Accepts what the token endpoint issued, until it expires. */
SimFault sim_check_token(SimRequest *request, const char *token);
