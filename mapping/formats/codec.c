#include "mapping/formats/codec.h"

#include <snappy-c.h>

void lg_codec_compress(LgCodec codec, const char *data, size_t length, LgBuffer *out) {
    if (codec != LG_CODEC_SNAPPY) {
        lg_codec_store(codec, data, length, out);
        return;
    }
    size_t size = snappy_max_compressed_length(length);
    snappy_status status = snappy_compress(data, length, lg_buffer_reserve(out, size), &size);
    g_assert(status == SNAPPY_OK);
    out->length += size;
}

void lg_codec_store(LgCodec codec, const char *data, size_t length, LgBuffer *out) {
    if (codec == LG_CODEC_SNAPPY) {
        enum { LITERAL_WITH_LONG_LENGTH = 63 << 2 };
        guint32 last = GUINT32_TO_LE(length - 1);
        lg_buffer_append_varint(out, length);
        lg_buffer_append_byte(out, LITERAL_WITH_LONG_LENGTH);
        lg_buffer_append(out, &last, sizeof last);
    }
    lg_buffer_append(out, data, length);
}
