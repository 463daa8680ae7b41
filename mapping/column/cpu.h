/* Which vector instructions to use, chosen at run time. */
#pragma once

typedef enum {
    LG_VECTORS_NONE,
    LG_VECTORS_AVX2,   /* With BMI1, BMI2, POPCNT and PCLMUL. */
    LG_VECTORS_AVX512, /* Those, with F, BW, DQ, VL, VBMI and VBMI2. */
} LgVectors;

#define LG_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))
#define LG_TARGET_AVX512                                                                                               \
    __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")))

/* The best that the processor has, capped by LAKEGATE_VECTORS=none|avx2. Ask once, not in a loop. */
LgVectors lg_vectors(void);
