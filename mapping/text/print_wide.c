/* The choice of print_real.c for eight doubles at once. Each is scaled by a power of ten as the sum of two doubles,
 * which is right to about 2^-47 of the last digit. One that comes near a tie is left to the exact printer. */
#include "mapping/text/print_wide.h"

#ifdef __x86_64__
#include <float.h>
#include <immintrin.h>

#include "mapping/column/cpu.h"
#include "mapping/text/print_digits.h"

#define STEP LG_TARGET_AVX512 G_ALWAYS_INLINE static inline

typedef __m512d Reals;
typedef __m512i Wholes;

enum { LANES = 8, SLOT = 32, N_POWERS = 16, LEAST_POWER = -7 * N_POWERS };

#define COARSE_POWERS(each)                                                                                            \
    each(1e-112), each(1e-96), each(1e-80), each(1e-64), each(1e-48), each(1e-32), each(1e-16), each(1e0), each(1e16), \
        each(1e32), each(1e48), each(1e64), each(1e80), each(1e96), each(1e112), each(1e128)
#define ROUNDED(power) (power)
#define ROUNDED_OFF(power) (double)(power##Q - (power))

static const double coarse_powers[N_POWERS] = {COARSE_POWERS(ROUNDED)};
static const double coarse_rests[N_POWERS] = {COARSE_POWERS(ROUNDED_OFF)};
static const double fine_powers[N_POWERS] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                             1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

STEP Reals all(double value) {
    return _mm512_set1_pd(value);
}

STEP Reals look_up(const double *table, Wholes index) {
    return _mm512_permutex2var_pd(_mm512_loadu_pd(table), index, _mm512_loadu_pd(table + LANES));
}

STEP Reals round_down(Reals value) {
    return _mm512_roundscale_pd(value, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

STEP __mmask8 is_less(Reals left, Reals right) {
    return _mm512_cmp_pd_mask(left, right, _CMP_LT_OQ);
}

/* Divides a whole number and leaves the remainder. Past 2^50 the quotient may be one out, and the remainder with it. */
STEP Reals divide(Reals *whole, double divisor) {
    Reals quotient = round_down(_mm512_fmadd_pd(*whole, all(1 / divisor), all(0.5 / divisor)));
    *whole = _mm512_fnmadd_pd(quotient, all(divisor), *whole);
    return quotient;
}

/* A number's last eight digits, and those before them. Zero where it is not sure. */
typedef struct {
    Reals nine, eight;
    Wholes exponent; /* Of ten. */
    __mmask8 is_sure;
} Digits;

/* Sixteen or seventeen digits, and the exponent of the last. */
STEP Digits shortest(Reals magnitude) {
    Reals twos = _mm512_getexp_pd(magnitude) - (DBL_MANT_DIG - 1);
    Wholes tens = _mm512_cvtpd_epi64(round_down(twos * (G_LN2 / G_LN10)));
    Wholes index = (Wholes)(-(__v8du)tens - LEAST_POWER); /* Unsigned, since `tens` is anything for 0 and NaN. */
    __mmask8 is_sure = _mm512_cmplt_epu64_mask(index, _mm512_set1_epi64((int64_t)N_POWERS * N_POWERS));
    Reals fine = look_up(fine_powers, index), coarse = look_up(coarse_powers, index >> 4), power = fine * coarse;
    Reals power_rest = _mm512_fmadd_pd(fine, look_up(coarse_rests, index >> 4), _mm512_fmsub_pd(fine, coarse, power));
    Reals eight = magnitude * power;
    Reals rest = _mm512_fmadd_pd(magnitude, power_rest, _mm512_fmsub_pd(magnitude, power, eight));
    Reals nine = divide(&eight, LG_WORD_DIGITS_LIMIT), last = eight + round_down(rest);
    eight = 10 * divide(&last, 10);

    Reals fraction = rest - round_down(rest), past_ten = last + fraction, reach = _mm512_scalef_pd(power, twos - 1);
    Reals ending = _mm512_maskz_mov_pd(is_less(reach, past_ten), round_down(past_ten + 0.5));
    eight += _mm512_mask_mov_pd(ending, is_less(10 - past_ten, reach), all(10));
    Reals leeway =
        _mm512_min_pd(_mm512_abs_pd(_mm512_min_pd(past_ten, 10 - past_ten) - reach), _mm512_abs_pd(fraction - 0.5));
    /* Below a power of two the reach is halved, but that is still a quarter or more. */
    __mmask8 is_even_sided = _mm512_test_epi64_mask((Wholes)magnitude, _mm512_set1_epi64((INT64_C(1) << 52) - 1));
    is_sure &= is_less(all(0x1p-30), leeway) & (is_even_sided | is_less(past_ten, all(0.125)));

    return (Digits){_mm512_maskz_mov_pd(is_sure, nine), _mm512_maskz_mov_pd(is_sure, eight),
                    _mm512_mask_mov_epi64(_mm512_set1_epi64(-15), is_sure, tens),
                    is_sure | _mm512_cmp_pd_mask(magnitude, all(0), _CMP_EQ_OQ)};
}

/* Carries into `nine`, makes the digits seventeen, and gives the exponent of the first. */
STEP Digits pad(Digits number) {
    Reals eight = number.eight, nine = number.nine + divide(&eight, LG_WORD_DIGITS_LIMIT);
    __mmask8 is_short = is_less(nine, all(LG_WORD_DIGITS_LIMIT));
    Reals factor = _mm512_mask_mov_pd(all(1), is_short, all(10));
    eight *= factor;
    nine = _mm512_fmadd_pd(nine, factor, divide(&eight, LG_WORD_DIGITS_LIMIT));
    Wholes leading = number.exponent + _mm512_mask_set1_epi64(_mm512_set1_epi64(16), is_short, 15);
    return (Digits){nine, eight, leading, number.is_sure};
}

/* As lg_spread_digits(). */
STEP Wholes spread(Reals eight) {
    Wholes high = _mm512_cvtpd_epi64(divide(&eight, 10000)), fours = high | _mm512_cvtpd_epi64(eight) << 32;
    Wholes hundreds = _mm512_srli_epi16(_mm512_mulhi_epu16(fours, _mm512_set1_epi16(5243)), 3);
    Wholes twos = hundreds | (fours - _mm512_mullo_epi16(hundreds, _mm512_set1_epi16(100))) << 16;
    Wholes tens = _mm512_mulhi_epu16(twos, _mm512_set1_epi16(6554));
    return tens | (twos - _mm512_mullo_epi16(tens, _mm512_set1_epi16(10))) << 8;
}

/* How many spread digits come before the closing zeros. If all are zeros, far less than none. */
STEP Wholes count_kept(Wholes digits) {
    return (((Wholes)_mm512_cvtepi64_pd(digits) >> (DBL_MANT_DIG - 1)) - (DBL_MAX_EXP - 1) + 8) >> 3;
}

/* A text is picked from these bytes: a word that ends in the first digit, and two words of the others. */
enum { AT_MINUS, AT_POINT, AT_ZERO, AT_DIGITS = 7, SIGNS = '-' | '.' << 8 | '0' << 16 };

/* What to pick, by the exponent of the first digit. Each begins with a minus, which may be stepped over. */
static uint8_t patterns[LG_MOST_PLAIN - LG_LEAST_PLAIN + 1][SLOT] __attribute__((aligned(SLOT)));

__attribute__((constructor)) static void fill_patterns(void) {
    for (int place = LG_LEAST_PLAIN; place <= LG_MOST_PLAIN; place++) {
        uint8_t *at = patterns[place - LG_LEAST_PLAIN];
        *at++ = AT_MINUS;
        for (int digit = MIN(place, 0); digit < DBL_DECIMAL_DIG; digit++) {
            *at++ = digit < 0 ? AT_ZERO : AT_DIGITS + digit;
            if (digit == place)
                *at++ = AT_POINT;
        }
    }
}

typedef struct {
    int64_t words[3][LG_PRINT_RUN], places[LG_PRINT_RUN], leadings[LG_PRINT_RUN], lengths[LG_PRINT_RUN];
    uint64_t unsure, with_exponent; /* A bit for each value. */
} Run;

STEP void spell(Digits number, size_t first, Run *run) {
    const Wholes zeros = _mm512_set1_epi8('0'), none = _mm512_setzero_si512();
    Wholes head = _mm512_cvtpd_epi64(divide(&number.nine, LG_WORD_DIGITS_LIMIT));
    Wholes early = spread(number.nine), late = spread(number.eight);
    _mm512_storeu_si512(run->words[0] + first, (head + '0') << 8 * AT_DIGITS | SIGNS);
    _mm512_storeu_si512(run->words[1] + first, early | zeros);
    _mm512_storeu_si512(run->words[2] + first, late | zeros);

    __mmask8 is_plain =
        _mm512_cmple_epu64_mask(number.exponent - LG_LEAST_PLAIN, _mm512_set1_epi64(LG_MOST_PLAIN - LG_LEAST_PLAIN));
    Wholes place = _mm512_maskz_mov_epi64(is_plain, number.exponent);
    Wholes n_later = _mm512_max_epi64(_mm512_max_epi64(count_kept(early), none), count_kept(late) + LG_WORD_DIGITS);
    Wholes n_decimals = n_later - place, n_whole = _mm512_max_epi64(place, none) + 1;
    _mm512_storeu_si512(run->lengths + first, _mm512_mask_add_epi64(n_whole, _mm512_cmpgt_epi64_mask(n_decimals, none),
                                                                    n_whole + 1, n_decimals));
    _mm512_storeu_si512(run->places + first, place);
    _mm512_storeu_si512(run->leadings + first, number.exponent);
    run->unsure |= (uint64_t)(uint8_t)~number.is_sure << first;
    run->with_exponent |= (uint64_t)(uint8_t)~is_plain << first;
}

LG_TARGET_AVX512 char *lg_print_doubles_avx512(const double *values, size_t count, char *out, LgView *texts) {
    Run run;
    run.unsure = run.with_exponent = 0;
    Digits numbers[LG_PRINT_RUN / LANES];
    for (size_t i = 0; i < count; i += LANES)
        numbers[i / LANES] =
            shortest(_mm512_abs_pd(_mm512_maskz_loadu_pd(_bzhi_u32(UINT8_MAX, count - i), values + i)));
    for (size_t i = 0; i < count; i += LANES)
        numbers[i / LANES] = pad(numbers[i / LANES]);
    for (size_t i = 0; i < count; i += LANES)
        spell(numbers[i / LANES], i, &run);
    for (size_t i = 0; i < count; i++) {
        __m256i bytes = _mm256_mask_set1_epi64(_mm256_set1_epi64x(run.words[0][i]), 2, run.words[1][i]);
        bytes = _mm256_mask_set1_epi64(bytes, 4, run.words[2][i]);
        __m256i pattern = _mm256_load_si256((const __m256i *)patterns[run.places[i] - LG_LEAST_PLAIN]);
        _mm256_storeu_si256((__m256i *)(out + i * SLOT), _mm256_permutexvar_epi8(pattern, bytes));
        size_t n_signs = __builtin_signbit(values[i]) != 0;
        texts[i] = (LgView){out + i * SLOT + 1 - n_signs, run.lengths[i] + n_signs};
    }
    for (uint64_t left = run.with_exponent; left; left &= left - 1) {
        size_t i = __builtin_ctzll(left);
        texts[i].length += lg_put_exponent((int)run.leadings[i], out + i * SLOT + 1 + run.lengths[i]);
    }
    for (uint64_t left = run.unsure; left; left &= left - 1) {
        size_t i = __builtin_ctzll(left);
        char text[LG_PRINT_MAX];
        size_t length = lg_print_double(values[i], text);
        texts[i] = (LgView){memcpy(out + i * SLOT, text, SLOT), length};
    }
    return out + count * SLOT;
}
#endif
