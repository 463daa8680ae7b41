/* Sixteen bytes at a time, in GCC's generic vectors: SSE2 or NEON where there is one, and plain code elsewhere. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef signed char LgJsonBytes __attribute__((vector_size(16)));

static inline LgJsonBytes lg_json_load(const char *at) {
    LgJsonBytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* What lg_vectors() said as the program started. */
G_GNUC_INTERNAL extern bool lg_json_has_vectors;

/* A bit for each byte of a comparison's result. */
static inline uint32_t lg_json_bits(LgJsonBytes found) {
#ifdef __SSE2__
    if (G_LIKELY(lg_json_has_vectors))
        return (uint32_t)_mm_movemask_epi8((__m128i)found);
#endif
    /* Each byte keeps its own bit, and the product adds them up in the top one. */
    const uint64_t own_bits = GUINT64_TO_LE(UINT64_C(0x8040201008040201)), ones = UINT64_C(0x0101010101010101);
    uint64_t halves[2];
    memcpy(halves, &found, sizeof halves);
    return (uint32_t)((halves[0] & own_bits) * ones >> 56 | (halves[1] & own_bits) * ones >> 56 << 8);
}
