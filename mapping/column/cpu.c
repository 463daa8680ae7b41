#include "mapping/column/cpu.h"

#include <glib.h>

static LgVectors available(void) {
#ifdef __x86_64__
#define HAS __builtin_cpu_supports
    if (HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("popcnt") && HAS("pclmul")) {
        gboolean wide = HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") && HAS("avx512vbmi") &&
                        HAS("avx512vbmi2");
        return wide ? LG_VECTORS_AVX512 : LG_VECTORS_AVX2;
    }
#endif
    return LG_VECTORS_NONE;
}

LgVectors lg_vectors(void) {
    const char *cap = g_getenv("LAKEGATE_VECTORS");
    LgVectors best = available();
    if (g_strcmp0(cap, "none") == 0)
        return LG_VECTORS_NONE;
    return g_strcmp0(cap, "avx2") == 0 ? MIN(best, LG_VECTORS_AVX2) : best;
}
