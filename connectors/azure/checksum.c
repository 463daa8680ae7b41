#include "connectors/azure/checksum.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Polynomials are reflected: the top bit is x^0. */
#define POLYNOMIAL 0x9A6C9329AC4BC9B5
#define MD5_BYTES 16
#define STRIDE 64

static uint64_t tables[8][256];
static uint64_t fold_factors[2];

static uint64_t times_x(uint64_t value, unsigned power) {
    while (power--)
        value = value >> 1 ^ (value & 1 ? POLYNOMIAL : 0);
    return value;
}

static void *fill_tables(void *unused) {
    for (unsigned table = 0; table < 8; table++)
        for (unsigned byte = 0; byte < 256; byte++)
            tables[table][byte] = times_x(table ? tables[table - 1][byte] : byte, 8);
    /* They carry the two halves of a lane one stride on. A reflected product gains a factor x by itself. */
    fold_factors[0] = times_x((uint64_t)1 << 63, STRIDE * 8 + 63);
    fold_factors[1] = times_x((uint64_t)1 << 63, STRIDE * 8 - 1);
    return NULL;
}

static uint64_t by_table(uint64_t state, const uint8_t *bytes, size_t length) {
    for (; length >= 8; bytes += 8, length -= 8) {
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        word = GUINT64_FROM_LE(word) ^ state;
        state = 0;
        for (unsigned i = 0; i < 8; i++)
            state ^= tables[7 - i][word >> 8 * i & 0xFF];
    }
    for (; length; bytes++, length--)
        state = tables[0][(state ^ *bytes) & 0xFF] ^ state >> 8;
    return state;
}

#ifdef __x86_64__
/* Folds whole strides, at least one, into a single stride that has the same remainder. */
__attribute__((target("pclmul"))) static uint64_t by_folding(uint64_t state, const uint8_t *bytes, size_t length) {
    const __m128i factors = _mm_loadu_si128((const __m128i *)fold_factors);
    __m128i lanes[STRIDE / sizeof(__m128i)];
    memcpy(lanes, bytes, STRIDE);
    lanes[0] = _mm_xor_si128(lanes[0], _mm_cvtsi64_si128((long long)state));
    for (size_t at = STRIDE; at < length; at += STRIDE) {
        for (size_t i = 0; i < G_N_ELEMENTS(lanes); i++) {
            __m128i carried = _mm_xor_si128(_mm_clmulepi64_si128(lanes[i], factors, 0x00),
                                            _mm_clmulepi64_si128(lanes[i], factors, 0x11));
            lanes[i] = _mm_xor_si128(carried, _mm_loadu_si128((const __m128i *)(bytes + at) + i));
        }
    }
    return by_table(0, (const uint8_t *)lanes, STRIDE);
}
#endif

uint64_t lg_crc64(uint64_t crc, const void *bytes, size_t length) {
    static GOnce once = G_ONCE_INIT;
    g_once(&once, fill_tables, NULL);
#ifdef __x86_64__
    size_t folded = length - length % STRIDE;
    if (folded && __builtin_cpu_supports("pclmul"))
        return ~by_table(by_folding(~crc, bytes, folded), (const uint8_t *)bytes + folded, length - folded);
#endif
    return ~by_table(~crc, bytes, length);
}

char *lg_checksum_crc64(const GPtrArray *content) {
    uint64_t crc = 0;
    for (unsigned i = 0; i < content->len; i++)
        crc = lg_crc64(crc, g_bytes_get_data(content->pdata[i], NULL), g_bytes_get_size(content->pdata[i]));
    crc = GUINT64_TO_LE(crc);
    return g_base64_encode((const guchar *)&crc, sizeof crc);
}

char *lg_checksum_md5(const GPtrArray *content) {
    g_autoptr(GChecksum) md5 = g_checksum_new(G_CHECKSUM_MD5);
    for (unsigned i = 0; i < content->len; i++)
        g_checksum_update(md5, g_bytes_get_data(content->pdata[i], NULL), (gssize)g_bytes_get_size(content->pdata[i]));
    guint8 digest[MD5_BYTES];
    size_t size = sizeof digest;
    g_checksum_get_digest(md5, digest, &size);
    return g_base64_encode(digest, size);
}
