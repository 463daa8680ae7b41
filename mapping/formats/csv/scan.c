#include "mapping/formats/csv/scan.h"

#include <string.h>

#include "mapping/column/cpu.h"
#include "mapping/formats/fixed/cut.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Keeps a batch of wide rows in the cache. */
#define BATCH_CELLS ((size_t)4 * LG_CSV_MAX_FIELDS)
#define INLINE static inline __attribute__((always_inline))

/* All that differs between processors. Each loop below is compiled once for each set, with these calls inlined. */
typedef struct {
    uint64_t (*equal)(const char *block, char byte);
    uint64_t (*high)(const char *block);
    uint64_t (*prefix_xor)(uint64_t bits);
    void (*list)(uint64_t bits, uint32_t base, uint32_t *out); /* May write up to 64 entries. */
} Instructions;

/* What one block tells the next. `inside` is all ones or none; the others are bit 0. */
typedef struct {
    uint64_t inside, may_open, closed, after_cr, escaped;
    uint64_t tails; /* The bytes that end a delimiter which began in the block before. */
} Carry;

/* One bit for each byte. */
typedef struct {
    uint64_t breaks, record_ends, cell_ends, quotes, escapes, loose_quotes;
} Block;

static uint64_t find_escaped(uint64_t escapes, Carry *carry) {
    uint64_t escaped = carry->escaped;
    carry->escaped = 0;
    for (escapes &= ~escaped; escapes;) {
        uint64_t escape = escapes & -escapes;
        escaped |= escape << 1;
        carry->escaped = escape >> 63;
        escapes &= ~(escape | escape << 1);
    }
    return escaped;
}

/* Keeps the first bytes that `rest` follows, from left to right, and gives the bytes that follow them. */
static uint64_t match_rest(const char *rest, const char *at, uint64_t *firsts, uint64_t *carried) {
    size_t length = strlen(rest);
    unsigned __int128 tails = *carried;
    for (uint64_t left = *firsts; left; left &= left - 1) {
        int first = __builtin_ctzll(left);
        if (!(tails >> first & 1) && memcmp(at + first + 1, rest, length) == 0)
            tails |= (((unsigned __int128)1 << length) - 1) << (first + 1);
        else
            *firsts ^= (uint64_t)1 << first;
    }
    *carried = tails >> 64;
    return (uint64_t)tails;
}

INLINE Block read_block(Instructions with, LgCsvDialect dialect, const char *at, size_t left, Carry *carry) {
    uint64_t present = G_LIKELY(left >= 64) ? UINT64_MAX : ((uint64_t)1 << left) - 1;
    uint64_t cr = with.equal(at, '\r'), lf = with.equal(at, '\n');
    uint64_t breaks = (cr | (lf & ~(cr << 1 | carry->after_cr))) & present;
    carry->after_cr = cr >> 63;

    uint64_t escaped = dialect.escape ? find_escaped(with.equal(at, dialect.escape), carry) : 0;
    uint64_t plain = present & ~escaped;
    uint64_t delimiters = with.equal(at, dialect.delimiter) & plain, separators = (cr | lf) & plain;
    if (G_UNLIKELY(dialect.rest != NULL)) {
        uint64_t firsts = delimiters, tails = carry->tails; /* Copies, so that the originals can stay in registers. */
        separators |= match_rest(dialect.rest, at, &firsts, &tails);
        delimiters = firsts;
        carry->tails = tails;
    }
    separators |= delimiters;
    uint64_t quotes = dialect.quote ? with.equal(at, dialect.quote) & plain : 0;

    uint64_t starts = separators << 1 | carry->may_open, past_spaces = 0;
    carry->may_open = separators >> 63;
    if (dialect.trim) { /* Adding a bit at the start of a run of ones carries it to the end. */
        uint64_t spaces = with.equal(at, ' ');
        carry->may_open |= __builtin_add_overflow(spaces, starts & spaces, &past_spaces);
        starts |= past_spaces & ~spaces;
    }

    /* Parity says what is inside quotes, once those in the middle of a cell (5" pipe) are struck out one by one. */
    uint64_t inside;
    for (;;) {
        inside = with.prefix_xor(quotes) ^ carry->inside;
        uint64_t strays = quotes & inside & ~(starts | quotes << 1 | carry->closed);
        if (G_LIKELY(!strays))
            break;
        quotes ^= strays & -strays;
    }
    uint64_t closing = quotes & ~inside, after_closing = closing << 1 | carry->closed;
    carry->closed = closing >> 63;
    carry->inside = 0 - (inside >> 63);

    uint64_t record_ends = breaks & plain & ~inside;
    return (Block){breaks,
                   record_ends,
                   record_ends | (delimiters & ~inside),
                   quotes,
                   escaped | (after_closing & quotes),
                   after_closing & ~(quotes | separators)};
}

/* Just past the line end that starts at `at`. */
static size_t past_break(const char *text, size_t length, size_t at) {
    return at + 1 + (text[at] == '\r' && at + 1 < length && text[at + 1] == '\n');
}

INLINE LgCsvCut cut(Instructions with, LgCsvDialect dialect, const char *text, size_t length, uint64_t most_records) {
    Carry carry = {.may_open = 1};
    uint64_t n_records = 0, n_lines = 0;
    size_t at = 0, last = 0;
    for (; at < length && n_records < most_records; at += 64) {
        __builtin_prefetch(text + at + 2048);
        Block block = read_block(with, dialect, text + at, length - at, &carry);
        n_lines += __builtin_popcountll(block.breaks);
        for (n_records += __builtin_popcountll(block.record_ends); G_UNLIKELY(n_records > most_records); n_records--)
            block.record_ends ^= (uint64_t)1 << (63 - __builtin_clzll(block.record_ends));
        /* Without a branch, which would be guessed wrong for most lengths of row. */
        size_t end = (at + 63 - __builtin_clzll(block.record_ends | 1)) & (0 - (size_t)(block.record_ends != 0));
        last = MAX(last, end);
    }
    if (!n_records)
        return (LgCsvCut){0};
    size_t end = past_break(text, length, last), seen = MAX(MIN(at, length), end);
    return (LgCsvCut){end, n_records, n_lines - lg_csv_count_lines(text + end, seen - end)};
}

INLINE void fill_index(Instructions with, LgCsvDialect dialect, size_t length, LgCsvIndex *index) {
    const char *text = index->text;
    uint32_t *ends = index->ends + 1, *records = index->records + 1, *lines = index->lines;
    Carry carry = {.may_open = 1};
    uint64_t high = 0, inner_breaks = 0, quotes = 0, escapes = 0, loose_quotes = 0;
    size_t n_cells = 0, n_records = 0, n_lines = 0;
    for (size_t at = 0; at < length && n_records < LG_BATCH_ROWS && n_cells < BATCH_CELLS; at += 64) {
        __builtin_prefetch(text + at + 2048);
        Block block = read_block(with, dialect, text + at, length - at, &carry);
        high |= with.high(text + at);
        inner_breaks |= block.breaks ^ block.record_ends;
        quotes |= block.quotes;
        escapes |= block.escapes;
        loose_quotes |= block.loose_quotes;

        size_t record = n_records;
        uint64_t rest = block.record_ends;
        n_records += __builtin_popcountll(rest);
        do { /* Writes one even when there is none, to spare a branch. */
            uint64_t so_far = rest ^ (rest - 1);
            lines[record] = n_lines + __builtin_popcountll(block.breaks & so_far);
            records[record++] = n_cells + __builtin_popcountll(block.cell_ends & so_far);
            rest &= rest - 1;
        } while (rest);
        n_lines += __builtin_popcountll(block.breaks);
        with.list(block.cell_ends, at, ends + n_cells);
        n_cells += __builtin_popcountll(block.cell_ends);
    }
    index->n_records = MIN(n_records, LG_BATCH_ROWS);
    index->non_ascii = high;
    index->inner_breaks = inner_breaks;
    index->quotes = quotes;
    index->escapes = escapes;
    index->loose_quotes = loose_quotes;
}

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

static inline uint64_t load_word(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return GUINT64_FROM_LE(word);
}

static inline uint64_t top_bits(uint64_t word) {
    return (word & EVERY_BYTE(0x80)) * UINT64_C(0x0002040810204081) >> 56;
}

static inline uint64_t equal_portable(const char *block, char byte) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < 64; i += 8) {
        uint64_t difference = load_word(block + i) ^ EVERY_BYTE(byte);
        bits |= top_bits(~(((difference & EVERY_BYTE(0x7f)) + EVERY_BYTE(0x7f)) | difference)) << i;
    }
    return bits;
}

static inline uint64_t high_portable(const char *block) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < 64; i += 8)
        bits |= top_bits(load_word(block + i)) << i;
    return bits;
}

static inline uint64_t prefix_xor_portable(uint64_t bits) {
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

static inline void list_portable(uint64_t bits, uint32_t base, uint32_t *out) {
    do { /* Eight at a time, wanted or not: the branch is then easy to guess. */
        for (unsigned i = 0; i < 8; i++, bits &= bits - 1)
            *out++ = base + __builtin_ctzll(bits | (uint64_t)1 << 63);
    } while (bits);
}

/* As most files are. The loops are compiled apart for these, which spares tests and registers. */
static bool is_simple(LgCsvDialect dialect) {
    return dialect.quote == '"' && !dialect.escape && !dialect.trim && !dialect.rest;
}

#define DEFINE_LOOPS(name, target, ...)                                                                                \
    target __attribute__((flatten)) static LgCsvCut cut_##name(LgCsvDialect dialect, const char *text, size_t length,  \
                                                               uint64_t most) {                                        \
        if (is_simple(dialect))                                                                                        \
            return cut((Instructions){__VA_ARGS__}, (LgCsvDialect){dialect.delimiter, '"'}, text, length, most);       \
        return cut((Instructions){__VA_ARGS__}, dialect, text, length, most);                                          \
    }                                                                                                                  \
    target __attribute__((flatten)) static void index_##name(LgCsvDialect dialect, size_t length, LgCsvIndex *index) { \
        if (is_simple(dialect))                                                                                        \
            fill_index((Instructions){__VA_ARGS__}, (LgCsvDialect){dialect.delimiter, '"'}, length, index);            \
        else                                                                                                           \
            fill_index((Instructions){__VA_ARGS__}, dialect, length, index);                                           \
    }

DEFINE_LOOPS(portable, , equal_portable, high_portable, prefix_xor_portable, list_portable)

#ifdef __x86_64__
LG_TARGET_AVX2 static inline uint64_t join_halves(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

LG_TARGET_AVX2 static inline uint64_t equal_avx2(const char *block, char byte) {
    const __m256i *halves = (const __m256i *)block, wanted = _mm256_set1_epi8(byte);
    return join_halves(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), wanted),
                       _mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), wanted));
}

LG_TARGET_AVX2 static inline uint64_t high_avx2(const char *block) {
    const __m256i *halves = (const __m256i *)block;
    return join_halves(_mm256_loadu_si256(halves), _mm256_loadu_si256(halves + 1));
}

LG_TARGET_AVX2 static inline uint64_t prefix_xor_clmul(uint64_t bits) {
    return _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}

LG_TARGET_AVX512 static inline uint64_t equal_avx512(const char *block, char byte) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(byte));
}

LG_TARGET_AVX512 static inline uint64_t high_avx512(const char *block) {
    return _mm512_movepi8_mask(_mm512_loadu_si512(block));
}

LG_TARGET_AVX512 static inline void list_avx512(uint64_t bits, uint32_t base, uint32_t *out) {
    const __m512i counting =
        _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
                         0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    __m512i offsets = _mm512_maskz_compress_epi8(bits, counting);
    int left = __builtin_popcountll(bits);
    do {
        __m512i sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(offsets));
        _mm512_storeu_si512(out, _mm512_add_epi32(sixteen, _mm512_set1_epi32((int)base)));
        offsets = _mm512_alignr_epi32(offsets, offsets, 4);
        out += 16;
    } while ((left -= 16) > 0);
}

DEFINE_LOOPS(avx2, LG_TARGET_AVX2, equal_avx2, high_avx2, prefix_xor_clmul, list_portable)
DEFINE_LOOPS(avx512, LG_TARGET_AVX512, equal_avx512, high_avx512, prefix_xor_clmul, list_avx512)
#endif

static const struct {
    LgCsvCut (*cut)(LgCsvDialect dialect, const char *text, size_t length, uint64_t most_records);
    void (*index)(LgCsvDialect dialect, size_t length, LgCsvIndex *index);
} loops[] = {
    [LG_VECTORS_NONE] = {cut_portable, index_portable},
#ifdef __x86_64__
    [LG_VECTORS_AVX2] = {cut_avx2, index_avx2},
    [LG_VECTORS_AVX512] = {cut_avx512, index_avx512},
#endif
};

LgCsvCut lg_csv_cut(LgCsvDialect dialect, const char *text, size_t length, uint64_t most_records) {
    return loops[lg_vectors()].cut(dialect, text, length, most_records);
}

static void find_starts(size_t rest_length, LgCsvIndex *index, LgArena *arena) {
    uint32_t *starts = lg_arena_new(arena, uint32_t, index->records[index->n_records] + 1);
    for (size_t record = 0; record < index->n_records; record++) {
        size_t cell = index->records[record];
        starts[cell] = lg_csv_cell(index, cell).data - index->text;
        while (++cell < index->records[record + 1])
            starts[cell] = index->ends[cell] + 1 + rest_length;
    }
    index->starts = starts;
}

LgCsvIndex lg_csv_index(LgCsvDialect dialect, const char *text, size_t length, LgArena *arena) {
    LgCsvIndex index = {.text = text,
                        .ends = lg_arena_new(arena, uint32_t, 1 + MIN(length, BATCH_CELLS) + 64),
                        .records = lg_arena_new(arena, uint32_t, 1 + LG_BATCH_ROWS + 64),
                        .lines = lg_arena_new(arena, uint32_t, LG_BATCH_ROWS + 64)};
    index.ends[0] = UINT32_MAX; /* One before the first byte. */
    index.records[0] = 0;
    loops[lg_vectors()].index(dialect, length, &index);
    if (dialect.widths)
        lg_fixed_index(dialect.widths, BATCH_CELLS, &index, arena);
    else if (dialect.rest)
        find_starts(strlen(dialect.rest), &index, arena);
    if (index.n_records)
        index.length = past_break(text, length, index.ends[index.records[index.n_records]]);
    return index;
}

bool lg_csv_unquote(LgCsvDialect dialect, LgView *cell, LgArena *arena) {
    if (dialect.trim)
        *cell = lg_csv_trim(*cell);
    cell->null = cell->length == 0;
    bool quoted = dialect.quote && cell->length && *cell->data == dialect.quote;
    if (!quoted && !(dialect.escape && memchr(cell->data, dialect.escape, cell->length)))
        return true;

    const char *at = cell->data + quoted, *end = cell->data + cell->length;
    char *text = lg_arena_take(arena, cell->length), *out = text;
    while (at < end) {
        if (!dialect.escape) {
            const char *quote = memchr(at, dialect.quote, end - at - 1);
            size_t n_plain = (quote ? quote : end - 1) - at;
            out = mempcpy(out, at, n_plain);
            at += n_plain;
        }
        char c = *at++;
        if (quoted && c == dialect.quote && (at == end || *at != c))
            break;
        bool escapes = (quoted && c == dialect.quote) || (dialect.escape && c == dialect.escape);
        *out++ = escapes && at < end ? *at++ : c;
    }
    *cell = (LgView){text, out - text};
    return at == end;
}

uint64_t lg_csv_count_lines(const char *text, size_t length) {
    uint64_t n_lines = length && (*text == '\n' || *text == '\r');
    for (size_t i = 1; i < length; i++)
        n_lines += (text[i] == '\r') | ((text[i] == '\n') & (text[i - 1] != '\r'));
    return n_lines;
}
