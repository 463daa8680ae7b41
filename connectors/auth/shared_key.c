#include "connectors/auth/shared_key.h"

#include "connectors/store_ops.h"

#define SHA256_BYTES 32

static int rank(char c) {
    return c == ':' ? 0 : c == '_' ? 1 : (unsigned char)c;
}

/* The service's order of "name:value" lines: hyphens count only in a tie, and "_" goes before digits. */
static int compare_headers(const void *left, const void *right) {
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int tie = 0;
    for (;; a++, b++) {
        size_t a_hyphens = strspn(a, "-"), b_hyphens = strspn(b, "-");
        if (!tie)
            tie = (a_hyphens > b_hyphens) - (a_hyphens < b_hyphens);
        a += a_hyphens;
        b += b_hyphens;
        if (*a != *b)
            return rank(*a) - rank(*b);
        if (*a == ':')
            return tie;
    }
}

static int compare_parameters(const void *left, const void *right) {
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    for (; *a == *b && *a != ':'; a++)
        b++;
    return (*a == ':' ? 0 : *a) - (*b == ':' ? 0 : *b);
}

static char *signed_line(const char *name, size_t name_length, const char *value) {
    g_autofree char *lower = g_ascii_strdown(name, (gssize)name_length);
    return g_strconcat(lower, ":", value, NULL);
}

static void append_sorted(GString *text, GPtrArray *lines, GCompareFunc compare) {
    g_ptr_array_sort(lines, compare);
    for (unsigned i = 0; i < lines->len; i++)
        g_string_append_printf(text, "\n%s", (char *)lines->pdata[i]);
}

static void append_headers(GString *text, const LgHttpRequest *request) {
    static const char *const standard[] = {
        "Content-Encoding",  "Content-Language", "Content-Length", "Content-MD5",         "Content-Type", "Date",
        "If-Modified-Since", "If-Match",         "If-None-Match",  "If-Unmodified-Since", "Range",
    };
    uint64_t length = request->body ? lg_content_size(request->body) : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(standard); i++) {
        const char *value = lg_headers_get(request->headers, standard[i]);
        g_string_append_c(text, '\n');
        if (!g_str_equal(standard[i], "Content-Length"))
            g_string_append(text, value ? value : "");
        else if (length)
            g_string_append_printf(text, "%" G_GUINT64_FORMAT, length);
    }
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < request->headers->len; i++) {
        const char *header = request->headers->pdata[i];
        if (g_ascii_strncasecmp(header, "x-ms-", strlen("x-ms-")) == 0)
            g_ptr_array_add(lines, g_strchomp(signed_line(header, strcspn(header, ":"), lg_header_value(header))));
    }
    append_sorted(text, lines, compare_headers);
}

static void append_resource(GString *text, const char *account, const char *url) {
    const char *host = strstr(url, "://") + strlen("://");
    const char *path = host + strcspn(host, "/"), *query = path + strcspn(path, "?");
    g_string_append_printf(text, "\n/%s%.*s", account, (int)(query - path), path);

    g_auto(GStrv) parameters = g_strsplit(*query ? query + 1 : "", "&", -1);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (char **parameter = parameters; *parameter; parameter++) {
        size_t name_length = strcspn(*parameter, "=");
        g_autofree char *value = g_uri_unescape_string(*parameter + MIN(name_length + 1, strlen(*parameter)), NULL);
        g_ptr_array_add(lines, signed_line(*parameter, name_length, value));
    }
    append_sorted(text, lines, compare_parameters);
}

char *lg_shared_key_text(const char *account, const LgHttpRequest *request) {
    GString *text = g_string_new(request->method);
    append_headers(text, request);
    append_resource(text, account, request->url);
    return g_string_free(text, FALSE);
}

char *lg_shared_key_sign(const char *account, const char *key, const LgHttpRequest *request, GError **error) {
    size_t key_size = 0;
    g_autofree guchar *key_bytes = g_base64_decode(key, &key_size);
    if (!key_size || strlen(key) % 4 || key[strspn(key, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/=")]) {
        g_set_error(error, LG_ERROR, LG_ERROR_DENIED,
                    "the account key is wrong: it is not base64; copy the key alone, not the connection string");
        return NULL;
    }
    g_autofree char *text = lg_shared_key_text(account, request);
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, key_bytes, key_size);
    g_hmac_update(hmac, (const guchar *)text, -1);
    guint8 digest[SHA256_BYTES];
    size_t digest_size = sizeof digest;
    g_hmac_get_digest(hmac, digest, &digest_size);
    g_autofree char *signature = g_base64_encode(digest, digest_size);
    return g_strdup_printf("SharedKey %s:%s", account, signature);
}
