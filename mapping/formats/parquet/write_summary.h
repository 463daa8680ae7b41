/* What a finished Parquet file holds, for a table's log. */
#pragma once
#include "mapping/formats/parquet/bounds.h"
#include "mapping/formats/writer.h"

typedef struct {
    uint64_t n_nulls; /* A NULL or an empty list anywhere on the leaf's path counts as one. */
    LgBounds bounds;  /* lg_bounds_limits() makes them fit to publish. */
} LgLeafSummary;

typedef struct {
    uint64_t n_rows;
    size_t n_leaves;
    const LgParquetLeaf *leaves; /* Their paths and stored types, depth first. */
    LgLeafSummary *summaries;    /* By leaf. */
} LgParquetSummary;

/* `writer` is from lg_parquet_writer_open(). The result is complete once it has finished, and lives as long as it. */
const LgParquetSummary *lg_parquet_writer_summary(const LgWriter *writer);
