#include "mapping/formats/parquet/read_runs.h"

#include <string.h>

#include "mapping/column/cpu.h"
#include "mapping/column/type.h"

#ifdef __x86_64__
#include <immintrin.h>

/* Eight numbers take `width` whole bytes, so one shuffle and one set of shifts serve every eight. Gives how many it
 * unpacked. */
LG_TARGET_AVX2 static size_t unpack_avx2(const uint8_t *packed, uint64_t bit, int width, uint32_t *out, size_t count) {
    int low = (int)(bit % 8), high = low + 4 * width;
    __m256i starts =
        _mm256_add_epi32(_mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3), _mm256_set1_epi32(width)),
                         _mm256_setr_m128i(_mm_set1_epi32(low), _mm_set1_epi32(high % 8)));
    __m256i bytes = _mm256_add_epi32(_mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), _mm256_set1_epi32(0x01010101)),
                                     _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7)), mask = _mm256_set1_epi32((1 << width) - 1);
    const uint8_t *at = packed + bit / 8;
    size_t done = 0;
    for (; done + 8 <= count; done += 8, at += width) {
        __m256i words =
            _mm256_shuffle_epi8(_mm256_loadu2_m128i((const void *)(at + high / 8), (const void *)at), bytes);
        _mm256_storeu_si256((void *)(out + done), _mm256_and_si256(_mm256_srlv_epi32(words, shifts), mask));
    }
    return done;
}
#endif

/* At least 57 bits, from `bit` on. */
static inline uint64_t bits_at(const uint8_t *packed, uint64_t bit) {
    uint64_t word;
    memcpy(&word, packed + bit / 8, sizeof word);
    return word >> bit % 8;
}

static void unpack(const LgRuns *runs, uint32_t *restrict out, size_t count) {
    const uint8_t *packed = runs->packed;
    const uint64_t width = runs->width, first = runs->bit, mask = ((uint64_t)1 << width) - 1;
    size_t i = 0;
    for (; runs->high_first && i < count; i++) {
        uint64_t bit = first + i * width;
        out[i] = GUINT64_SWAP_LE_BE(bits_at(packed, bit / 8 * 8)) >> (64 - width - bit % 8) & mask;
    }
#ifdef __x86_64__
    if (runs->vectors)
        i = unpack_avx2(packed, first, width, out, count);
#endif
    for (; i < count; i++)
        out[i] = bits_at(packed, first + i * width) & mask;
}

static bool has_vectors(void) {
    static gsize known; /* A page may be a few bytes, so it must not cost a look at the environment. */
    if (g_once_init_enter(&known))
        g_once_init_leave(&known, lg_vectors() + 1);
    return known > LG_VECTORS_AVX2;
}

LgRuns lg_runs(LgCursor in, unsigned width) {
    enum { WIDEST_IN_A_LANE = 25 };
    if (width > 32)
        lg_cursor_fail(&in);
    return (LgRuns){in, MIN(width, 32), .vectors = width <= WIDEST_IN_A_LANE && has_vectors()};
}

LgRuns lg_runs_bare(LgCursor in, unsigned width, bool high_first) {
    LgRuns runs = lg_runs((LgCursor){0}, width);
    runs.packed = in.at;
    runs.left = in.left * 8 / width;
    runs.high_first = high_first;
    runs.vectors &= !high_first;
    return runs;
}

static bool open_run(LgRuns *runs) {
    while (!runs->left && !runs->in.failed) {
        uint64_t head = lg_cursor_varint(&runs->in), count = MIN(head >> 1, UINT32_MAX);
        if (head & 1 && runs->width) {
            size_t length = MIN(count * runs->width, runs->in.left); /* Some writers leave out the last padding. */
            runs->packed = lg_cursor_take(&runs->in, length);
            runs->left = length == count * runs->width ? count * 8 : length * 8 / runs->width;
            runs->bit = 0;
        } else {
            runs->packed = NULL;
            runs->value = lg_cursor_little(&runs->in, (runs->width + 7) / 8);
            runs->left = head & 1 ? count * 8 : count;
        }
    }
    return !runs->in.failed;
}

void lg_runs_read(LgRuns *runs, uint32_t *out, size_t count) {
    while (count && open_run(runs)) {
        size_t n = MIN(count, runs->left);
        if (out && runs->packed)
            unpack(runs, out, n);
        else if (out)
            for (uint32_t value = runs->value, *at = out; at < out + n; at++)
                *at = value;
        runs->bit += n * runs->width;
        runs->left -= n;
        out = out ? out + n : NULL;
        count -= n;
    }
}

bool lg_runs_pass(LgRuns *runs, uint32_t value, size_t count) {
    if (!open_run(runs) || runs->packed || runs->value != value || runs->left < count)
        return false;
    runs->left -= count;
    return true;
}

LgDeltas lg_deltas(LgCursor in) {
    uint64_t block_size = lg_cursor_varint(&in), n_miniblocks = lg_cursor_varint(&in), count = lg_cursor_varint(&in);
    uint64_t first = lg_cursor_zigzag(&in), size = n_miniblocks ? block_size / n_miniblocks : 0;
    if (!size || size % 8 || size > UINT32_MAX)
        lg_cursor_fail(&in);
    return (LgDeltas){in, n_miniblocks, size, count ? count - 1 : 0, first, .first_is_due = count > 0};
}

static bool open_miniblock(LgDeltas *deltas) {
    if (!deltas->widths.left) {
        deltas->least_delta = lg_cursor_zigzag(&deltas->in);
        deltas->widths = lg_cursor_split(&deltas->in, deltas->n_miniblocks);
    }
    deltas->width = lg_cursor_byte(&deltas->widths);
    deltas->left = MIN(deltas->miniblock_size, deltas->n_unopened);
    deltas->n_unopened -= deltas->left;
    deltas->bit = 0;
    uint64_t padded = deltas->miniblock_size * deltas->width / 8, used = (deltas->left * deltas->width + 7) / 8;
    deltas->packed = lg_cursor_take(&deltas->in, CLAMP(deltas->in.left, used, padded));
    if (!deltas->left || deltas->width > 64)
        lg_cursor_fail(&deltas->in);
    return !deltas->in.failed;
}

static void add_deltas(LgDeltas *deltas, uint64_t *restrict out, size_t count) {
    const uint8_t *packed = deltas->packed;
    const uint64_t width = deltas->width, mask = ((LgUint128)1 << width) - 1, least = deltas->least_delta;
    uint64_t last = deltas->last, bit = deltas->bit;
    for (size_t i = 0; i < count; i++, bit += width) {
        uint64_t word = bits_at(packed, bit);
        if (width > 56)
            word |= bits_at(packed, bit + 32) << 32;
        out[i] = last += least + (word & mask);
    }
    deltas->last = last;
    deltas->bit = bit;
    deltas->left -= count;
}

void lg_deltas_read(LgDeltas *deltas, uint64_t *out, size_t count) {
    size_t done = 0;
    if (count && deltas->first_is_due) {
        out[done++] = deltas->last;
        deltas->first_is_due = false;
    }
    while (done < count && !deltas->in.failed && (deltas->left || open_miniblock(deltas))) {
        size_t n = MIN(count - done, deltas->left);
        add_deltas(deltas, out + done, n);
        done += n;
    }
}

LgCursor lg_deltas_end(LgDeltas deltas) {
    while (deltas.n_unopened && !deltas.in.failed)
        open_miniblock(&deltas);
    return deltas.in;
}
