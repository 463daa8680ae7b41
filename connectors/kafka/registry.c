#include "connectors/kafka/registry.h"

#include <jansson.h>

#include "connectors/http/http.h"

#define MEDIA_TYPE "application/vnd.schemaregistry.v1+json"

enum { NO_SUBJECT = 40401, NO_SCHEMA = 40403, MOST_REFERENCES = 1000 };
enum { FIRST_PAUSE = 50 * G_TIME_SPAN_MILLISECOND, LONGEST_PAUSE = 500 * G_TIME_SPAN_MILLISECOND };

struct LgRegistry {
    const LgConnection *connection;
    GCancellable *cancel;
    LgHttp *http;
};

LgRegistry *lg_registry_new(const LgConnection *connection, GCancellable *cancel) {
    LgRegistry *registry = g_new(LgRegistry, 1);
    *registry =
        (LgRegistry){connection, cancel, lg_http_new(connection->connect_timeout, &connection->kafka.registry.route)};
    return registry;
}

void lg_registry_free(LgRegistry *registry) {
    lg_http_free(registry->http);
    g_free(registry);
}

void lg_registered_free(LgRegistered *registered) {
    g_free(registered->text);
    g_free(registered->kind);
    g_ptr_array_unref(registered->references);
    g_free(registered);
}

static gboolean add_login(const LgRegistrySettings *settings, GPtrArray *headers, GPtrArray *secrets, GError **error) {
    if (!settings->user)
        return TRUE;
    char *password = lg_secret_read(&settings->password, error);
    if (!password)
        return FALSE;
    g_autofree char *pair = g_strconcat(settings->user, ":", password, NULL);
    char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    lg_headers_add(headers, "Authorization", "Basic %s", encoded);
    g_ptr_array_add(secrets, encoded);
    g_ptr_array_add(secrets, password);
    return TRUE;
}

/* Registering a schema twice does no harm, so every request may be repeated. */
static gboolean send_patiently(LgRegistry *registry, const LgHttpRequest *request, LgHttpReply *reply, GError **error) {
    gint64 end = g_get_monotonic_time() + registry->connection->connect_timeout;
    for (GTimeSpan pause = FIRST_PAUSE;; pause = MIN(2 * pause, LONGEST_PAUSE)) {
        g_autoptr(GError) failure = NULL;
        gboolean answered = lg_http_send(registry->http, request, reply, registry->cancel, &failure);
        bool may_pass =
            answered ? lg_http_status_is_transient(reply->status) : lg_error_is(failure, LG_ERROR_UNAVAILABLE);
        if (!may_pass || g_get_monotonic_time() + pause > end) {
            if (!answered)
                g_propagate_error(error, g_steal_pointer(&failure));
            return answered;
        }
        g_usleep(pause);
    }
}

static gboolean fail_refused(unsigned status, const json_t *document, const GPtrArray *secrets, GError **error) {
    json_int_t number = json_integer_value(json_object_get(document, "error_code"));
    LgErrorCode code = number >= NO_SUBJECT && number <= NO_SCHEMA ? LG_ERROR_NOT_FOUND
                       : status == 401 || status == 403            ? LG_ERROR_DENIED
                       : lg_http_status_is_transient(status)       ? LG_ERROR_UNAVAILABLE
                                                                   : LG_ERROR_FAILED;
    g_autofree char *clean =
        lg_secrets_scrub(secrets, json_string_value(json_object_get(document, "message")) ?: "no reason given");
    g_autofree char *reason = g_utf8_substring(clean, 0, MIN(g_utf8_strlen(clean, -1), 1000));
    return lg_fail(error, code, "%s (HTTP %u)%s", reason, status,
                   code == LG_ERROR_DENIED                    ? "\n  check user and password in schema_registry"
                   : code == LG_ERROR_FAILED && status <= 404 ? "\n  check the URL in schema_registry"
                                                              : "");
}

static json_t *exchange(LgRegistry *registry, const char *path, const GPtrArray *body, GError **error) {
    const LgRegistrySettings *settings = &registry->connection->kafka.registry;
    g_autoptr(GPtrArray) headers = lg_headers_new();
    g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);
    lg_headers_add(headers, "Accept", MEDIA_TYPE ", application/json");
    if (body)
        lg_headers_add(headers, "Content-Type", MEDIA_TYPE);
    g_autofree char *url = g_strconcat(settings->url, path, NULL);
    LgHttpRequest request = {body ? "POST" : "GET", url, headers, body,
                             .patience = registry->connection->connect_timeout};
    g_auto(LgHttpReply) reply = {0};
    if (!add_login(settings, headers, secrets, error) || !send_patiently(registry, &request, &reply, error))
        return NULL;
    json_auto_t *document = json_loadb(reply.body->str, reply.body->len, JSON_ALLOW_NUL, NULL);
    if (reply.status / 100 == 2)
        return json_incref(document ?: json_null());
    fail_refused(reply.status, document, secrets, error);
    return NULL;
}

static json_t *ask(LgRegistry *registry, const char *path, const GPtrArray *body, GError **error) {
    json_t *document = exchange(registry, path, body, error);
    if (!document)
        g_prefix_error(error, "%s: the schema registry at %s: ", registry->connection->name,
                       registry->connection->kafka.registry.url);
    return document;
}

static gboolean fail_strange(const LgRegistry *registry, GError **error) {
    return lg_fail(error, LG_ERROR_FAILED, "%s: %s does not answer as a schema registry; check schema_registry",
                   registry->connection->name, registry->connection->kafka.registry.url);
}

/* A slash in a subject is part of its name, and a dot is encoded so that ".." is a name too. */
static GString *subject_path(const char *subject) {
    g_autofree char *encoded = lg_url_encode(subject);
    GString *path = g_string_new(encoded);
    g_string_replace(path, "/", "%2F", 0);
    if (!subject[strspn(subject, ".")])
        g_string_replace(path, ".", "%2E", 0);
    return g_string_prepend(path, "/subjects/");
}

static char *version_path(const char *subject, json_int_t version) {
    GString *path = subject_path(subject);
    g_string_append_printf(path, "/versions/%" JSON_INTEGER_FORMAT, version);
    return g_string_free(path, FALSE);
}

static const char *text_of(const json_t *json, const char *key) {
    return json_string_value(json_object_get(json, key));
}

static json_int_t number_of(const json_t *json, const char *key) {
    return json_integer_value(json_object_get(json, key));
}

static gboolean add_references(LgRegistry *registry, const json_t *document, GHashTable *seen, GPtrArray *texts,
                               GError **error) {
    if (!text_of(document, "schema"))
        return fail_strange(registry, error);
    const json_t *references = json_object_get(document, "references");
    for (size_t i = 0; i < json_array_size(references); i++) {
        const json_t *reference = json_array_get(references, i);
        char *path = version_path(text_of(reference, "subject") ?: "", number_of(reference, "version"));
        if (!g_hash_table_add(seen, path))
            continue;
        if (g_hash_table_size(seen) > MOST_REFERENCES)
            return lg_fail(error, LG_ERROR_DATA, "a schema refers to more than %d others", MOST_REFERENCES);
        json_auto_t *referred = ask(registry, path, NULL, error);
        if (!referred && error && lg_error_is(*error, LG_ERROR_NOT_FOUND))
            (*error)->code = LG_ERROR_FAILED; /* What was asked for is there. */
        if (!referred || !add_references(registry, referred, seen, texts, error))
            return FALSE;
        g_ptr_array_add(texts, g_strdup(text_of(referred, "schema")));
    }
    return TRUE;
}

static LgRegistered *fetch(LgRegistry *registry, const char *path, GError **error) {
    json_auto_t *document = ask(registry, path, NULL, error);
    if (!document)
        return NULL;
    g_autoptr(LgRegistered) registered = g_new(LgRegistered, 1);
    *registered =
        (LgRegistered){number_of(document, "id"), number_of(document, "version"), g_strdup(text_of(document, "schema")),
                       g_strdup(text_of(document, "schemaType") ?: "AVRO"), g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return add_references(registry, document, seen, registered->references, error) ? g_steal_pointer(&registered)
                                                                                   : NULL;
}

LgRegistered *lg_registry_by_id(LgRegistry *registry, uint32_t id, GError **error) {
    g_autofree char *path = g_strdup_printf("/schemas/ids/%u", id);
    LgRegistered *registered = fetch(registry, path, error);
    if (registered) {
        registered->id = id;
        registered->version = 0;
    }
    return registered;
}

LgRegistered *lg_registry_version(LgRegistry *registry, const char *subject, uint32_t version, GError **error) {
    g_autofree char *path = version_path(subject, version);
    return fetch(registry, path, error);
}

LgRegistered *lg_registry_latest(LgRegistry *registry, const char *subject, const LgYaml *metadata, GError **error) {
    g_autoptr(GString) path = subject_path(subject);
    g_autoptr(GString) query = g_string_new(NULL);
    for (size_t i = 0; metadata && i < metadata->count; i++) {
        lg_query_add(query, "key", metadata->keys[i]->text);
        lg_query_add(query, "value", metadata->items[i]->text);
    }
    g_string_append_printf(path, "%s%s", metadata ? "/metadata?" : "/versions/latest", query->str);
    return fetch(registry, path->str, error);
}

static json_t *ask_for_list(LgRegistry *registry, const char *path, GError **error) {
    json_auto_t *list = ask(registry, path, NULL, error);
    return list && (json_is_array(list) || fail_strange(registry, error)) ? json_incref(list) : NULL;
}

GArray *lg_registry_versions(LgRegistry *registry, const char *subject, GError **error) {
    g_autoptr(GString) path = subject_path(subject);
    json_auto_t *list = ask_for_list(registry, g_string_append(path, "/versions")->str, error);
    if (!list)
        return NULL;
    GArray *versions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (size_t i = 0; i < json_array_size(list); i++)
        g_array_append_vals(versions, &(uint32_t){json_integer_value(json_array_get(list, i))}, 1);
    return versions;
}

gboolean lg_registry_probe(LgRegistry *registry, GError **error) {
    json_auto_t *subjects = ask_for_list(registry, "/subjects", error);
    return subjects != NULL;
}

gboolean lg_registry_register(LgRegistry *registry, const char *subject, const char *text, uint32_t *id,
                              GError **error) {
    json_auto_t *request = json_pack("{ss}", "schema", text);
    char *json = json_dumps(request, JSON_COMPACT);
    g_autoptr(GPtrArray) body = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(body, g_bytes_new_take(json, strlen(json)));
    g_autoptr(GString) path = subject_path(subject);
    json_auto_t *reply = ask(registry, g_string_append(path, "/versions")->str, body, error);
    *id = number_of(reply, "id");
    return reply && (json_is_integer(json_object_get(reply, "id")) || fail_strange(registry, error));
}
