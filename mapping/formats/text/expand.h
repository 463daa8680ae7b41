/* A source's files as chunks, with those that are gzip or zstd expanded. Threads: one at a time. */
#pragma once
#include "mapping/formats/fetch.h"

/* Past its first GiB of text, a file may expand this many times. */
#define LG_MAX_EXPANSION 5000

typedef struct LgExpander LgExpander;

LgExpander *lg_expander_new(GPtrArray *inputs, LgFetchOptions options, LgPool *pool, GCancellable *cancel);

/* As lg_fetch_next(), with sizes, offsets and the head all counted in expanded bytes. `n_bytes` is how much of the
 * stored file the chunk stands for. These add up to the file's size only if it has been read to its end. */
gboolean lg_expander_next(LgExpander *expander, LgChunk *out, size_t *n_bytes, GError **error);

void lg_expander_free(LgExpander *expander);
