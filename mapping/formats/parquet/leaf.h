/* How a field is stored in Parquet: one column of the file. */
#pragma once
#include "mapping/column/column.h"
#include "mapping/column/schema.h"
#include "mapping/formats/parquet/format.h"

#define LG_NANOS_PER_MICRO 1000

typedef struct {
    const char *name; /* For messages. Borrowed from the field. */
    LgType type;      /* As stored. */
    LgParquetPhysical physical;
    LgParquetLogical logical;
    LgParquetConverted converted;
    unsigned bits;  /* Of an integer. */
    unsigned width; /* Bytes for a PLAIN value; for a BYTE_ARRAY, those of its length. */

    /* Set by the layout. */
    bool to_micros;    /* The values come in nanoseconds, and are stored in microseconds. */
    const char **path; /* The names from the field down, repeated groups included. */
    unsigned path_length, max_repetition, max_definition;
} LgParquetLeaf;

/* For a field that is not nested: the form that Spark and Fabric read. */
LgParquetLeaf lg_parquet_leaf(const LgField *field);

/* About how many bytes a flat or dictionary column takes unencoded. Stops the context if the leaf cannot hold one of
 * its values. */
size_t lg_parquet_leaf_admit(const LgParquetLeaf *leaf, LgContext *context, const LgColumn *column, size_t n_rows);
