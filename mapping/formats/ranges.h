/* Chosen ranges of one file, such as the needed columns of a row group. Near neighbours share a request.
 * Threads: one at a time, not necessarily the same. */
#pragma once
#include "mapping/formats/fetch.h"

typedef struct {
    uint64_t offset, length;
} LgRange;

typedef struct LgRanges LgRanges;

/* Copies `ranges`, which lie inside the file, in any order. A remote file starts to download at once. */
LgRanges *lg_ranges_start(const LgInput *input, const LgRange *ranges, size_t count, LgPool *pool,
                          GCancellable *cancel);

/* Returns once all have arrived. A local file is read here, by the worker whose cache it should land in. */
gboolean lg_ranges_wait(LgRanges *ranges, GError **error);

/* The bytes of range `index`, followed by LG_PADDING readable ones. */
const char *lg_ranges_data(const LgRanges *ranges, size_t index);

/* How many bytes of `input` are worth starting before they are wanted: 0 for a local file. */
uint64_t lg_ranges_window(const LgInput *input, const LgPool *pool);

/* May be called at any point. */
void lg_ranges_free(LgRanges *ranges);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgRanges, lg_ranges_free)
