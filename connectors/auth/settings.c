#include "connectors/auth/settings.h"

#include "common/keys.h"

typedef struct {
    LgAuthMethod method;
    const LgYaml *secret, *authority;
    const char *tenant_id, *client_id;
} Given;

static const char *const method_names[] = {
    [LG_AUTH_SHARED_KEY] = "shared_key", [LG_AUTH_CLIENT_SECRET] = "client_secret", NULL};

static const LgKey method_key[] = {
    {"method", LG_KEY_CHOICE, offsetof(Given, method), "shared_key or client_secret", TRUE, method_names},
    {NULL},
};

static const LgKey shared_key_keys[] = {
    {"method", LG_KEY_INCLUDE, 0, .keys = method_key},
    {"key", LG_KEY_NODE, offsetof(Given, secret), "the account's access key, {env: NAME} or {file: PATH}", TRUE},
    {NULL},
};

static const LgKey client_secret_keys[] = {
    {"method", LG_KEY_INCLUDE, 0, .keys = method_key},
    {"tenant_id", LG_KEY_TEXT, offsetof(Given, tenant_id), "the directory (tenant) ID", TRUE},
    {"client_id", LG_KEY_TEXT, offsetof(Given, client_id), "the application (client) ID", TRUE},
    {"secret", LG_KEY_NODE, offsetof(Given, secret), "the client secret's value, {env: NAME} or {file: PATH}", TRUE},
    {"authority", LG_KEY_NODE, offsetof(Given, authority), "the URL of the sign-in service"},
    {NULL},
};

static const struct {
    const LgKey *keys;
    const char *secret_key;
} methods[] = {
    [LG_AUTH_SHARED_KEY] = {shared_key_keys, "key"},
    [LG_AUTH_CLIENT_SECRET] = {client_secret_keys, "secret"},
};

static gboolean read_authority(const LgYaml *node, LgAuthSettings *settings, GError **error) {
    settings->authority =
        node ? lg_setting_url(node, "authority", error) : g_strdup("https://login.microsoftonline.com");
    if (!settings->authority)
        return FALSE;
    return !node || lg_url_is_private(settings->authority) ||
           lg_yaml_fail(node, error, "authority must start with https://, or the secret could be read on its way");
}

gboolean lg_auth_settings_read(const LgYaml *node, const char *folder, LgAuthSettings *settings, GError **error) {
    Given given = {0};
    if (!lg_keys_peek(node, method_key, "auth", &given, error))
        return FALSE;
    g_autofree char *what = g_strdup_printf("%s auth", method_names[given.method]);
    if (!lg_keys_read(node, methods[given.method].keys, what, &given, error))
        return FALSE;
    settings->method = given.method;
    settings->tenant_id = given.tenant_id;
    settings->client_id = given.client_id;
    return lg_secret_parse(given.secret, methods[given.method].secret_key, folder, &settings->secret, error) &&
           read_authority(given.authority, settings, error);
}

void lg_auth_settings_clear(LgAuthSettings *settings) {
    lg_secret_clear(&settings->secret);
    g_clear_pointer(&settings->authority, g_free);
}
