/* Reading the configuration. No store is opened, so no request is made. */
#include "connectors/config.h"
#include "tests/unit/connectors/scratch.h"

#define ADLS "connections: {a: {type: adls, account: acct, "
#define ONELAKE "connections: {a: {type: onelake, "
#define GUID "4A5D36DB-b7c1-4b14-a4d7-57200d02ddd0"
#define LINK "4a5d36dbb7c14b14a4d757200d02ddd0.z4a"
#define FABRIC ".fabric.microsoft.com"
#define KEY "auth: {method: shared_key, key: hunter22}"
#define CLIENT "auth: {method: client_secret, tenant_id: t, client_id: c, secret: hunter22"

static LgConfig *load(const char *text, GError **error) {
    g_assert_true(g_file_set_contents("config.yaml", text, -1, NULL));
    return lg_config_load("config.yaml", error);
}

static void assert_says(const char *input, const GError *error, const char *pattern) {
    g_assert_error(error, LG_ERROR, LG_ERROR_USAGE);
    if (!g_pattern_match_simple(pattern, error->message) || strstr(error->message, "hunter22"))
        g_test_fail_printf("%s gave: %s", input, error->message);
}

static void mistakes_are_named_and_secrets_are_not(void) {
    static const char *const cases[][2] = {
        {"freshnes: 2s", "*config.yaml:1:1: *did you mean freshness?"},
        {"jobs: {parallel: 0}", "*parallel must be at least 1"},
        {"connections: {control: {type: local, root: /}}", "*cannot be named control*"},
        {"connections: {a/b: {type: local, root: /}}", "*cannot be the name of a folder"},
        {"connections: {..: {type: local, root: /}}", "*cannot be the name of a folder"},
        {"connections: {a: {root: /}}", "*connection a needs \"type\"*"},
        {"connections: {a: {type: local}}", "*needs \"root\"*"},
        {"connections: {a: {type: local, root: /, account: x}}", "*unknown key \"account\"*"},
        {"connections: {a: {type: adls, account: a.example/, " KEY "}}", "*account must be the name alone*"},
        {"connections: {a: {type: onelake, " KEY "}}", "*OneLake has no account keys*"},
        {ONELAKE "region: a.example/}}", "*region must be the name alone*"},
        {ONELAKE "private_link: Sales}}", "*must be the workspace's GUID"},
        {ONELAKE "region: westeurope, private_link: " GUID "}}", "*keep one"},
        {ONELAKE "region: westeurope, endpoint: 'https://a.example'}}", "*keep one"},
        {ONELAKE "cloud: china}}", "*needs an endpoint"},
        {ONELAKE "root: " GUID "/Main}}", "*both by name, or both by GUID*"},
        {ONELAKE "root: Sales/" GUID "}}", "*both by name, or both by GUID*"},
        {ONELAKE "root: " GUID "/" GUID ".Lakehouse}}", "*both by name, or both by GUID*"},
        {ADLS "root: a/../b, " KEY "}}", "*root must be filesystem*"},
        {ADLS "endpoint: 'https://a.example/?sig=hunter22', " KEY "}}", "*cannot hold*a query*"},
        {ADLS "endpoint: a.example, " KEY "}}", "*must be a URL*"},
        {ADLS "auth: {method: shared_key, key: {hunter22}}}}", "*key must be a string, {env: NAME} or {file: PATH}"},
        {ADLS "auth: {method: sharedkey}}}", "*did you mean shared_key?"},
        {ADLS "endpoint: 'http://a.example', " CLIENT "}}}", "*must start with https://*"},
        {ADLS "endpoint: 'http://127.0.0.1.example', " CLIENT "}}}", "*must start with https://*"},
        {ADLS CLIENT ", authority: 'http://a.example'}}}", "*authority must start with https://*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(load(cases[i][0], &error));
        assert_says(cases[i][0], error, cases[i][1]);
    }
}

static void one_endpoint_gives_both(void) {
    g_autoptr(LgConfig) config = load(ADLS "root: /raw/in/, endpoint: 'https://a.dfs.example/', " KEY "}}", NULL);
    const LgConnection *connection = lg_config_connection(config, "a", NULL);
    g_assert_cmpstr(connection->blob_endpoint, ==, "https://a.blob.example");
    g_assert_cmpstr(connection->dfs_endpoint, ==, "https://a.dfs.example");
    g_assert_cmpstr(connection->root, ==, "raw/in");
}

/* `host` has "API" where a host names its API. */
static void assert_reaches(const LgConfig *config, const char *host, const char *root) {
    const LgConnection *connection = config->connections->pdata[0];
    const char *const endpoints[][2] = {{"dfs", connection->dfs_endpoint}, {"blob", connection->blob_endpoint}};
    for (size_t i = 0; i < G_N_ELEMENTS(endpoints); i++) {
        g_autoptr(GString) expected = g_string_append(g_string_new("https://"), host);
        g_string_replace(expected, "API", endpoints[i][0], 1);
        g_assert_cmpstr(endpoints[i][1], ==, expected->str);
    }
    g_assert_cmpstr(connection->root, ==, root);
    g_assert_cmpint(connection->type, ==, strstr(host, FABRIC) ? LG_CONNECTION_ONELAKE : LG_CONNECTION_ADLS);
}

static void keys_choose_the_host(void) {
    static const char *const cases[][3] = {
        {ADLS "cloud: usgov}}", "acct.API.core.usgovcloudapi.net", ""},
        {ONELAKE "root: Sales/Main/Files}}", "onelake.API" FABRIC, "Sales/Main.Lakehouse/Files"},
        {ONELAKE "region: westeurope, root: Sales/Dw.Warehouse}}", "westeurope-onelake.API" FABRIC,
         "Sales/Dw.Warehouse"},
        {ONELAKE "private_link: " GUID ", root: " GUID "/" GUID "}}", LINK ".API" FABRIC, GUID "/" GUID},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(LgConfig) config = load(cases[i][0], &error);
        g_assert_no_error(error);
        assert_reaches(config, cases[i][1], cases[i][2]);
    }
}

static void a_url_gives_host_root_and_sign_in_service(void) {
    static const char *const cases[][4] = {
        {"abfss://raw@acct.dfs.core.windows.net/a%20b/", "acct.API.core.windows.net", "raw/a b"},
        {"ABFS://raw@Acct.DFS.core.windows.net", "acct.API.core.windows.net", "raw"},
        {"https://acct.blob.core.windows.net/raw/a+b%2525", "acct.API.core.windows.net", "raw/a+b%25"},
        {"https://acct.dfs.core.windows.net", "acct.API.core.windows.net", ""},
        {"abfss://raw@acct.dfs.core.chinacloudapi.cn/a", "acct.API.core.chinacloudapi.cn", "raw/a", "chinacloudapi.cn"},
        {"wasbs://raw@acct.blob.core.usgovcloudapi.net/", "acct.API.core.usgovcloudapi.net", "raw",
         "microsoftonline.us"},
        {"abfss://raw@acct.z12.dfs.storage.azure.net/a", "acct.z12.API.storage.azure.net", "raw/a"},
        {"abfss://My%20Sales@onelake.dfs" FABRIC "/Main/Files", "onelake.API" FABRIC, "My Sales/Main.Lakehouse/Files"},
        {"https://westus-onelake.blob" FABRIC "/S/M.lakehouse", "westus-onelake.API" FABRIC, "S/M.lakehouse"},
        {"abfss://" GUID "@" LINK ".dfs" FABRIC "/" GUID "/Files", LINK ".API" FABRIC, GUID "/" GUID "/Files"},
        {"https://api.onelake" FABRIC "/Sales", "api.onelake" FABRIC, "Sales"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(LgConfig) config = lg_config_for_location(cases[i][0], NULL, "mnt", &error);
        g_assert_no_error(error);
        assert_reaches(config, cases[i][1], cases[i][2]);
        const LgConnection *connection = config->connections->pdata[0];
        g_assert_true(g_str_has_suffix(connection->authority, cases[i][3] ? cases[i][3] : "microsoftonline.com"));
        if (connection->type == LG_CONNECTION_ADLS)
            g_assert_cmpstr(connection->account, ==, "acct");
    }
}

static void a_url_that_is_no_lakes_is_refused(void) {
    static const char *const cases[][2] = {
        {"abfss://raw@acct.dfs.core.windows.net.example/a", "*not a host of ADLS or OneLake*"},
        {"https://onelake.dfs" FABRIC ".example/a", "*not a host of ADLS or OneLake*"},
        {"https://acct.dfs.core.windows.net@a.example/raw", "a location is*"},
        {"http://acct.dfs.core.windows.net/raw", "a location is*"},
        {"abfs://raw/a", "a location is*"},
        {"https://acct.dfs.core.windows.net/raw?sig=hunter22", "*cannot hold a query*"},
        {"https://acct.dfs.core.windows.net/raw/100%", "*write a plain % as %25"},
        {"https://acct.dfs.core.windows.net/raw/a%00b", "*not UTF-8*"},
        {"https://acct.dfs.core.windows.net/raw/%2E%2E/a", "*root must be*"},
        {"abfss://" GUID "@onelake.dfs" FABRIC "/Main.Lakehouse", "*both by name, or both by GUID*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(lg_config_for_location(cases[i][0], NULL, "mnt", &error));
        assert_says(cases[i][0], error, cases[i][1]);
    }
}

static void a_secret_file_is_read_when_used_from_beside_the_config(void) {
    g_autoptr(LgConfig) config = load(ADLS "auth: {method: shared_key, key: {file: key}}}}", NULL);
    const LgSecret *secret = &lg_config_connection(config, "a", NULL)->auth.secret;
    g_assert_null(lg_secret_read(secret, NULL));
    g_assert_true(g_file_set_contents("key", "\xEF\xBB\xBFhunter22\r\n", -1, NULL));
    g_assert_no_errno(chdir("/"));
    g_autofree char *value = lg_secret_read(secret, NULL);
    g_assert_cmpstr(value, ==, "hunter22");
}

static void only_the_usual_file_may_be_missing(void) {
    g_unsetenv("LAKEGATE_CONFIG");
    g_autofree char *empty = g_get_current_dir();
    g_setenv("XDG_CONFIG_HOME", empty, TRUE);
    g_autoptr(LgConfig) config = lg_config_load(NULL, NULL);
    g_assert_null(config->path);
    g_assert_cmpuint(config->jobs.parallel, ==, 2);
    g_assert_null(lg_config_load("/no/such/config.yaml", NULL));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_scratch_test("/mistakes-are-named-and-secrets-are-not", mistakes_are_named_and_secrets_are_not);
    add_scratch_test("/one-endpoint-gives-both", one_endpoint_gives_both);
    add_scratch_test("/keys-choose-the-host", keys_choose_the_host);
    add_scratch_test("/a-url-gives-host-root-and-sign-in-service", a_url_gives_host_root_and_sign_in_service);
    add_scratch_test("/a-url-that-is-no-lakes-is-refused", a_url_that_is_no_lakes_is_refused);
    add_scratch_test("/a-secret-file-is-read-when-used", a_secret_file_is_read_when_used_from_beside_the_config);
    add_scratch_test("/only-the-usual-file-may-be-missing", only_the_usual_file_may_be_missing);
    return g_test_run();
}
