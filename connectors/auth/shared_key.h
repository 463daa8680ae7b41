/* Azure Storage's Shared Key signature. */
#pragma once
#include "connectors/http/http.h"

/* The text that is signed for `request`. */
char *lg_shared_key_text(const char *account, const LgHttpRequest *request);

/* The value of the Authorization header. `key` is in base64, as the portal shows it. */
char *lg_shared_key_sign(const char *account, const char *key, const LgHttpRequest *request, GError **error);
