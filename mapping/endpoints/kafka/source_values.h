/* The decoder for a topic's values, by its format. */
#pragma once
#include "mapping/endpoints/source.h"
#include "mapping/formats/messages.h"

/* `remembered` is what an earlier decoder gave, or NULL. */
LgDecoder *lg_topic_decoder_open(const LgSource *source, const char *remembered, GError **error);

/* A text or binary column of `count` views, which lie `stride` bytes apart. Text that is not UTF-8 is a row error that
 * ends with `advice`. */
LgColumn lg_topic_bytes_column(LgContext *context, LgType type, const LgView *first, size_t stride, size_t count,
                               const char *advice);
