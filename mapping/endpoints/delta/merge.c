#include "mapping/endpoints/delta/merge.h"

#include "common/log.h"
#include "mapping/endpoints/delta/merge_pass.h"
#include "mapping/endpoints/delta/values.h"
#include "mapping/endpoints/merge/writer.h"

/* Narrows the table's files down by the log, then by their keys, and last by their values. */
static gboolean find_touched(const LgMergeWriter *merge, GPtrArray *touched, GError **error) {
    const LgDeltaTarget *target = (const LgDeltaTarget *)merge->columns.target;
    g_autoptr(GArray) tests = lg_changes_tests(&merge->changes, target->snapshot->schema->count);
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

static gboolean apply(LgMergeWriter *merge, GError **error) {
    const LgDeltaTarget *target = (const LgDeltaTarget *)merge->columns.target;
    g_autoptr(GPtrArray) touched = g_ptr_array_new();
    LgMergeCounts counts = {0};
    if ((target->snapshot && merge->changes.count && !find_touched(merge, touched, error)) ||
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

LgWriter *lg_delta_merge_new(LgDeltaTarget *target, GError **error) {
    LgMergeWriter *merge = lg_merge_writer_new(&target->base, target->shape, apply, error);
    return merge ? &merge->base : NULL;
}
