/* Sets of rows, one bit a row, low bit first. Bits past the last row mean nothing. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t lg_bits_words(size_t n_rows) {
    return (n_rows + 63) / 64;
}

static inline bool lg_bits_get(const uint64_t *bits, size_t row) {
    return bits[row / 64] >> (row % 64) & 1;
}

static inline void lg_bits_set(uint64_t *bits, size_t row) {
    bits[row / 64] |= (uint64_t)1 << (row % 64);
}

static inline void lg_bits_unset(uint64_t *bits, size_t row) {
    bits[row / 64] &= ~((uint64_t)1 << (row % 64));
}
