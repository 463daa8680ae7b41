/* The values of a page, from any encoding but a dictionary's, and from their physical type to the leaf's. */
#pragma once
#include "common/buffer.h"
#include "mapping/column/column.h"
#include "mapping/formats/parquet/read_runs.h"
#include "mapping/formats/parquet/read_schema.h"

/* Begin with {leaf, .previous = {pool}}, and clear `previous` at the end. */
typedef struct {
    const LgStoredLeaf *leaf;
    LgBuffer previous; /* The last value, which the next may share a prefix with. */
    int64_t encoding;
    LgCursor in;
    size_t n_split, n_joined; /* BYTE_STREAM_SPLIT: how many values there are, and how many were read. */
    LgRuns booleans;
    LgDeltas numbers, prefixes;
} LgValues;

/* Turns to the values of another page. Refuses an encoding that it does not know. */
gboolean lg_values_open(LgValues *values, int64_t encoding, LgCursor in, GError **error);

/* Sets `count` slots of the leaf's type or, if `out` is NULL, skips as many. They borrow from the page and `arena`. */
gboolean lg_values_read(LgValues *values, size_t count, void *out, LgArena *arena, GError **error);

/* Checks and converts stored values: LgViews, in rising order of address, for a physical type of bytes, and else PLAIN
 * numbers. Views that stay as they are must be in `out` already. */
gboolean lg_values_convert(const LgStoredLeaf *leaf, const void *stored, size_t count, void *out, LgArena *arena,
                           GError **error);
