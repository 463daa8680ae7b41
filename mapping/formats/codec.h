/* Compression. Threads: any. */
#pragma once
#include "common/buffer.h"
#include "common/error.h"

/* Each format's writer refuses those that the format lacks. */
typedef enum {
    LG_CODEC_DEFAULT,
    LG_CODEC_NONE,
    LG_CODEC_SNAPPY,
    LG_CODEC_GZIP,
    LG_CODEC_ZSTD,
    LG_CODEC_DEFLATE, /* Bare: no header and no checksum. */
    LG_CODEC_LZ4,     /* A bare block. */
    LG_CODEC_BROTLI,
    LG_CODEC_BZIP2,
    LG_CODEC_XZ,
    LG_CODEC_LZO, /* Only read, so its name is the NULL that ends the list. */
} LgCodec;
extern const char *const lg_codec_names[];

/* What a file's name says, in either case: gzip, zstd or none. */
LgCodec lg_codec_of_name(const char *name);

/* The name without that extension. */
char *lg_codec_strip(const char *name);

/* ".gz", ".zst" or "". */
const char *lg_codec_extension(LgCodec codec);

/* Appends one block, of 1 byte to 2 GiB, to `out`. The format has already chosen what LG_CODEC_DEFAULT means.
 * Blocks of gzip or zstd may be empty, and one after another they make a file of that kind. */
void lg_codec_compress(LgCodec codec, const char *data, size_t length, LgBuffer *out);

/* The same for bytes that are not expected to shrink: as little work as the codec allows. */
void lg_codec_store(LgCodec codec, const char *data, size_t length, LgBuffer *out);

/* Reads a gzip or zstd file front to back. Threads: one at a time. Errors: LG_ERROR_DATA. */
typedef struct LgInflater LgInflater;
typedef void (*LgInflated)(const char *text, size_t length, void *data);

LgInflater *lg_inflater_new(LgCodec codec, LgInflated take, void *data);

/* Takes the file's next bytes, under 4 GiB, and hands on what they hold. */
gboolean lg_inflater_feed(LgInflater *inflater, const char *bytes, size_t length, GError **error);

/* Instead of that, and without `take`: expands into `text`. Sets `length` and `room` to how much of each it used. */
gboolean lg_inflater_step(LgInflater *inflater, const char *bytes, size_t *length, char *text, size_t *room,
                          GError **error);

/* Fails if the file was cut short. */
gboolean lg_inflater_end(const LgInflater *inflater, GError **error);

void lg_inflater_free(LgInflater *inflater);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgInflater, lg_inflater_free)
