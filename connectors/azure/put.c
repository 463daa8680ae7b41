/* Writing a file in one request, and the steps that files in blocks share with that. */
#include "connectors/azure/put.h"

#include "connectors/azure/object.h"

static LgObject *publish(const LgWrite *write, LgCall *call, const char *path, GCancellable *cancel, GError **error) {
    const LgCommit *commit = write->commit;
    call->proof.header = LG_META_TAG;
    call->proof.value = commit->tag;
    lg_headers_add(call->headers, LG_META_TAG, "%s", commit->tag);
    if (commit->symlink)
        lg_headers_add(call->headers, LG_META_SYMLINK, "true");
    lg_lake_add_attributes(call->headers, &commit->attributes);
    if (write->legacy->headers)
        lg_headers_add_all(call->headers, write->legacy->headers);
    if (!lg_call_send(call, cancel, error)) {
        if (call->condition.etag)
            lg_store_gone_is_stale(error);
        return NULL;
    }
    LgObject like = {.kind = commit->symlink ? LG_OBJECT_SYMLINK : LG_OBJECT_FILE,
                     .size = write->size,
                     .tag = (char *)commit->tag,
                     .attributes = commit->attributes};
    return lg_lake_object_made(call, path, &like, error);
}

LgObject *lg_write_in_place(const LgWrite *write, LgCall *call, const char *path, GCancellable *cancel,
                            GError **error) {
    call->condition = write->commit->condition;
    g_autoptr(LgObject) file = publish(write, call, path, cancel, error);
    if (!file || lg_legacy_apply(call->lake, write->legacy, file, NULL, error))
        return g_steal_pointer(&file);
    g_prefix_error(error, "the content was stored, but: ");
    return NULL;
}

LgObject *lg_write_by_rename(const LgWrite *write, LgCall *call, const char *temporary, const char *path,
                             GCancellable *cancel, GError **error) {
    LgStore *store = &call->lake->store;
    g_autoptr(LgObject) staged = publish(write, call, temporary, cancel, error);
    if (!staged)
        return NULL;
    LgObject *moved = lg_legacy_apply(call->lake, write->legacy, staged, cancel, error)
                          ? lg_lake_rename(store, staged, path, write->commit->condition, cancel, error)
                          : NULL;
    if (!moved)
        lg_lake_remove(store, staged, NULL, NULL);
    return moved;
}

gboolean lg_write_check_name_is_no_folder(LgLake *lake, const char *path, const LgCommit *commit, GCancellable *cancel,
                                          GError **error) {
    if (commit->condition.etag) /* Only a file has it. */
        return TRUE;
    LgNamespace namespace = lg_lake_namespace(lake, path, cancel, error);
    gboolean occupied = FALSE;
    if (!namespace || (namespace == LG_NAMESPACE_FLAT && !lg_lake_is_occupied(lake, path, &occupied, cancel, error)))
        return FALSE;
    return !occupied || lg_store_refuse(error, commit->condition.absent ? LG_ERROR_EXISTS : LG_ERROR_IS_FOLDER);
}

static LgCall *new_put(LgLake *lake, const char *path, const GPtrArray *content) {
    LgCall *call = lg_call_new(lake, "PUT", LG_API_BLOB, path);
    lg_headers_add(call->headers, "x-ms-blob-type", "BlockBlob");
    call->body = content;
    return call;
}

static LgObject *create(LgLake *lake, const char *path, const GPtrArray *content, LgCommit commit, GCancellable *cancel,
                        GError **error) {
    commit.condition.absent = true;
    g_autoptr(LgCall) call = new_put(lake, path, content);
    return lg_write_in_place(&(LgWrite){lg_content_size(content), &commit, &(LgLegacy){0}}, call, path, cancel, error);
}

static LgObject *replace(LgLake *lake, const char *path, const GPtrArray *content, const LgCommit *commit,
                         GCancellable *cancel, GError **error) {
    g_auto(LgLegacy) legacy = {0};
    g_autofree char *sheltered = NULL;
    if (!lg_legacy_read(lake, path, &legacy, cancel, error) ||
        (legacy.acl && !(sheltered = lg_shelter_make(lake, path, commit->tag, cancel, error))))
        return NULL;
    LgWrite write = {lg_content_size(content), commit, &legacy};
    g_autoptr(LgCall) call = new_put(lake, sheltered ? sheltered : path, content);
    if (!sheltered)
        return lg_write_in_place(&write, call, path, cancel, error);
    LgObject *file = lg_write_by_rename(&write, call, sheltered, path, cancel, error);
    lg_shelter_remove(lake, sheltered);
    return file;
}

LgObject *lg_lake_put(LgStore *store, const char *path, GPtrArray *content, const LgCommit *commit,
                      GCancellable *cancel, GError **error) {
    LgLake *lake = (LgLake *)store;
    if (!lg_write_check_name_is_no_folder(lake, path, commit, cancel, error))
        return NULL;
    if (commit->condition.absent)
        return create(lake, path, content, *commit, cancel, error);
    if (!commit->condition.etag) { /* Most names are free, and then there is nothing to ask about. */
        g_autoptr(GError) failure = NULL;
        LgObject *file = create(lake, path, content, *commit, cancel, &failure);
        if (file)
            return file;
        if (!lg_error_is(failure, LG_ERROR_EXISTS) && !lg_error_is(failure, LG_ERROR_NOT_FOLDER)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
    }
    return replace(lake, path, content, commit, cancel, error);
}
