/* A source's files as chunks of UTF-8: expanded if they are compressed, and then converted.
 * Threads: one at a time. */
#pragma once
#include "mapping/formats/fetch.h"

typedef struct LgDecoder LgDecoder;

/* `encoding` is one that iconv knows, or NULL for files that are to be UTF-8 already: those pass unchecked. */
LgDecoder *lg_decoder_new(GPtrArray *inputs, LgFetchOptions options, const char *encoding, LgPool *pool,
                          GCancellable *cancel);

/* As lg_fetch_next(), with sizes and offsets counted after expanding. A file's last chunk may be empty. `n_bytes` is
 * how much of the stored file the chunk stands for: these add up to its size only if it has been read to its end. */
gboolean lg_decoder_next(LgDecoder *decoder, LgChunk *out, size_t *n_bytes, GError **error);

void lg_decoder_free(LgDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgDecoder, lg_decoder_free)

/* Fails, naming the file, the line and the key `encoding`, unless `text`, which starts on `line`, is UTF-8. */
gboolean lg_check_utf8(const char *text, size_t length, const char *path, uint64_t line, GError **error);
