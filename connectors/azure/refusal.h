/* Inside the Azure connector: what the service means by a reply that is not 2xx. */
#pragma once
#include "connectors/azure/call.h"

/* Sets `error` to the cause in words, with the service's code and request id. LG_ERROR_UNAVAILABLE if another try may
 * work; LG_ERROR_NOT_FOUND only if the service's code says so. */
void lg_refusal_explain(const LgCall *call, GError **error);
