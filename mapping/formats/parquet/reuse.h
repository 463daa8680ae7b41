/* Keeps a source's compressed pages, which spares encoding and compressing their values again. */
#pragma once
#include "mapping/formats/parquet/read_whole.h"
#include "mapping/formats/parquet/write_chunk.h"

/* Makes `chunk` of the pages in `bytes`, with new headers and statistics, after decoding and checking every value.
 * False if they are damaged, or in any form but those that the writer would use for `leaf`: it is then for the reader
 * to say which. Resets `arena`. */
bool lg_chunk_reuse(const LgWholeChunk *whole, GBytes *bytes, const LgParquetLeaf *leaf, LgCodec codec, LgArena *arena,
                    LgParquetChunk *chunk);
