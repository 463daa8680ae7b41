/* The least and greatest of a column chunk's values, for its statistics. */
#pragma once
#include "mapping/formats/parquet/leaf.h"
#include "mapping/formats/parquet/write_thrift.h"

/* Longer text is shortened to about this many bytes. */
#define LG_BOUND_LENGTH 64

typedef union {
    int64_t whole;
    LgInt128 wide;
    double real;
    struct {
        uint64_t prefix; /* The first eight bytes as a number that sorts as they do. */
        uint32_t length;
        char bytes[LG_BOUND_LENGTH + 1]; /* One more, to tell whether the value was longer. */
    };
} LgBound;

/* All zero: no values yet. */
typedef struct {
    bool known;   /* There was a value. */
    bool has_nan; /* If so, the bounds mean nothing. */
    LgBound least, greatest;
} LgBounds;

/* `values` are held as a column holds them, with no NULLs. */
void lg_bounds_add(LgBounds *bounds, const LgParquetLeaf *leaf, const void *values, size_t count);

void lg_bounds_merge(LgBounds *bounds, const LgParquetLeaf *leaf, const LgBounds *other);

/* No value lies outside these. Long text is shortened, and is then not exact. */
typedef struct {
    LgBound least, greatest;
    bool least_exact, greatest_exact;
} LgLimits;

/* False if there are none to give: there were no values, or a NaN, or text that nothing short lies above. */
bool lg_bounds_limits(const LgBounds *bounds, const LgParquetLeaf *leaf, LgLimits *limits);

/* Writes fields 5 to 8 of a Statistics struct, where there are bounds to give. */
void lg_bounds_write(const LgBounds *bounds, const LgParquetLeaf *leaf, LgThrift *statistics);
