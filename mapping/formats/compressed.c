#include "mapping/formats/compressed.h"

typedef struct {
    LgWriter base;
    LgWriter *text;
    LgCodec codec;
    LgPool *pool;
    bool has_member;
} Writer;

struct LgEncoder {
    const Writer *writer;
    LgEncoder *text;
};

struct LgPart {
    const LgWriterOps *ops;
    LgPart *text;       /* Emptied. Writing it still gives what must come first, such as a header. */
    GPtrArray *members; /* GBytes */
};

typedef struct {
    LgSink base;
    Writer *writer;
    LgSink *file;
} CompressingSink;

static GBytes *compress(const Writer *writer, GBytes *text) {
    g_auto(LgBuffer) roomy = {.pool = writer->pool};
    size_t length = g_bytes_get_size(text);
    lg_codec_compress(writer->codec, length ? g_bytes_get_data(text, NULL) : "", length, &roomy);
    LgBuffer fitted = {.pool = writer->pool}; /* It may wait long to go up. */
    lg_buffer_append(&fitted, roomy.data, roomy.length);
    return lg_buffer_steal(&fitted);
}

static gboolean write_compressed(LgSink *self, GBytes *text, GError **error) {
    CompressingSink *sink = (CompressingSink *)self;
    g_autoptr(GBytes) member = compress(sink->writer, text);
    sink->writer->has_member = true;
    return sink->file->write(sink->file, member, error);
}

static LgEncoder *new_encoder(const LgWriter *self) {
    const Writer *writer = (const Writer *)self;
    LgEncoder *encoder = g_new(LgEncoder, 1);
    *encoder = (LgEncoder){writer, writer->text->ops->new_encoder(writer->text)};
    return encoder;
}

static void encode(LgEncoder *encoder, LgContext *context, LgBatch *batch) {
    encoder->writer->text->ops->encode(encoder->text, context, batch);
}

static LgPart *finish_part(LgEncoder *encoder) {
    LgPart *part = g_new(LgPart, 1);
    part->ops = encoder->writer->text->ops;
    part->text = part->ops->finish_part(encoder->text);
    part->members = part->ops->take_text(part->text);
    for (guint i = 0; i < part->members->len; i++) {
        g_autoptr(GBytes) text = part->members->pdata[i];
        part->members->pdata[i] = compress(encoder->writer, text);
    }
    return part;
}

static gboolean write_part(LgWriter *self, LgPart *part, LgSink *file, GError **error) {
    Writer *writer = (Writer *)self;
    CompressingSink sink = {{write_compressed}, writer, file};
    if (!part->ops->write_part(writer->text, part->text, &sink.base, error))
        return FALSE;
    for (guint i = 0; i < part->members->len; i++) {
        writer->has_member = true;
        if (!file->write(file, part->members->pdata[i], error))
            return FALSE;
    }
    return TRUE;
}

static gboolean finish(LgWriter *self, LgSink *file, GError **error) {
    Writer *writer = (Writer *)self;
    CompressingSink sink = {{write_compressed}, writer, file};
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0); /* To gunzip, a file with no member is a broken one. */
    return writer->text->ops->finish(writer->text, &sink.base, error) &&
           (writer->has_member || write_compressed(&sink.base, nothing, error));
}

static void free_part(LgPart *part) {
    part->ops->free_part(part->text);
    g_ptr_array_unref(part->members);
    g_free(part);
}

static void free_encoder(LgEncoder *encoder) {
    encoder->writer->text->ops->free_encoder(encoder->text);
    g_free(encoder);
}

static void free_writer(LgWriter *self) {
    Writer *writer = (Writer *)self;
    writer->text->ops->free(writer->text);
    g_free(writer);
}

LgWriter *lg_compressed_writer_new(LgWriter *text, LgCodec codec, LgPool *pool) {
    static const LgWriterOps ops = {new_encoder, encode,    finish_part,  write_part,
                                    finish,      free_part, free_encoder, free_writer};
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){{&ops, text->need}, text, codec, pool};
    return &writer->base;
}
