/* Client assertions: JWTs signed with the key of the client's certificate. */
#include "tools/lakesim/auth.h"

#include <openssl/pem.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

static guchar *decode(const char *base64url, gsize *size) {
    g_autofree char *padded = g_strconcat(base64url, &"==="[(strlen(base64url) + 3) % 4], NULL);
    return g_base64_decode(g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/'), size);
}

static json_t *decode_json(const char *base64url) {
    gsize size;
    g_autofree guchar *text = decode(base64url, &size);
    return json_loadb((const char *)text, size, 0, NULL);
}

static bool names_certificate(const char *header_text, const X509 *certificate) {
    json_auto_t *header = decode_json(header_text);
    const char *algorithm, *thumbprint;
    if (json_unpack(header, "{ss ss}", "alg", &algorithm, "x5t", &thumbprint) != 0)
        return false;
    guchar digest[EVP_MAX_MD_SIZE];
    unsigned digest_size = 0;
    X509_digest(certificate, EVP_sha1(), digest, &digest_size);
    gsize size;
    g_autofree guchar *given = decode(thumbprint, &size);
    return g_str_equal(algorithm, "RS256") && size == digest_size && memcmp(given, digest, size) == 0;
}

static bool claims_hold(const char *claims_text, const SimRequest *request) {
    json_auto_t *claims = decode_json(claims_text);
    const char *audience, *issuer, *subject, *id;
    double expiry;
    return json_unpack(claims, "{ss ss ss ss sF}", "aud", &audience, "iss", &issuer, "sub", &subject, "jti", &id, "exp",
                       &expiry) == 0 &&
           g_str_has_suffix(audience, request->raw_path) && g_str_equal(issuer, sim_settings.client) &&
           g_str_equal(subject, issuer) && expiry * G_USEC_PER_SEC > (double)g_get_real_time();
}

bool sim_assertion_is_valid(const SimRequest *request, const char *assertion) {
    g_autoptr(BIO) file = sim_settings.client_certificate ? BIO_new_file(sim_settings.client_certificate, "re") : NULL;
    g_autoptr(X509) certificate = file ? PEM_read_bio_X509(file, NULL, NULL, "") : NULL;
    g_auto(GStrv) parts = g_strsplit(assertion, ".", 4);
    if (!certificate || g_strv_length(parts) != 3 || !names_certificate(parts[0], certificate) ||
        !claims_hold(parts[1], request))
        return false;
    gsize size;
    g_autofree guchar *signature = decode(parts[2], &size);
    g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
    return EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, X509_get0_pubkey(certificate)) == 1 &&
           EVP_DigestVerify(context, signature, size, (const guchar *)assertion, strrchr(assertion, '.') - assertion) ==
               1;
}
