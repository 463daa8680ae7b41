/* Reading the configuration. No store is opened, so no request is made. */
#include "connectors/config.h"
#include "tests/unit/connectors/scratch.h"

#define ADLS "connections: {a: {type: adls, account: acct, "
#define KEY "auth: {method: shared_key, key: hunter22}"
#define CLIENT "auth: {method: client_secret, tenant_id: t, client_id: c, secret: hunter22"

static LgConfig *load(const char *text, GError **error) {
    g_assert_true(g_file_set_contents("config.yaml", text, -1, NULL));
    return lg_config_load("config.yaml", error);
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
        g_assert_error(error, LG_ERROR, LG_ERROR_USAGE);
        if (!g_pattern_match_simple(cases[i][1], error->message) || strstr(error->message, "hunter22"))
            g_test_fail_printf("%s gave: %s", cases[i][0], error->message);
    }
}

static void one_endpoint_gives_both(void) {
    g_autoptr(LgConfig) config = load(ADLS "root: /raw/in/, endpoint: 'https://a.dfs.example/', " KEY "}}", NULL);
    const LgConnection *connection = lg_config_connection(config, "a", NULL);
    g_assert_cmpstr(connection->blob_endpoint, ==, "https://a.blob.example");
    g_assert_cmpstr(connection->dfs_endpoint, ==, "https://a.dfs.example");
    g_assert_cmpstr(connection->root, ==, "raw/in");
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
    add_scratch_test("/a-secret-file-is-read-when-used", a_secret_file_is_read_when_used_from_beside_the_config);
    add_scratch_test("/only-the-usual-file-may-be-missing", only_the_usual_file_may_be_missing);
    return g_test_run();
}
