/* The batch that a worker has in hand, as it was read, whatever steps have made of it since. It tells of a row, by its
 * origin, where it stands in the slice and how to show it. Origins may repeat, and need not rise. */
#pragma once
#include "mapping/column/batch.h"
#include "mapping/column/schema.h"

typedef struct {
    const LgSchema *schema;
    LgBatch batch;
    const LgView *records;     /* By row: as a text file has it. Or NULL. */
    const uint64_t *positions; /* By row. NULL if they count up from `first`. */
    uint64_t first;
    size_t cursor; /* Private. */
} LgTrail;

/* The row with that origin. Quick when rows are asked for in their order. */
size_t lg_trail_find(LgTrail *trail, LgOrigin origin);

uint64_t lg_trail_position(LgTrail *trail, LgOrigin origin);

char *lg_trail_show(LgTrail *trail, LgOrigin origin);
