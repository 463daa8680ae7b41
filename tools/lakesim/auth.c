#include "tools/lakesim/auth.h"

#include <openssl/hmac.h>

#define CLOCK_SKEW_SECONDS (15 * 60)

static int rank(char letter) {
    return letter == '_' ? 1 : (guchar)letter;
}

/* The service compares names without their hyphens, and lets hyphens only break a tie. */
static int compare_headers(gconstpointer left_pair, gconstpointer right_pair) {
    const char *left = ((const SimPair *)left_pair)->name, *right = ((const SimPair *)right_pair)->name;
    for (const char *a = left, *b = right;; a++, b++) {
        a += strspn(a, "-");
        b += strspn(b, "-");
        if (*a != *b)
            return rank(*a) - rank(*b);
        if (!*a)
            break;
    }
    for (; *left && *left == *right; left++)
        right++;
    return (*left == '-') - (*right == '-');
}

static int compare_parameters(gconstpointer left_pair, gconstpointer right_pair) {
    const SimPair *left = left_pair, *right = right_pair;
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->value, right->value);
}

/* Adds a line for each name that begins with `prefix`. */
static void append_sorted(GString *text, const GArray *pairs, const char *prefix, GCompareFunc compare) {
    g_autoptr(GArray) sorted = sim_pairs_new();
    for (guint i = 0; i < pairs->len; i++) {
        g_autofree char *name = g_ascii_strdown(g_array_index(pairs, SimPair, i).name, -1);
        if (g_str_has_prefix(name, prefix))
            sim_pairs_add(sorted, name, g_array_index(pairs, SimPair, i).value);
    }
    g_array_sort(sorted, compare);
    for (guint i = 0; i < sorted->len; i++) {
        const SimPair *pair = &g_array_index(sorted, SimPair, i);
        if (i > 0 && g_str_equal(pair[-1].name, pair->name))
            g_string_append_c(text, ',');
        else
            g_string_append_printf(text, "\n%s:", pair->name);
        g_string_append(text, pair->value);
    }
}

static GString *string_to_sign(const SimRequest *request) {
    static const char *const standard[] = {
        "Content-Encoding",  "Content-Language", "Content-Length", "Content-MD5",         "Content-Type", "Date",
        "If-Modified-Since", "If-Match",         "If-None-Match",  "If-Unmodified-Since", "Range"};
    GString *text = g_string_new(request->method);
    for (size_t i = 0; i < G_N_ELEMENTS(standard); i++) {
        const char *value = sim_header(request, standard[i]);
        g_string_append_c(text, '\n');
        if (value && !(g_str_equal(standard[i], "Content-Length") && g_str_equal(value, "0")))
            g_string_append(text, value);
    }
    append_sorted(text, request->headers, "x-ms-", compare_headers);
    g_string_append_printf(text, "\n/%s%s", sim_settings.account, request->raw_path);
    append_sorted(text, request->query, "", compare_parameters);
    return text;
}

char *sim_sign(const GString *text) {
    guchar digest[32];
    HMAC(EVP_sha256(), g_bytes_get_data(sim_settings.key, NULL), (int)g_bytes_get_size(sim_settings.key),
         (const guchar *)text->str, text->len, digest, NULL);
    return g_base64_encode(digest, sizeof digest);
}

bool sim_same_secret(const char *given, const char *expected) {
    return strlen(given) == strlen(expected) && CRYPTO_memcmp(given, expected, strlen(expected)) == 0;
}

static SimFault check_shared_key(SimRequest *request, const char *credential) {
    if (!sim_settings.key)
        return sim_refuse(request, SIM_BAD_SIGNATURE, "This account has no key.");
    const char *date = sim_header(request, sim_header(request, "x-ms-date") ? "x-ms-date" : "Date");
    int64_t sent;
    if (!date || !sim_parse_date(date, &sent) || ABS(sim_now() / G_USEC_PER_SEC - sent) > CLOCK_SKEW_SECONDS)
        return sim_refuse(request, SIM_BAD_SIGNATURE, "Request date header is missing, malformed or too old.");

    g_autoptr(GString) text = string_to_sign(request);
    g_autofree char *signature = sim_sign(text);
    g_autofree char *expected = g_strconcat(sim_settings.account, ":", signature, NULL);
    if (sim_same_secret(credential, expected))
        return sim_header(request, "x-ms-version") ? SIM_OK : sim_refuse(request, SIM_MISSING_HEADER, "x-ms-version");
    g_autofree char *detail =
        g_strdup_printf("The MAC signature found in the HTTP request is not the same as any computed signature. "
                        "Server used following string to sign: '%s'.",
                        text->str);
    return sim_refuse(request, SIM_BAD_SIGNATURE, detail);
}

SimFault sim_authenticate(SimRequest *request) {
    const char *authorization = sim_header(request, "Authorization");
    if (!authorization && sim_parameter(request, "sig"))
        return sim_check_sas(request);
    if (!authorization)
        return sim_settings.key || sim_settings.client ? SIM_NO_CREDENTIAL : SIM_OK;
    if (g_str_has_prefix(authorization, "Bearer "))
        return sim_check_token(request, authorization + strlen("Bearer "));
    if (g_str_has_prefix(authorization, "SharedKey ") && !sim_settings.onelake)
        return check_shared_key(request, authorization + strlen("SharedKey "));
    return sim_refuse(request, SIM_BAD_TOKEN, "This kind of authorization is not supported here.");
}
