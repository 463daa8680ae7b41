/* Whole numbers held in the fewest bytes that fit them all. Fresh memory costs more than the work of narrowing. */
#pragma once
#include <stdint.h>

#include "mapping/column/arena.h"

typedef struct {
    const void *data;
    unsigned width; /* 1, 2, 4 or 8. */
} LgNarrow;

LgNarrow lg_narrow(LgArena *arena, const int64_t *numbers, size_t count);

/* The numbers again: in `arena`, or where they are if they were not narrowed. */
const int64_t *lg_narrow_widen(LgArena *arena, LgNarrow narrow, size_t count);
