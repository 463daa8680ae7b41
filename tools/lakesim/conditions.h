/* If-Match, If-None-Match, If-Modified-Since and If-Unmodified-Since. */
#pragma once
#include "tools/lakesim/request.h"

typedef enum {
    SIM_TO_READ,   /* An unchanged file gives 304. */
    SIM_TO_CHANGE, /* Every failure gives 412. */
    SIM_TO_CREATE, /* If-None-Match: * gives 409. */
    SIM_AS_SOURCE, /* The x-ms-source-if-* headers. */
} SimPurpose;

SimFault sim_check_conditions(SimRequest *request, const SimNode *node, SimPurpose purpose);
