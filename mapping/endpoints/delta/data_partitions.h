/* The partition that a row or a data file belongs to. It is named by its partitionValues as JSON text, in one spelling
 * whoever wrote the file. */
#pragma once
#include "mapping/column/column.h"
#include "mapping/endpoints/delta/snapshot.h"

/* A partition column as text. */
LgColumn lg_delta_partition_column(LgContext *context, LgColumn column, size_t n_rows);

/* `values` has such text for each partition column, with NULLs marked as in a column's `raw`. */
char *lg_delta_partition_name(const LgDeltaSchema *schema, const LgView *values);

/* Why no partition can have these values, or NULL. */
char *lg_delta_partition_refusal(const LgDeltaSchema *schema, const LgView *values);

char *lg_delta_partition_of_file(const LgDeltaSchema *schema, const LgDeltaFile *file, GError **error);

/* Where below the table new files with these partitionValues go. */
char *lg_delta_partition_folder(const LgDeltaSchema *schema, const json_t *values);
