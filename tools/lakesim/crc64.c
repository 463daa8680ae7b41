#include "tools/lakesim/crc64.h"

#include <glib.h>

#define POLYNOMIAL 0x9A6C9329AC4BC9B5

/* table[n][byte] is the effect of `byte` followed by n zero bytes. */
static uint64_t table[8][256];
static uint64_t row_factors[2]; /* They carry the two halves of 16 bytes one row on. */

static uint64_t times_x(uint64_t value, int power) {
    while (power-- > 0)
        value = value >> 1 ^ (value & 1 ? POLYNOMIAL : 0);
    return value;
}

__attribute__((constructor)) static void fill_table(void) {
    for (int n = 0; n < 8; n++)
        for (int byte = 0; byte < 256; byte++)
            table[n][byte] = times_x(byte, 8 * (n + 1));
    row_factors[0] = times_x(1, 512);
    row_factors[1] = times_x(1, 512 - 64);
}

static uint64_t by_table(uint64_t state, const uint8_t *bytes, size_t length) {
    for (; length >= 8; bytes += 8, length -= 8) {
        uint64_t word;
        memcpy(&word, bytes, 8);
        word = GUINT64_FROM_LE(word) ^ state;
        state = 0;
        for (int i = 0; i < 8; i++)
            state ^= table[7 - i][word >> 8 * i & 0xFF];
    }
    while (length-- > 0)
        state = state >> 8 ^ table[0][(state ^ *bytes++) & 0xFF];
    return state;
}

#ifdef __x86_64__
#include <immintrin.h>

/* Folds whole 64-byte rows into one with the same remainder. ISA-L has this only for other polynomials before 2.31. */
__attribute__((target("pclmul"))) static uint64_t by_folding(uint64_t state, const uint8_t *bytes, size_t length) {
    const __m128i *input = (const __m128i *)bytes;
    const __m128i row_on = _mm_loadu_si128((const __m128i *)row_factors);
    __m128i row[4];
    memcpy(row, input, sizeof row);
    row[0] ^= _mm_cvtsi64_si128(state);
    for (size_t at = 4; at < length / 16; at += 4)
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            row[i] = _mm_clmulepi64_si128(row[i], row_on, 0x00) ^ _mm_clmulepi64_si128(row[i], row_on, 0x11) ^
                     _mm_loadu_si128(input + at + i);
    return by_table(0, (const uint8_t *)row, sizeof row);
}
#endif

uint64_t sim_crc64(uint64_t crc, const void *data, size_t length) {
    uint64_t state = ~crc;
    size_t folded = 0;
#ifdef __x86_64__
    if (length >= 4096 && __builtin_cpu_supports("pclmul")) {
        folded = length - length % 64;
        state = by_folding(state, data, folded);
    }
#endif
    return ~by_table(state, (const uint8_t *)data + folded, length - folded);
}
