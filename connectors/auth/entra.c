#include "connectors/auth/entra.h"

#include <jansson.h>

#include "connectors/store.h"

#define MAX_LIFETIME_SECONDS 86400

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static gboolean explain(const LgHttpReply *reply, const json_t *body, const char *secret, GError **error) {
    const char *description = text_of(body, "error_description");
    g_autoptr(GString) words = g_string_new_len(description, (gssize)strcspn(description, "\r\n"));
    g_string_replace(words, secret, "***", 0);
    if (lg_http_status_is_transient(reply->status))
        return lg_fail(error, LG_ERROR_UNAVAILABLE, "the sign-in service is not available (HTTP %u)", reply->status);
    if (!*text_of(body, "error"))
        return lg_fail(error, LG_ERROR_DENIED, "the sign-in gave no token (HTTP %u); check authority and tenant_id",
                       reply->status);
    return lg_fail(
        error, LG_ERROR_DENIED,
        "the sign-in was refused; check tenant_id, client_id and the secret, which may have expired (%s: %s)",
        text_of(body, "error"), words->str);
}

static gboolean read_token(const LgHttpReply *reply, const char *secret, LgToken *token, GError **error) {
    json_auto_t *body = json_loadb(reply->body->str, reply->body->len, 0, NULL);
    if (reply->status != 200 || !*text_of(body, "access_token"))
        return explain(reply, body, secret, error);
    const json_t *expiry = json_object_get(body, "expires_in");
    double seconds =
        json_is_string(expiry) ? g_ascii_strtod(json_string_value(expiry), NULL) : json_number_value(expiry);
    token->text = g_strdup(text_of(body, "access_token"));
    token->lifetime = seconds > 0 ? (GTimeSpan)MIN(seconds, MAX_LIFETIME_SECONDS) * G_TIME_SPAN_SECOND : 0;
    return TRUE;
}

gboolean lg_entra_client_secret(const LgAuthSettings *settings, LgHttp *http, GTimeSpan patience, LgToken *token,
                                GCancellable *cancel, GError **error) {
    g_autofree char *secret = lg_secret_read(&settings->secret, error);
    if (!secret)
        return FALSE;
    GString *form = g_string_new("grant_type=client_credentials");
    lg_query_add(form, "client_id", settings->client_id);
    lg_query_add(form, "client_secret", secret);
    lg_query_add(form, "scope", "https://storage.azure.com/.default");
    g_autoptr(GPtrArray) body = lg_content_new(g_string_free_to_bytes(form));

    g_autoptr(GPtrArray) headers = lg_headers_new();
    lg_headers_add(headers, "Content-Type", "application/x-www-form-urlencoded");
    g_autofree char *tenant = lg_url_encode(settings->tenant_id);
    g_autofree char *url = g_strdup_printf("%s/%s/oauth2/v2.0/token", settings->authority, tenant);
    LgHttpRequest request = {"POST", url, headers, body, .patience = patience};
    g_auto(LgHttpReply) reply = {0};
    if (!lg_http_send(http, &request, &reply, cancel, error)) {
        g_prefix_error(error, "cannot sign in: ");
        return FALSE;
    }
    return read_token(&reply, secret, token, error);
}
