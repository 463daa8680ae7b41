#include "mapping/endpoints/delta/merge.h"

#include "common/log.h"
#include "mapping/endpoints/delta/merge_pass.h"
#include "mapping/endpoints/delta/values.h"

typedef struct {
    LgWriter base;
    LgMergeColumns columns;
    LgChanges changes;
} Merge;

struct LgPart {
    LgBuffer block;
    size_t count;
};

struct LgEncoder {
    const Merge *merge;
    LgPart part;
};

static LgEncoder *new_encoder(const LgWriter *self) {
    const Merge *merge = (const Merge *)self;
    LgEncoder *encoder = g_new(LgEncoder, 1);
    *encoder = (LgEncoder){merge, {{merge->columns.target->base.session->pool}}};
    return encoder;
}

static void encode(LgEncoder *encoder, LgContext *context, LgBatch *batch) {
    const LgMergeColumns *columns = &encoder->merge->columns;
    encoder->part.count += lg_changes_encode(columns, context, batch, &encoder->part.block);
    batch->n_columns = columns->target->base.schema->count;
}

static LgPart *finish_part(LgEncoder *encoder) {
    LgPart *part = g_memdup2(&encoder->part, sizeof *part);
    encoder->part = (LgPart){{part->block.pool}};
    return part;
}

static gboolean write_part(LgWriter *self, LgPart *part, LgSink *sink, GError **error) {
    return !part->count || lg_changes_add(&((Merge *)self)->changes, &part->block, part->count, error);
}

/* Narrows the table's files down by the log, then by their keys, and last by their values. */
static gboolean find_touched(const Merge *merge, GPtrArray *touched, GError **error) {
    const LgDeltaTarget *target = merge->columns.target;
    g_autoptr(GArray) tests = lg_changes_tests(&merge->changes);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new(), unsure = g_ptr_array_new();
    for (guint i = 0; i < target->snapshot->files->len; i++) {
        LgDeltaFile *file = target->snapshot->files->pdata[i];
        if (!lg_delta_file_may_pass(target->snapshot->schema, file, tests))
            continue;
        g_ptr_array_add(candidates, file);
        lg_delta_transaction_read_file(target->transaction, json_string_value(json_object_get(file->add, "path")));
    }
    return lg_merge_sift(&merge->changes, candidates, tests, touched, unsure, error) &&
           lg_merge_sift(&merge->changes, unsure, tests, touched, NULL, error);
}

static gboolean finish(LgWriter *self, LgSink *sink, GError **error) {
    Merge *merge = (Merge *)self;
    const LgDeltaTarget *target = merge->columns.target;
    g_autoptr(GPtrArray) touched = g_ptr_array_new();
    LgMergeCounts counts = {0};
    if (!lg_changes_index(&merge->changes, error) ||
        (target->snapshot && merge->changes.count && !find_touched(merge, touched, error)) ||
        !lg_merge_rewrite_files(&merge->changes, touched, &counts, error) ||
        !lg_merge_insert_rest(&merge->changes, &counts, error))
        return FALSE;
    for (guint i = 0; i < touched->len; i++)
        lg_delta_target_remove(target, touched->pdata[i]);
    lg_log(LG_LOG_INFO, "merging into %s: rows inserted %zu, updated %zu, deleted %zu; files rewritten %u",
           target->base.location.shown, (size_t)counts.inserted, (size_t)counts.updated, (size_t)counts.deleted,
           touched->len);
    return target->files->ops->finish(target->files, NULL, error);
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
    Merge *merge = (Merge *)self;
    lg_changes_clear(&merge->changes);
    lg_merge_columns_clear(&merge->columns);
    g_free(merge);
}

LgWriter *lg_delta_merge_new(LgDeltaTarget *target, GError **error) {
    static const LgWriterOps ops = {new_encoder, encode,    finish_part,  write_part,
                                    finish,      free_part, free_encoder, free_writer};
    Merge *merge = g_new(Merge, 1);
    merge->base = (LgWriter){&ops, LG_NEED_VALUES};
    lg_changes_init(&merge->changes, &merge->columns);
    if (lg_merge_columns_init(&merge->columns, target, error))
        return &merge->base;
    free_writer(&merge->base);
    return NULL;
}
