/* Which vector instructions to use, chosen at run time. */
#pragma once

typedef enum {
    LG_VECTORS_NONE,
    LG_VECTORS_AVX2,   /* With BMI1, BMI2, LZCNT, POPCNT and PCLMUL. */
    LG_VECTORS_AVX512, /* Those, with F, BW, DQ, VL, VBMI and VBMI2. */
} LgVectors;

#define LG_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,pclmul")))
#define LG_TARGET_AVX512                                                                                               \
    __attribute__((                                                                                                    \
        target("avx2,bmi,bmi2,lzcnt,popcnt,pclmul,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")))

/* The best that the processor has, capped by LAKEGATE_VECTORS=none|avx2. Ask once, not in a loop. */
LgVectors lg_vectors(void);

/* Defines `static void name parameters`, whose body follows. It is compiled once for each kind of vectors, and a call
 * runs the best. `arguments` names the parameters, in brackets. */
#ifdef __x86_64__
#define LG_VECTORISED(name, parameters, arguments)                                                                     \
    __attribute__((always_inline)) static inline void name##_body parameters;                                          \
    LG_TARGET_AVX2 static void name##_avx2 parameters {                                                                \
        name##_body arguments;                                                                                         \
    }                                                                                                                  \
    LG_TARGET_AVX512 static void name##_avx512 parameters {                                                            \
        name##_body arguments;                                                                                         \
    }                                                                                                                  \
    static void name parameters {                                                                                      \
        static _Atomic int known = -1;                                                                                 \
        if (known < 0)                                                                                                 \
            known = lg_vectors();                                                                                      \
        if (known == LG_VECTORS_AVX512)                                                                                \
            name##_avx512 arguments;                                                                                   \
        else if (known == LG_VECTORS_AVX2)                                                                             \
            name##_avx2 arguments;                                                                                     \
        else                                                                                                           \
            name##_body arguments;                                                                                     \
    }                                                                                                                  \
    static inline void name##_body parameters
#else
#define LG_VECTORISED(name, parameters, arguments) static void name parameters
#endif
