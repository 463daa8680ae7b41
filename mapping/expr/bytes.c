/* Hashes, Base64, UUIDs and random numbers. Text counts as its UTF-8 bytes. */
#include <isa-l/crc.h>

#include "common/crypto.h"
#include "mapping/expr/kernels.h"
#include "mapping/expr/texts.h"

#define UUID_BYTES 16
#define UUID_LENGTH 36

static char *print_hex(char *out, const unsigned char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        *out++ = "0123456789abcdef"[bytes[i] >> 4];
        *out++ = "0123456789abcdef"[bytes[i] & 15];
    }
    return out;
}

void lg_digest(LgCall *call) {
    const EVP_MD *algorithm = call->expr->state;
    size_t size = lg_crypto.EVP_MD_get_size(algorithm);
    char *at = lg_texts_reserve(call, call->n_rows * size * 2);
    g_autoptr(EVP_MD_CTX) hasher = lg_crypto.EVP_MD_CTX_new();
    LG_EACH_ROW (row, call->rows) {
        LgView bytes = lg_view_at(&call->args[0], row);
        unsigned char digest[EVP_MAX_MD_SIZE];
        if (lg_crypto.EVP_DigestInit_ex2(hasher, algorithm, NULL) &&
            lg_crypto.EVP_DigestUpdate(hasher, bytes.data, bytes.length) &&
            lg_crypto.EVP_DigestFinal_ex(hasher, digest, NULL)) {
            ((LgView *)call->out.values)[row] = (LgView){at, size * 2};
            at = print_hex(at, digest, size);
        } else {
            lg_call_fail(call, row, "OpenSSL could not hash it");
        }
    }
}

gboolean lg_bind_crypto(LgChecker *checker, LgExpr *call) {
    g_autoptr(GError) error = NULL;
    return lg_crypto_load(&error) || lg_check_fail(checker, call, LG_ERROR_FAILED, "%s", error->message);
}

gboolean lg_bind_digest(LgChecker *checker, LgExpr *call) {
    if (!lg_bind_crypto(checker, call))
        return FALSE;
    call->state = lg_crypto.EVP_MD_fetch(NULL, call->function->name, NULL);
    call->free_state = (GDestroyNotify)lg_crypto.EVP_MD_free;
    return call->state || lg_check_fail(checker, call, LG_ERROR_USAGE, "this system's OpenSSL does not offer %s",
                                        call->function->name);
}

void lg_crc32(LgCall *call) {
    LG_EACH_ROW (row, call->rows) {
        LgView bytes = lg_view_at(&call->args[0], row);
        ((int64_t *)call->out.values)[row] = crc32_gzip_refl(0, (const unsigned char *)bytes.data, bytes.length);
    }
}

static size_t encode_base64(char *out, LgView bytes) {
    return lg_crypto.EVP_EncodeBlock((unsigned char *)out, (const unsigned char *)bytes.data, (int)bytes.length);
}

void lg_enc_base64(LgCall *call) {
    lg_texts_map(call, lg_texts_size(call) / 3 * 4 + (call->n_rows + 1) * 4, encode_base64);
}

/* GLib's decoder skips whatever it does not know, which would turn damaged text into other bytes. */
static bool is_base64(LgView text) {
    size_t digits = 0, pads = 0;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        if (c == '=')
            pads++;
        else if (!pads && (g_ascii_isalnum(c) || c == '+' || c == '/'))
            digits++;
        else if (c != '\n' && c != '\r')
            return false;
    }
    return digits % 4 != 1 && (!pads || pads == -digits % 4);
}

static size_t decode_base64(char *out, LgView text) {
    int state = 0;
    unsigned saved = 0;
    size_t length = g_base64_decode_step(text.data, text.length, (guchar *)out, &state, &saved);
    if (state > 0) /* The padding was left off. */
        length += g_base64_decode_step("==", 4 - state, (guchar *)out + length, &state, &saved);
    return length;
}

void lg_dec_base64(LgCall *call) {
    LG_EACH_ROW (row, call->rows)
        if (!is_base64(lg_view_at(&call->args[0], row)))
            lg_call_fail(call, row, "not Base64");
    lg_rows_remove(&call->rows, call->context->failed);
    lg_texts_map(call, lg_texts_size(call), decode_base64);
}

/* `size` random bytes for each row. */
static void *draw(LgCall *call, size_t size) {
    void *bytes = lg_arena_take(&call->context->arena, call->n_rows * size);
    if (lg_crypto.RAND_bytes(bytes, (int)(call->n_rows * size)) != 1)
        lg_context_stop(call->context, LG_ERROR_DATA, "%s: the system gives no random numbers", call->frame->label);
    return bytes;
}

void lg_rand(LgCall *call) {
    const uint64_t *bits = draw(call, sizeof *bits);
    LG_EACH_ROW (row, call->rows)
        ((double *)call->out.values)[row] = lg_unit_fraction(bits[row]);
}

void lg_uuid4(LgCall *call) {
    unsigned char *all = draw(call, UUID_BYTES);
    LG_EACH_ROW (row, call->rows) {
        unsigned char *bytes = all + row * UUID_BYTES;
        bytes[6] = (bytes[6] & 0x0f) | 0x40; /* The version. */
        bytes[8] = (bytes[8] & 0x3f) | 0x80; /* The variant. */
        ((LgView *)call->out.values)[row] = (LgView){(const char *)bytes, UUID_BYTES};
    }
}

static size_t print_uuid(char *out, LgView bytes) {
    for (size_t i = 0; i < UUID_BYTES; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *out++ = '-';
        out = print_hex(out, (const unsigned char *)bytes.data + i, 1);
    }
    return UUID_LENGTH;
}

void lg_uuid_string(LgCall *call) {
    LG_EACH_ROW (row, call->rows)
        if (lg_view_at(&call->args[0], row).length != UUID_BYTES)
            lg_call_fail(call, row, "a UUID has %d bytes", UUID_BYTES);
    lg_rows_remove(&call->rows, call->context->failed);
    lg_texts_map(call, call->n_rows * UUID_LENGTH, print_uuid);
}
