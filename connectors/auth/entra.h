/* Tokens for Azure Storage and OneLake from Microsoft Entra ID. */
#pragma once
#include "connectors/auth/settings.h"
#include "connectors/http/http.h"

typedef struct {
    char *text;
    GTimeSpan lifetime;
} LgToken;

/* Asks once. LG_ERROR_UNAVAILABLE means that another try may work. The caller frees the token's text. */
typedef gboolean (*LgTokenFetch)(const LgAuthSettings *settings, LgHttp *http, GTimeSpan patience, LgToken *token,
                                 GCancellable *cancel, GError **error);

gboolean lg_entra_client_secret(const LgAuthSettings *settings, LgHttp *http, GTimeSpan patience, LgToken *token,
                                GCancellable *cancel, GError **error);
