#include "mapping/endpoints/delta/roaring.h"

#include "mapping/column/bits.h"

enum { WITHOUT_RUNS = 12346, WITH_RUNS = 12347, LEAST_WITH_OFFSETS = 4, MOST_IN_ARRAY = 4096, CONTAINER = 1 << 16 };

typedef struct {
    LgCursor *in;
    uint64_t *bits;
    uint64_t limit;
    uint64_t next; /* Numbers rise, which also bounds the work. */
} Reading;

static void mark(Reading *reading, uint64_t first, uint64_t count) {
    if (first < reading->next || first >= reading->limit || count > reading->limit - first)
        lg_cursor_fail(reading->in);
    if (reading->in->failed)
        return;
    reading->next = first + count;
    for (uint64_t number = first; number < reading->next; number++)
        lg_bits_set(reading->bits, number);
}

static void read_container(Reading *reading, uint64_t base, uint64_t cardinality, bool has_runs) {
    LgCursor *in = reading->in;
    if (has_runs) {
        for (uint64_t n_runs = lg_cursor_little(in, 2); n_runs && !in->failed; n_runs--) {
            uint64_t first = lg_cursor_little(in, 2);
            mark(reading, base + first, lg_cursor_little(in, 2) + 1);
        }
    } else if (cardinality <= MOST_IN_ARRAY) {
        for (uint64_t i = 0; i < cardinality; i++)
            mark(reading, base + lg_cursor_little(in, 2), 1);
    } else {
        for (uint64_t first = 0; first < CONTAINER; first += 64)
            for (uint64_t word = lg_cursor_little(in, 8); word; word &= word - 1)
                mark(reading, base + first + __builtin_ctzll(word), 1);
    }
}

static void read_bucket(Reading *reading) {
    LgCursor *in = reading->in;
    uint64_t high = lg_cursor_little(in, 4) << 32, cookie = lg_cursor_little(in, 4);
    bool may_have_runs = (cookie & UINT16_MAX) == WITH_RUNS;
    if (!may_have_runs && cookie != WITHOUT_RUNS)
        lg_cursor_fail(in);
    uint64_t count = may_have_runs ? (cookie >> 16) + 1 : lg_cursor_little(in, 4);
    const uint8_t *run_flags = may_have_runs ? lg_cursor_take(in, (count + 7) / 8) : NULL;
    LgCursor headers = lg_cursor_split(in, 4 * count);
    if (!may_have_runs || count >= LEAST_WITH_OFFSETS)
        lg_cursor_take(in, 4 * count);
    for (uint64_t i = 0; i < count && !in->failed; i++) {
        uint64_t base = high | lg_cursor_little(&headers, 2) << 16;
        read_container(reading, base, lg_cursor_little(&headers, 2) + 1, run_flags && run_flags[i / 8] >> i % 8 & 1);
    }
}

void lg_roaring_read(LgCursor *in, uint64_t *bits, uint64_t limit) {
    Reading reading = {in, .limit = limit};
    reading.bits = bits;
    for (uint64_t n_buckets = lg_cursor_little(in, 8); n_buckets && !in->failed; n_buckets--)
        read_bucket(&reading);
}
