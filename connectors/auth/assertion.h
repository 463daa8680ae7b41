/* The JWT by which an application proves that it holds a certificate's key. */
#pragma once
#include "connectors/auth/settings.h"

/* Reads the certificate afresh, and signs for the token endpoint at `url`. Fails with LG_ERROR_DENIED. */
char *lg_assertion_sign(const LgAuthSettings *settings, const char *url, GError **error);
