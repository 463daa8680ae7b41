/* A selection of a batch's rows, held by value. No bit past the batch's last row is set. */
#pragma once
#include "mapping/column/column.h"

#define LG_ROWS_WORDS (LG_BATCH_ROWS / 64)

typedef struct {
    uint64_t words[LG_ROWS_WORDS];
} LgRows;

/* Runs a statement with `row` set to each member of `set`, rising. `break` does not leave it. */
#define LG_EACH_ROW(row, set)                                                                                          \
    for (size_t row##_word = 0; row##_word < LG_ROWS_WORDS; row##_word++)                                              \
        for (uint64_t row##_left = (set).words[row##_word], (row) = 0;                                                 \
             row##_left && ((row) = row##_word * 64 + __builtin_ctzll(row##_left), true);                              \
             row##_left &= row##_left - 1)

static inline LgRows lg_rows_all(size_t n_rows) {
    LgRows all = {0};
    for (size_t word = 0; word < n_rows / 64; word++)
        all.words[word] = UINT64_MAX;
    if (n_rows % 64)
        all.words[n_rows / 64] = ((uint64_t)1 << n_rows % 64) - 1;
    return all;
}

static inline void lg_rows_add_if(LgRows *rows, size_t row, bool wanted) {
    rows->words[row / 64] |= (uint64_t)wanted << row % 64;
}

static inline void lg_rows_drop(LgRows *rows, size_t row) {
    rows->words[row / 64] &= ~((uint64_t)1 << row % 64);
}

static inline void lg_rows_add(LgRows *rows, const uint64_t *others) {
    for (size_t word = 0; word < LG_ROWS_WORDS; word++)
        rows->words[word] |= others[word];
}

static inline void lg_rows_remove(LgRows *rows, const uint64_t *others) {
    for (size_t word = 0; word < LG_ROWS_WORDS; word++)
        rows->words[word] &= ~others[word];
}

static inline void lg_rows_keep(LgRows *rows, const uint64_t *others) {
    for (size_t word = 0; word < LG_ROWS_WORDS; word++)
        rows->words[word] &= others[word];
}

static inline bool lg_rows_any(const LgRows *rows) {
    uint64_t any = 0;
    for (size_t word = 0; word < LG_ROWS_WORDS; word++)
        any |= rows->words[word];
    return any;
}

static inline size_t lg_rows_count(const LgRows *rows) {
    size_t count = 0;
    for (size_t word = 0; word < LG_ROWS_WORDS; word++)
        count += __builtin_popcountll(rows->words[word]);
    return count;
}

/* Removes the rows where a flat or constant column is NULL. */
static inline void lg_rows_remove_nulls(LgRows *rows, const LgColumn *column, size_t n_rows) {
    if (!column->valid)
        return;
    for (size_t word = 0; word < lg_bits_words(n_rows); word++)
        rows->words[word] &= column->form == LG_CONSTANT ? -(column->valid[0] & 1) : column->valid[word];
}
