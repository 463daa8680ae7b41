/* Compression of whole blocks. Threads: any. */
#pragma once
#include "common/buffer.h"

typedef enum { LG_CODEC_DEFAULT, LG_CODEC_NONE, LG_CODEC_SNAPPY } LgCodec;

/* Appends one block, of 1 byte to 2 GiB, to `out`. The format has already chosen what LG_CODEC_DEFAULT means. */
void lg_codec_compress(LgCodec codec, const char *data, size_t length, LgBuffer *out);

/* The same for bytes that are not expected to shrink: as little work as the codec allows. */
void lg_codec_store(LgCodec codec, const char *data, size_t length, LgBuffer *out);
