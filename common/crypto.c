#include "common/crypto.h"

LG_LIBRARY_DEFINE(lg_crypto, LG_CRYPTO_FUNCTIONS, "libcrypto.so.3", "libssl3")
