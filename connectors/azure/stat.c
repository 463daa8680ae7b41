/* What is at a name, and what kind of account this is. */
#include "connectors/azure/list.h"
#include "connectors/azure/object.h"

/* For identities that may list a folder but not ask about the account: only a hierarchy has permissions to list. */
static LgNamespace ask_by_listing(LgLake *lake, const char *path, GCancellable *cancel, GError **error) {
    g_autofree char *parent = lg_store_parent(path);
    g_autoptr(LgCall) call = lg_lake_list_blobs(lake, parent);
    lg_query_add(call->query, "delimiter", "/");
    lg_query_add(call->query, "maxresults", "1");
    lg_query_add(call->query, "include", "permissions");
    if (lg_call_send(call, cancel, error))
        return LG_NAMESPACE_HIERARCHICAL;
    if (!lg_call_refused(call, "InvalidQueryParameterValue"))
        return LG_NAMESPACE_UNKNOWN;
    g_clear_error(error);
    return LG_NAMESPACE_FLAT;
}

static LgNamespace ask_account(LgLake *lake, const char *path, GCancellable *cancel, GError **error) {
    /* A SAS for one filesystem may ask about the account only by way of that filesystem. */
    g_autoptr(LgCall) call =
        lg_call_new(lake, "GET", LG_API_BLOB, lake->connection->auth.method == LG_AUTH_SAS ? path : NULL);
    call->location[strcspn(call->location, "/")] = '\0';
    lg_query_add(call->query, "restype", "account");
    lg_query_add(call->query, "comp", "properties");
    if (lg_call_send(call, cancel, error)) {
        const char *enabled = lg_call_header(call, "x-ms-is-hns-enabled");
        return enabled && g_ascii_strcasecmp(enabled, "true") == 0 ? LG_NAMESPACE_HIERARCHICAL : LG_NAMESPACE_FLAT;
    }
    if (call->reply.status / 100 != 4)
        return LG_NAMESPACE_UNKNOWN;
    g_clear_error(error);
    return ask_by_listing(lake, path, cancel, error);
}

LgNamespace lg_lake_namespace(LgLake *lake, const char *path, GCancellable *cancel, GError **error) {
    LgNamespace namespace = lake->namespace;
    if (!namespace && (namespace = ask_account(lake, path, cancel, error)))
        lake->namespace = namespace;
    return namespace;
}

static LgObject *stat_top(LgLake *lake, const char *path, GCancellable *cancel, GError **error) {
    gboolean occupied;
    if (lg_lake_depth(lake, path) == 0 || lg_lake_is_occupied(lake, path, &occupied, cancel, error))
        return lg_object_new(path, LG_OBJECT_FOLDER);
    if (error && lg_error_is(*error, LG_ERROR_INVALID)) /* No filesystem can have that name, so none has. */
        (*error)->code = LG_ERROR_NOT_FOUND;
    return NULL;
}

LgObject *lg_lake_stat(LgStore *store, const char *path, GCancellable *cancel, GError **error) {
    LgLake *lake = (LgLake *)store;
    /* Asking would be wrong as well as useless: the service answers for "a" when asked about "a.". */
    g_autoptr(GError) flaw = NULL;
    if (!lg_lake_check_name(lake, path, &flaw)) {
        g_set_error(error, LG_ERROR, LG_ERROR_NOT_FOUND, "not found: %s", flaw->message);
        return NULL;
    }
    if (lg_lake_depth(lake, path) <= 1)
        return stat_top(lake, path, cancel, error);

    g_autoptr(GError) failure = NULL;
    g_autoptr(LgCall) head = lg_call_head(lake, path, cancel, &failure);
    if (head)
        return lg_lake_object_from_headers(path, head->reply.headers, error);
    if (lg_error_is(failure, LG_ERROR_NOT_FOUND)) {
        /* On a flat account, a folder may be no more than the start of other names. */
        LgNamespace namespace = lg_lake_namespace(lake, path, cancel, error);
        gboolean occupied = FALSE;
        if (!namespace ||
            (namespace == LG_NAMESPACE_FLAT && !lg_lake_is_occupied(lake, path, &occupied, cancel, error)))
            return NULL;
        if (occupied)
            return lg_object_new(path, LG_OBJECT_FOLDER);
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}
