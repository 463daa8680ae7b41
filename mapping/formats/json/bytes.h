/* Sixteen bytes at a time, in GCC's generic vectors: SSE2 or NEON where there is one, and plain code elsewhere. */
#pragma once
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

/* A bit for each byte of a comparison's result. */
static inline uint32_t lg_json_bits(LgJsonBytes found) {
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)found);
#else
    uint32_t bits = 0;
    for (unsigned i = 0; i < sizeof found; i++)
        bits |= (uint32_t)(found[i] & 1) << i;
    return bits;
#endif
}
