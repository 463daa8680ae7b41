#include "mapping/formats/parquet/write_snappy.h"

#include <stdint.h>

enum {
    NUMBER = sizeof(uint64_t),
    FEWEST_NUMBERS = 64,
    LONG_LITERAL = 63 << 2, /* The tag of a literal whose length, less one, follows in four bytes. */
    SHORT_COPY = 1, /* The tag of a copy of 4 to 11 bytes, whose distance has its high bits there and then a byte. */
    SHORTEST_COPY = 4,
    SHORT_REACH = 1 << 11,
    LONG_COPY = 2, /* The tag of a copy whose distance follows in two bytes. */
    LONG_REACH = 1 << 16,
    HASH_BITS = 12,
};

static inline uint64_t load(const char *numbers, size_t index) {
    uint64_t number;
    memcpy(&number, numbers + index * NUMBER, NUMBER);
    return number;
}

static bool suits(const char *numbers, size_t count) {
    uint64_t changes = 0;
    uint32_t n_repeats = 0;
    for (size_t i = 1; i < count; i++) {
        uint64_t change = load(numbers, i) ^ load(numbers, i - 1);
        changes |= change;
        n_repeats += !(uint32_t)change;
    }
    return changes <= UINT32_MAX && n_repeats < count / 16;
}

/* A literal of the low bytes, and a copy of the rest. A branch here would be mispredicted half the time. */
static inline char *put_number(char *at, uint64_t number, unsigned n_low, uint32_t distance) {
    uint64_t literal = number << 8 | (n_low - 1) << 2;
    uint32_t length = NUMBER - n_low, is_far = distance >= SHORT_REACH;
    uint32_t near = distance >> 8 << 5 | (length - SHORTEST_COPY) << 2 | SHORT_COPY,
             far = (length - 1) << 2 | LONG_COPY;
    uint32_t copy = distance << 8 | (far & -is_far) | (near & (is_far - 1));
    memcpy(at, &literal, sizeof literal);
    memcpy(at + 1 + n_low, &copy, sizeof copy);
    return at + 1 + n_low + 2 + is_far;
}

bool lg_parquet_snappy_numbers(const LgBuffer *page, size_t count, LgBuffer *out) {
    const char *numbers = page->data + page->length - count * NUMBER;
    if (count < FEWEST_NUMBERS || !suits(numbers, count))
        return false;
    uint32_t n_leading = numbers + NUMBER - page->data;
    lg_buffer_append_varint(out, page->length);
    lg_buffer_append_byte(out, LONG_LITERAL);
    lg_buffer_append(out, &(uint32_t){n_leading - 1}, sizeof n_leading);
    lg_buffer_append(out, page->data, n_leading);

    /* A number borrows from the last that differed only in its low byte, or else from the one before it. */
    uint16_t latest[1 << HASH_BITS] = {0}; /* Indexes. One that has wrapped is just a poor guess. */
    char *start = lg_buffer_reserve(out, count * NUMBER), *at = start;
    for (size_t i = 1; i < count; i++) {
        uint64_t number = load(numbers, i);
        uint16_t *slot = &latest[(number >> 8 ^ number >> (8 + HASH_BITS)) % G_N_ELEMENTS(latest)];
        size_t back = i - *slot;
        bool is_alike = ((number ^ load(numbers, *slot)) <= UINT8_MAX) & (back < LONG_REACH / NUMBER);
        back = 1 + ((back - 1) & -(size_t)is_alike);
        *slot = i;
        at = put_number(at, number, (g_bit_storage(number ^ load(numbers, i - back)) + 7) / 8, back * NUMBER);
    }
    out->length += at - start;
    return true;
}
