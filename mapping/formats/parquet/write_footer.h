/* The metadata at the end of a Parquet file, built up as its row groups are written. */
#pragma once
#include "mapping/formats/parquet/write_group.h"
#include "mapping/formats/parquet/write_summary.h"

typedef struct {
    const LgParquetLayout *layout;
    uint64_t offset; /* Where the next row group begins. */
    uint64_t n_groups;
    LgParquetSummary summary;
    LgBuffer groups; /* Their RowGroup structs. */
} LgParquetFooter;

/* Refuses a codec that Parquet does not have. */
gboolean lg_parquet_check_codec(LgCodec codec, GError **error);

void lg_parquet_footer_init(LgParquetFooter *footer, const LgParquetLayout *layout);
void lg_parquet_footer_clear(LgParquetFooter *footer);

/* Records the next row group. Its chunks lie in order in the file, each with its dictionary page first. */
void lg_parquet_footer_add(LgParquetFooter *footer, const LgRowGroup *group);

/* All that follows the last row group. */
GBytes *lg_parquet_footer_finish(const LgParquetFooter *footer, GError **error);
