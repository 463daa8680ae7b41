#include "mapping/endpoints/merge/writer.h"

struct LgPart {
    LgBuffer block;
    size_t count;
};

struct LgEncoder {
    const LgMergeWriter *merge;
    LgPart part;
};

static LgEncoder *new_encoder(const LgWriter *self) {
    const LgMergeWriter *merge = (const LgMergeWriter *)self;
    LgEncoder *encoder = g_new(LgEncoder, 1);
    *encoder = (LgEncoder){merge, {{merge->columns.target->session->pool}}};
    return encoder;
}

static void encode(LgEncoder *encoder, LgContext *context, LgBatch *batch) {
    const LgMergeColumns *columns = &encoder->merge->columns;
    if (encoder->merge->screen)
        encoder->merge->screen(encoder->merge, context, batch);
    encoder->part.count += lg_changes_encode(columns, context, batch, &encoder->part.block);
    batch->n_columns = columns->target->schema->count;
}

static LgPart *finish_part(LgEncoder *encoder) {
    LgPart *part = g_memdup2(&encoder->part, sizeof *part);
    encoder->part = (LgPart){{part->block.pool}};
    return part;
}

static gboolean write_part(LgWriter *self, LgPart *part, LgSink *sink, GError **error) {
    return !part->count || lg_changes_add(&((LgMergeWriter *)self)->changes, &part->block, part->count, error);
}

static gboolean finish(LgWriter *self, LgSink *sink, GError **error) {
    LgMergeWriter *merge = (LgMergeWriter *)self;
    return lg_changes_index(&merge->changes, error) && merge->apply(merge, error);
}

static void free_part(LgPart *part) {
    lg_buffer_clear(&part->block);
    g_free(part);
}

static void free_encoder(LgEncoder *encoder) {
    lg_buffer_clear(&encoder->part.block);
    g_free(encoder);
}

static void free_writer(LgWriter *self) {
    LgMergeWriter *merge = (LgMergeWriter *)self;
    lg_changes_clear(&merge->changes);
    lg_merge_columns_clear(&merge->columns);
    g_free(merge);
}

LgMergeWriter *lg_merge_writer_new(LgTarget *target, LgShape *shape, LgMergeApply *apply, GError **error) {
    static const LgWriterOps ops = {new_encoder, encode,    finish_part,  write_part,
                                    finish,      free_part, free_encoder, free_writer};
    LgMergeWriter *merge = g_new(LgMergeWriter, 1);
    *merge = (LgMergeWriter){{&ops, LG_NEED_VALUES}, .apply = apply};
    lg_changes_init(&merge->changes, &merge->columns);
    if (lg_merge_columns_init(&merge->columns, target, shape, error))
        return merge;
    free_writer(&merge->base);
    return NULL;
}
