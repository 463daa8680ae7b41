/* One stream of a stripe, expanded chunk by chunk as it is read, and the runs in it. Failure sticks, in `bytes.failed`,
 * and reads then give zeros. Threads: one at a time. */
#pragma once
#include <stdatomic.h>

#include "common/cursor.h"
#include "mapping/formats/orc/format.h"
#include "mapping/formats/ranges.h"

/* What the streams of one stripe share, from any thread. */
typedef struct {
    LgCodec codec;
    size_t block_size;
    LgPool *pool;
    const LgInput *input;
    GCancellable *cancel;
    _Atomic int64_t room; /* How many more bytes they may hold at once. Below zero: that is why one failed. */
} LgOrcChunking;

typedef struct {
    LgCursor bytes; /* Expanded, and followed by LG_PADDING. */
    bool is_v2;     /* Of its integers. */
    GError *error;  /* Set if it failed because the file could not be read. */

    /* Private. */
    LgCursor chunks;
    LgRange unfetched; /* What follows `chunks`. */
    LgBuffer fetched;
    LgOrcChunking *chunking;
    LgBuffer buffer;
    int64_t *run; /* What a read left of its last run. */
    unsigned run_at, run_length;
    uint8_t byte, bits_left, repeated;
    bool repeats;
} LgOrcStream;

/* Borrows `chunking` and `stored`, which is padded. */
void lg_orc_stream_init(LgOrcStream *stream, LgOrcChunking *chunking, const char *stored, size_t length);

/* A stream that is fetched bit by bit, by the thread that reads it. */
void lg_orc_stream_init_in_file(LgOrcStream *stream, LgOrcChunking *chunking, LgRange place);
void lg_orc_stream_clear(LgOrcStream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LgOrcStream, lg_orc_stream_clear)

void lg_orc_stream_expand(LgOrcStream *stream, size_t wanted);

static inline bool lg_orc_stream_has_chunks(const LgOrcStream *stream) {
    return stream->chunks.left || stream->unfetched.length;
}

/* `bytes`, with at least `wanted` left unless the stream ends first. Ends the life of what was taken before. */
static inline LgCursor *lg_orc_stream_fill(LgOrcStream *stream, size_t wanted) {
    if (G_UNLIKELY(stream->bytes.left < wanted && lg_orc_stream_has_chunks(stream)))
        lg_orc_stream_expand(stream, wanted);
    return &stream->bytes;
}

/* A stream is read by only one of these. */
void lg_orc_read_bytes(LgOrcStream *stream, uint8_t *out, size_t count);
void lg_orc_read_bits(LgOrcStream *stream, uint8_t *out, size_t count); /* One to a byte. */
void lg_orc_read_integers(LgOrcStream *stream, bool is_signed, int64_t *out, size_t count);
