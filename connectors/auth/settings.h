/* A connection's `auth:` section. */
#pragma once
#include "connectors/setting.h"

typedef enum { LG_AUTH_SHARED_KEY, LG_AUTH_CLIENT_SECRET } LgAuthMethod;

typedef struct {
    LgAuthMethod method;
    LgSecret secret; /* The account key, or the client secret. */
    const char *tenant_id, *client_id;
    char *authority; /* The URL of the sign-in service. */
} LgAuthSettings;

/* Borrows text from `node`. Relative paths start at `folder`. Clear `settings` whether or not this fails. */
gboolean lg_auth_settings_read(const LgYaml *node, const char *folder, LgAuthSettings *settings, GError **error);

void lg_auth_settings_clear(LgAuthSettings *settings);
