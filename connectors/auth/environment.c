#include "connectors/auth/environment.h"

typedef struct {
    const char *name;
    LgAuthMethod method;
} Source;

const char *lg_variable(const char *name) {
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static gboolean choose_variable(const Source *sources, LgAuthSettings *settings) {
    for (; sources->name; sources++) {
        if (lg_variable(sources->name)) {
            settings->method = sources->method;
            settings->secret.env = sources->name;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean choose_storage_variable(const char *account, LgAuthSettings *settings) {
    static const Source sources[] = {{"AZURE_STORAGE_KEY", LG_AUTH_SHARED_KEY},
                                     {"AZURE_STORAGE_ACCOUNT_KEY", LG_AUTH_SHARED_KEY},
                                     {"AZURE_STORAGE_ACCESS_KEY", LG_AUTH_SHARED_KEY},
                                     {"AZURE_STORAGE_SAS_TOKEN", LG_AUTH_SAS},
                                     {NULL}};
    const char *named = lg_variable("AZURE_STORAGE_ACCOUNT");
    return g_strcmp0(named ? named : lg_variable("AZURE_STORAGE_ACCOUNT_NAME"), account) == 0 &&
           choose_variable(sources, settings);
}

static char *connection_string_field(const char *name) {
    const char *text = lg_variable("AZURE_STORAGE_CONNECTION_STRING");
    g_auto(GStrv) fields = g_strsplit(text ? text : "", ";", -1);
    size_t length = strlen(name);
    for (char **field = fields; *field; field++)
        if (g_ascii_strncasecmp(g_strstrip(*field), name, length) == 0 && (*field)[length] == '=')
            return g_strdup(*field + length + 1);
    return NULL;
}

static gboolean choose_connection_string(const char *account, LgAuthSettings *settings) {
    /* The portal's string for a SAS names the account only in its endpoints. */
    g_autofree char *named = connection_string_field("AccountName");
    g_autofree char *endpoint = connection_string_field("BlobEndpoint");
    g_autofree char *start = g_strdup_printf("https://%s.", account);
    if (named ? !g_str_equal(named, account) : !endpoint || !g_str_has_prefix(endpoint, start))
        return FALSE;
    char *key = connection_string_field("AccountKey");
    settings->method = key ? LG_AUTH_SHARED_KEY : LG_AUTH_SAS;
    settings->secret.text = settings->held_text = key ? key : connection_string_field("SharedAccessSignature");
    return settings->held_text != NULL;
}

void lg_environment_choose(const char *account, LgAuthSettings *settings) {
    static const Source client_secret[] = {{"AZURE_CLIENT_SECRET", LG_AUTH_CLIENT_SECRET}, {NULL}};
    static const Source password[] = {{"AZURE_CLIENT_CERTIFICATE_PASSWORD", LG_AUTH_CLIENT_CERTIFICATE}, {NULL}};
    if (choose_variable(client_secret, settings))
        return;
    settings->file = g_strdup(lg_variable("AZURE_CLIENT_CERTIFICATE_PATH"));
    if (settings->file) {
        settings->method = LG_AUTH_CLIENT_CERTIFICATE;
        choose_variable(password, settings);
    } else if (!account ||
               (!choose_storage_variable(account, settings) && !choose_connection_string(account, settings))) {
        settings->method = lg_variable("AZURE_FEDERATED_TOKEN_FILE") ? LG_AUTH_WORKLOAD_IDENTITY : LG_AUTH_DISCOVER;
    }
}

void lg_environment_complete(LgAuthSettings *settings) {
    if (!settings->tenant_id)
        settings->tenant_id = lg_variable("AZURE_TENANT_ID");
    if (!settings->client_id)
        settings->client_id = lg_variable("AZURE_CLIENT_ID");
    if (!settings->file && settings->method == LG_AUTH_WORKLOAD_IDENTITY)
        settings->file = g_strdup(lg_variable("AZURE_FEDERATED_TOKEN_FILE"));
    if (!settings->authority && lg_variable("AZURE_AUTHORITY_HOST")) {
        const char *host = lg_variable("AZURE_AUTHORITY_HOST");
        settings->authority = g_strconcat(strstr(host, "://") ? "" : "https://", host, NULL);
    }
}
