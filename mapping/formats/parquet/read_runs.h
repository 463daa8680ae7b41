/* Parquet's packed integers. Input is followed by LG_PADDING readable bytes. When it runs out or makes no sense, `in`
 * fails and the output means nothing. */
#pragma once
#include "common/cursor.h"

/* The hybrid of repeats and bit-packed runs, which holds levels, dictionary indexes and booleans. */
typedef struct {
    LgCursor in;
    unsigned width;
    uint64_t left;         /* In the current run. */
    uint32_t value;        /* Of a repeat. */
    const uint8_t *packed; /* NULL in a repeat. */
    uint64_t bit;
    bool high_first, vectors;
} LgRuns;

LgRuns lg_runs(LgCursor in, unsigned width);

/* One run with no header: PLAIN booleans or, `high_first`, the obsolete BIT_PACKED levels. `width` is 1 to 32. */
LgRuns lg_runs_bare(LgCursor in, unsigned width, bool high_first);

/* Skips them if `out` is NULL. */
void lg_runs_read(LgRuns *runs, uint32_t *out, size_t count);

/* Passes the next `count` numbers if they are one repeat of `value`. */
bool lg_runs_pass(LgRuns *runs, uint32_t value, size_t count);

/* DELTA_BINARY_PACKED. */
typedef struct {
    LgCursor in;
    uint64_t n_miniblocks, miniblock_size;
    uint64_t n_unopened; /* Numbers in the miniblocks to come. */
    uint64_t last, least_delta;
    bool first_is_due;
    LgCursor widths; /* Of the block's remaining miniblocks. */
    const uint8_t *packed;
    unsigned width;
    uint64_t bit, left;
} LgDeltas;

LgDeltas lg_deltas(LgCursor in);
void lg_deltas_read(LgDeltas *deltas, uint64_t *out, size_t count);

/* The bytes that follow the last number. */
LgCursor lg_deltas_end(LgDeltas deltas);
