/* Who may ask. A server given neither a key nor a client is open to requests without a credential. */
#pragma once
#include "tools/lakesim/request.h"

SimFault sim_authenticate(SimRequest *request);

/* Accepts what the token endpoint issued, until it expires. */
SimFault sim_check_token(SimRequest *request, const char *token);

/* Checks the SAS in the query, and the one in the source of a rename or copy. */
SimFault sim_check_sas(SimRequest *request);

/* Whether `assertion` is the client's, signed for the token endpoint that `request` asks. */
bool sim_assertion_is_valid(const SimRequest *request, const char *assertion);

/* The signature of `text` under the account key, in base64. */
char *sim_sign(const GString *text);

bool sim_same_secret(const char *given, const char *expected);
