/* Attributes, new folders and removal. */
#include "connectors/azure/object.h"
#include "connectors/azure/shortcut.h"

/* Tells one change of attributes from another, as the tag must stay that of the write. */
#define META_CHANGE LG_META "lakegate_change"

/* A flat account's folder is an empty blob that says it is one. DFS takes the same metadata in one header. */
static void describe_folder(LgCall *call, const GPtrArray *metadata) {
    if (call->api == LG_API_BLOB) {
        lg_headers_add(call->headers, "x-ms-blob-type", "BlockBlob");
        lg_headers_add(call->headers, LG_META_FOLDER, "true");
        lg_headers_add_all(call->headers, metadata);
        return;
    }
    g_autoptr(GString) properties = g_string_new("");
    for (unsigned i = 0; i < metadata->len; i++) {
        const char *name = (char *)metadata->pdata[i] + strlen(LG_META), *value = lg_header_value(name);
        g_autofree char *encoded = g_base64_encode((const guchar *)value, strlen(value));
        g_string_append_printf(properties, "%s%.*s=%s", i ? "," : "", (int)strcspn(name, ":"), name, encoded);
    }
    lg_query_add(call->query, "resource", "directory");
    lg_headers_add(call->headers, "x-ms-properties", "%s", properties->str);
}

static LgObject *create_folder(LgLake *lake, LgApi api, const char *path, const LgAttributes *attributes,
                               GCancellable *cancel, GError **error) {
    g_autofree char *tag = g_uuid_string_random();
    g_autoptr(GPtrArray) metadata = lg_headers_new();
    lg_headers_add(metadata, LG_META_TAG, "%s", tag);
    lg_lake_add_attributes(metadata, attributes);
    g_autoptr(LgCall) call = lg_call_new(lake, "PUT", api, path);
    describe_folder(call, metadata);
    call->condition.absent = true;
    call->proof.header = LG_META_TAG;
    call->proof.value = tag;
    if (!lg_call_send(call, cancel, error))
        return NULL;
    return lg_lake_object_made(call, path, &(LgObject){.kind = LG_OBJECT_FOLDER, .attributes = *attributes}, error);
}

LgObject *lg_lake_make_folder(LgStore *store, const char *path, const LgAttributes *attributes, GCancellable *cancel,
                              GError **error) {
    LgLake *lake = (LgLake *)store;
    LgNamespace namespace = lg_lake_namespace(lake, path, cancel, error);
    gboolean flat = namespace == LG_NAMESPACE_FLAT, occupied = FALSE;
    if (!namespace || (flat && !lg_lake_is_occupied(lake, path, &occupied, cancel, error)) ||
        (occupied && !lg_store_refuse(error, LG_ERROR_EXISTS)))
        return NULL;
    return create_folder(lake, flat ? LG_API_BLOB : LG_API_DFS, path, attributes, cancel, error);
}

void lg_lake_keep_folder(LgStore *store, const char *path, GCancellable *cancel) {
    LgLake *lake = (LgLake *)store;
    g_autoptr(GError) failure = NULL;
    if (lg_lake_depth(lake, path) <= 1 || lg_lake_namespace(lake, path, cancel, &failure) != LG_NAMESPACE_FLAT)
        return;
    /* This is refused while names remain, or if the folder is marked already. */
    LgObject *marker = lg_lake_make_folder(store, path, &(LgAttributes){0}, cancel, &failure);
    g_clear_pointer(&marker, lg_object_unref);
}

/* Setting metadata replaces all of it, so what is not ours to change is sent back as it came. */
static void keep_other_metadata(const LgCall *head, LgCall *call) {
    for (unsigned i = 0; i < head->reply.headers->len; i++) {
        const char *line = head->reply.headers->pdata[i];
        g_autofree char *name = g_ascii_strdown(line, (gssize)strcspn(line, ":"));
        /* A hierarchy reports its folders with this key, but keeps it to itself. */
        gboolean reported = g_str_equal(name, LG_META_FOLDER) && lg_call_header(head, "x-ms-resource-type");
        if (g_str_has_prefix(name, LG_META) && !reported &&
            !g_strv_contains((const char *[]){LG_META_MODE, LG_META_MTIME, META_CHANGE, NULL}, name))
            g_ptr_array_add(call->headers, g_strdup(line));
    }
}

static LgObject *replace_attributes(const LgCall *head, const LgObject *object, const LgAttributes *attributes,
                                    GCancellable *cancel, GError **error) {
    g_autoptr(LgObject) now = lg_lake_object_from_headers(object->path, head->reply.headers, error);
    if (!now || (now->kind != object->kind && !lg_store_refuse(error, LG_ERROR_STALE)))
        return NULL;
    g_autofree char *change = g_uuid_string_random();
    g_autoptr(LgCall) call = lg_call_new(head->lake, "PUT", LG_API_BLOB, object->path);
    lg_query_add(call->query, "comp", "metadata");
    keep_other_metadata(head, call);
    lg_lake_add_attributes(call->headers, attributes);
    lg_headers_add(call->headers, META_CHANGE, "%s", change);
    call->condition.etag = object->etag ? object->etag : now->etag;
    call->proof.header = META_CHANGE;
    call->proof.value = change;
    now->attributes = *attributes;
    return lg_call_send(call, cancel, error) ? lg_lake_object_made(call, object->path, now, error) : NULL;
}

LgObject *lg_lake_set_attributes(LgStore *store, const LgObject *object, const LgAttributes *attributes,
                                 GCancellable *cancel, GError **error) {
    LgLake *lake = (LgLake *)store;
    g_autoptr(GError) failure = NULL;
    g_autoptr(LgCall) head = lg_call_head(lake, object->path, cancel, &failure);
    LgObject *result = head ? replace_attributes(head, object, attributes, cancel, &failure) : NULL;
    if (result)
        return result;
    if (object->kind == LG_OBJECT_FOLDER && lg_error_is(failure, LG_ERROR_NOT_FOUND)) {
        /* A folder that other names only imply needs a blob to keep attributes on. */
        g_autoptr(LgObject) implied = lg_lake_stat(store, object->path, cancel, error);
        return implied ? create_folder(lake, LG_API_BLOB, object->path, attributes, cancel, error) : NULL;
    }
    lg_store_gone_is_stale(&failure);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static gboolean delete_object(LgLake *lake, LgApi api, const LgObject *object, GCancellable *cancel, GError **error) {
    g_autoptr(LgCall) call = lg_call_new(lake, "DELETE", api, object->path);
    lg_query_add(call->query, "recursive", api == LG_API_DFS ? "false" : NULL);
    call->condition.etag = object->etag;
    g_autoptr(GError) failure = NULL;
    if (lg_call_send(call, cancel, &failure))
        return TRUE;
    if (lg_error_is(failure, LG_ERROR_STALE)) { /* The service may say this of a file that is gone, too. */
        g_autoptr(GError) unseen = NULL;
        g_autoptr(LgCall) head = lg_call_head(lake, object->path, cancel, &unseen);
        if (!head) {
            g_error_free(failure);
            failure = g_steal_pointer(&unseen);
        }
    }
    if (call->reply_lost && lg_error_is(failure, LG_ERROR_NOT_FOUND))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

static gboolean remove_folder(LgLake *lake, const LgObject *folder, GCancellable *cancel, GError **error) {
    LgNamespace namespace = lg_lake_namespace(lake, folder->path, cancel, error);
    gboolean flat = namespace == LG_NAMESPACE_FLAT, occupied = FALSE;
    if (!namespace || (flat && !lg_lake_is_occupied(lake, folder->path, &occupied, cancel, error)))
        return FALSE;
    if (occupied)
        return lg_store_refuse(error, LG_ERROR_NOT_EMPTY);

    /* Neither API can be told to delete only a folder, and a file may have taken the name. */
    g_autoptr(GError) failure = NULL;
    g_autoptr(LgCall) head = lg_call_head(lake, folder->path, cancel, &failure);
    if (!head) {
        if (flat && lg_error_is(failure, LG_ERROR_NOT_FOUND)) /* It was only implied, and went with its last file. */
            return TRUE;
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    g_autoptr(LgObject) now = lg_lake_object_from_headers(folder->path, head->reply.headers, error);
    return now && (now->kind == LG_OBJECT_FOLDER || lg_store_refuse(error, LG_ERROR_NOT_FOLDER)) &&
           delete_object(lake, flat ? LG_API_BLOB : LG_API_DFS, now, cancel, error);
}

gboolean lg_lake_remove(LgStore *store, const LgObject *object, GCancellable *cancel, GError **error) {
    LgLake *lake = (LgLake *)store;
    if (!lg_shortcuts_check_removal(lake, object, cancel, error))
        return FALSE;
    return object->kind == LG_OBJECT_FOLDER ? remove_folder(lake, object, cancel, error)
                                            : delete_object(lake, LG_API_BLOB, object, cancel, error);
}
