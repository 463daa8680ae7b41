/* Takes a field apart into its leaves' values, and the levels that say where each value belongs. */
#pragma once
#include "mapping/formats/parquet/write_schema.h"

/* Whole rows of one leaf. A slot is a value, or a NULL or an empty list at any depth. */
typedef struct {
    size_t n_slots, n_values;
    const uint16_t *repetition; /* By slot. NULL outside lists and maps. */
    const uint16_t *definition; /* By slot. May be NULL if every slot is a value. */
    const void *values;         /* As a column holds them, without NULLs. */

    /* If not NULL, value i is entry `indexes[i]` of `values`. The other two are as in LgColumn. */
    const uint32_t *indexes;
    size_t n_entries;
    uint64_t dictionary_id;
} LgLeafRows;

/* About how many bytes a field takes unencoded. Stops the context if the file cannot hold one of its values. */
size_t lg_parquet_admit(const LgParquetLayout *layout, const LgParquetBranch *field, LgContext *context,
                        LgColumn column, size_t n_rows);

/* Fills `out` for each leaf of an admitted field, in the context's arena. */
void lg_parquet_shred(const LgParquetLayout *layout, const LgParquetBranch *field, LgContext *context, LgColumn column,
                      size_t n_rows, LgLeafRows *out);
