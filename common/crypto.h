/* OpenSSL's libcrypto, which is slow to load and which few runs need. Call lg_crypto_load() first. */
#pragma once
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/rand.h>

#include "common/library.h"

/* clang-format off */
#define LG_CRYPTO_FUNCTIONS(F) \
    F(, BIO_ctrl) F(, BIO_free) F(, BIO_new_file) F(, ERR_clear_error) F(, RAND_bytes) \
    F(, EVP_DigestFinal_ex) F(, EVP_DigestInit_ex2) F(, EVP_DigestSign) F(, EVP_DigestSignInit) F(, EVP_DigestUpdate) \
    F(, EVP_EncodeBlock) F(, EVP_sha1) F(, EVP_sha256) \
    F(, EVP_MD_CTX_free) F(, EVP_MD_CTX_new) F(, EVP_MD_fetch) F(, EVP_MD_free) F(, EVP_MD_get_size) \
    F(, EVP_PKEY_free) F(, EVP_PKEY_get_size) F(, EVP_PKEY_is_a) \
    F(, PEM_read_bio_PrivateKey) F(, PEM_read_bio_X509) F(, PKCS12_free) F(, PKCS12_parse) F(, d2i_PKCS12_bio) \
    F(, X509_check_private_key) F(, X509_digest) F(, X509_free)
/* clang-format on */

LG_LIBRARY_DECLARE(lg_crypto, LG_CRYPTO_FUNCTIONS)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, lg_crypto.EVP_MD_CTX_free)
