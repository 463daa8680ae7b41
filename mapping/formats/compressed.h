/* A text file as gzip or zstd. Each worker compresses its own slices, as members that stand alone. */
#pragma once
#include "mapping/formats/writer.h"

/* Takes `text`, a writer that has `take_text`. */
LgWriter *lg_compressed_writer_new(LgWriter *text, LgCodec codec, LgPool *pool);
