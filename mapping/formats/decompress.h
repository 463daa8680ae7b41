/* Decompression of whole blocks. Threads: any. Errors: LG_ERROR_DATA; the caller adds the file and the place. */
#pragma once
#include "common/error.h"
#include "mapping/formats/codec.h"

/* No page, chunk or block may expand to more than this. */
#define LG_MAX_BLOCK_BYTES ((size_t)512 << 20)

/* Appends what a block expands to, failing if that is more than `most` bytes, or LG_MAX_BLOCK_BYTES. Memory is taken
 * only as far as the block could fill it. Gzip members and zstd frames may follow one another. */
gboolean lg_codec_expand(LgCodec codec, const char *data, size_t length, size_t most, LgBuffer *out, GError **error);
