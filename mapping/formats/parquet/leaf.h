/* How a field is stored in Parquet: one column of the file. */
#pragma once
#include "mapping/column/column.h"
#include "mapping/column/schema.h"
#include "mapping/formats/parquet/format.h"

typedef struct {
    const char *name; /* Borrowed from the field. */
    LgType type;
    LgParquetPhysical physical;
    LgParquetLogical logical;
    LgParquetConverted converted;
    unsigned bits;  /* Of an integer. */
    unsigned width; /* Bytes for a PLAIN value; for a BYTE_ARRAY, those of its length. */
} LgParquetLeaf;

/* Every field is optional, in the forms that Spark and Fabric read. */
LgParquetLeaf lg_parquet_leaf(const LgField *field);

/* About how many bytes a flat column takes unencoded. Stops the context if the leaf cannot hold one of its values. */
size_t lg_parquet_leaf_admit(const LgParquetLeaf *leaf, LgContext *context, const LgColumn *column, size_t n_rows);
