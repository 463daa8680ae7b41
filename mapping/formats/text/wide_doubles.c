#include "mapping/formats/text/wide_doubles.h"

#include "mapping/column/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { MOST_CELLS = 64, LANES = 8, MOST_BYTES = 26, N_POWERS = 32 };

/* Each power of ten is exactly the sum of its two doubles. */
static double powers[N_POWERS], power_rests[N_POWERS];

typedef struct {
    __m128i quads[MOST_CELLS]; /* Eight numbers of four digits, the last of which ends the cell's digits. */
    uint8_t tens[MOST_CELLS];  /* The power to divide by. */
    uint64_t plain, negative, with_exponent, with_places;
} Scanned;

LG_TARGET_AVX512 static inline uint64_t find(__m256i text, char byte) {
    return _mm256_cmpeq_epi8_mask(text, _mm256_set1_epi8(byte));
}

/* Cells go in from the last, each pushing the others' bits up. No branch depends on one. */
LG_TARGET_AVX512 static inline void scan(LgView cell, char point, size_t row, Scanned *out) {
    const __m256i text = _mm256_loadu_si256((const __m256i *)cell.data);
    const __m256i values = _mm256_sub_epi8(text, _mm256_set1_epi8('0'));
    const uint64_t all_digits = _mm256_cmplt_epu8_mask(values, _mm256_set1_epi8(10)), minuses = find(text, '-');
    const unsigned length = MIN(cell.length, MOST_BYTES), negative = minuses & 1;
    const uint64_t letters = find(_mm256_or_si256(text, _mm256_set1_epi8(' ')), 'e');
    const unsigned has_exponent = (letters << 4 & minuses << 3 & all_digits << 2 & all_digits << 1) >> length & 1;
    const unsigned end = length - 4 * has_exponent;
    const uint64_t inside = _bzhi_u64(UINT64_MAX, end), digits = all_digits & inside;
    const uint64_t points = find(text, point) & inside;

    unsigned exponent = (uint8_t)cell.data[end + 2] * 10 + (uint8_t)cell.data[end + 3] - 11 * '0';
    unsigned tens = __builtin_popcountll(digits & -points) + (exponent & -has_exponent);
    uint64_t has_first = (digits & ~(find(text, '0') & digits >> 1)) >> negative, has_last = digits << 1 >> end;
    uint64_t is_plain = has_first & has_last & ((digits | points | negative) == inside) & !(points & (points - 1)) &
                        (cell.length <= MOST_BYTES) & (tens < N_POWERS);

    uint32_t last_bytes = (uint32_t)(UINT64_MAX << (32 - __builtin_popcountll(digits)));
    __m256i aligned = _mm256_maskz_expand_epi8(last_bytes, _mm256_maskz_compress_epi8(digits, values));
    __m256i pairs = _mm256_maddubs_epi16(aligned, _mm256_set1_epi16(1 << 8 | 10));
    out->quads[row] = _mm256_cvtepi32_epi16(_mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100)));
    out->tens[row] = tens;
    out->plain = out->plain * 2 + is_plain;
    out->negative = out->negative * 2 + negative;
    out->with_exponent = out->with_exponent * 2 + has_exponent;
    out->with_places = out->with_places * 2 + (points != 0);
}

/* The numbers of 16 digits in the first halves of eight cells' quads, or with `half` in the second. */
LG_TARGET_AVX512 static inline __m512i join_quads(const __m128i *quads, int half) {
    const __m512i weights = _mm512_set1_epi32(1 << 16 | 10000);
    const __m512i places = _mm512_add_epi64(_mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), _mm512_set1_epi64(half));
    __m512i octets = _mm512_madd_epi16(
        _mm512_permutex2var_epi64(_mm512_loadu_si512(quads), places, _mm512_loadu_si512(quads + LANES / 2)), weights);
    return _mm512_add_epi64(_mm512_mul_epu32(octets, _mm512_set1_epi64(100000000)), _mm512_srli_epi64(octets, 32));
}

LG_TARGET_AVX512 static inline __m512d look_up(const double *table, __m512i index) {
    __m512d low = _mm512_permutex2var_pd(_mm512_loadu_pd(table), index, _mm512_loadu_pd(table + 8));
    __m512d high = _mm512_permutex2var_pd(_mm512_loadu_pd(table + 16), index, _mm512_loadu_pd(table + 24));
    return _mm512_mask_blend_pd(_mm512_test_epi64_mask(index, _mm512_set1_epi64(16)), low, high);
}

typedef struct {
    __m512d first, rest;
} Sum;

/* `digits` - `value` * `power`. The large terms cancel inside one fused operation, so next to nothing is lost. */
LG_TARGET_AVX512 static inline __m512d left_over(Sum digits, __m512d value, Sum power) {
    __m512d rough = _mm512_add_pd(_mm512_fnmadd_pd(value, power.first, digits.first), digits.rest);
    return _mm512_fnmadd_pd(value, power.rest, rough);
}

/* Divides, corrects the quotient once, and keeps it if what is left over shows it to be the nearest double. */
LG_TARGET_AVX512 static inline uint8_t convert(const Scanned *cells, size_t first, bool by_likeness, double *values) {
    const __m512i high = join_quads(cells->quads + first, 0);
    const __m512i whole = _mm512_add_epi64(_mm512_mullo_epi64(high, _mm512_set1_epi64(10000000000000000)),
                                           join_quads(cells->quads + first, 1));
    const __m512i tens = _mm512_cvtepu8_epi64(_mm_loadl_epi64((const __m128i *)(cells->tens + first)));
    const Sum power = {look_up(powers, tens), look_up(power_rests, tens)};
    const __m512d rounded = _mm512_cvtepi64_pd(whole), inverse = _mm512_div_pd(_mm512_set1_pd(1), power.first);
    const Sum digits = {rounded, _mm512_cvtepi64_pd(_mm512_sub_epi64(whole, _mm512_cvtpd_epi64(rounded)))};

    __m512d value = _mm512_mul_pd(rounded, inverse);
    value = _mm512_fmadd_pd(left_over(digits, value, power), inverse, value);
    const __m512d error = _mm512_abs_pd(left_over(digits, value, power)), under_half = _mm512_set1_pd(0.4999);
    const __m512d before = _mm512_castsi512_pd(_mm512_sub_epi64(_mm512_castpd_si512(value), _mm512_set1_epi64(1)));
    const __m512d most_error = _mm512_mul_pd(_mm512_mul_pd(_mm512_sub_pd(value, before), power.first), under_half);

    uint8_t is_nearest = _mm512_cmplt_pd_mask(error, most_error) | _mm512_testn_epi64_mask(whole, whole);
    uint8_t is_short = _mm512_cmplt_epi64_mask(whole, _mm512_set1_epi64(1000000000000000));
    uint8_t is_like = by_likeness ? _mm512_cmplt_pd_mask(error, under_half) | cells->with_exponent >> first : 0xff;
    uint8_t taken = cells->plain >> first & _mm512_cmplt_epi64_mask(high, _mm512_set1_epi64(10)) & is_nearest &
                    (is_short | (cells->with_places >> first & is_like));
    _mm512_mask_storeu_pd(values + first, taken,
                          _mm512_mask_xor_pd(value, cells->negative >> first, value, _mm512_set1_pd(-0.0)));
    return taken;
}

LG_TARGET_AVX512 static uint64_t read_wide(const LgFieldReading *reading, const LgView *cells, size_t count,
                                           double *values) {
    Scanned scanned;
    scanned.plain = scanned.negative = scanned.with_exponent = scanned.with_places = 0;
    const char point = reading->point;
    count -= count % LANES;
    for (size_t row = count; row-- > 0;)
        scan(cells[row], point, row, &scanned);
    uint64_t taken = 0;
    for (size_t first = 0; first < count; first += LANES)
        taken |= (uint64_t)convert(&scanned, first, reading->by_likeness, values) << first;
    return taken;
}

static gpointer prepare(gpointer unused) {
    for (unsigned tens = 0; tens < N_POWERS; tens++) {
        powers[tens] = (double)lg_power_of_ten(tens);
        power_rests[tens] = (double)(lg_power_of_ten(tens) - (LgInt128)powers[tens]);
    }
    return lg_vectors() == LG_VECTORS_AVX512 ? powers : NULL;
}

LgWideDoubles *lg_wide_doubles(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, prepare, NULL) ? read_wide : NULL;
}
#else
LgWideDoubles *lg_wide_doubles(void) {
    return NULL;
}
#endif
