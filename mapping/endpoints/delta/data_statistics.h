/* What a table's log says of a data file's values. Other engines skip files by it, so a bound that one of them could
 * misread is left out. */
#pragma once
#include "mapping/column/schema.h"
#include "mapping/formats/parquet/write_summary.h"

/* The text of an add's "stats", for the first `n_indexed` columns of a file with that schema. A struct counts as its
 * members. */
char *lg_delta_statistics(const LgSchema *schema, const LgParquetSummary *summary, size_t n_indexed);
