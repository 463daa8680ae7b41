/* Parquet's encodings of a run of values with no NULLs. Each appends to `out`. */
#pragma once
#include "common/buffer.h"
#include "mapping/formats/parquet/leaf.h"

/* PLAIN. `values` are held as a column holds them. A boolean takes a whole byte, as it does in statistics. */
void lg_parquet_put_plain(const LgParquetLeaf *leaf, const void *values, size_t count, LgBuffer *out);

/* The rest take numbers of `width` bits, 1 to 16, which must be followed by LG_PADDING writable bytes. */

/* Packed low bit first, and filled up with zeros to a multiple of eight numbers. */
void lg_parquet_put_packed(uint16_t *numbers, size_t count, unsigned width, LgBuffer *out);

/* The hybrid of runs and packed groups. */
void lg_parquet_put_hybrid(uint16_t *numbers, size_t count, unsigned width, LgBuffer *out);

/* One run of that hybrid. */
void lg_parquet_put_run(uint16_t number, size_t count, unsigned width, LgBuffer *out);
