/* Listings. They go through the Blob API, which alone gives metadata, except for the items of a workspace. */
#include "connectors/azure/list.h"

#include <jansson.h>

#include "common/log.h"
#include "connectors/azure/object.h"

typedef struct {
    LgLake *lake;
    const char *path;
    gboolean recursive;
    gboolean peek; /* Only find out whether there is anything. */
    LgListPage page;
    void *data;

    gboolean occupied, stopped;
    char *prefix;        /* What the service puts before each name. */
    char *marker;        /* For the next page. */
    GPtrArray *objects;  /* Of this page. */
    GHashTable *files;   /* Paths in this page. On a flat account a file hides a folder of its name, as in a stat. */
    GHashTable *folders; /* Paths given so far. A flat account shows a folder many times, or only implies it. */
} Listing;

static void clear_listing(Listing *listing) {
    g_free(listing->prefix);
    g_free(listing->marker);
    g_clear_pointer(&listing->objects, g_ptr_array_unref);
    g_clear_pointer(&listing->files, g_hash_table_unref);
    g_clear_pointer(&listing->folders, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, clear_listing)

/* Takes `object`. */
static void add_object(Listing *listing, LgObject *object) {
    if (object->kind != LG_OBJECT_FOLDER) {
        g_hash_table_add(listing->files, object->path);
    } else if (g_hash_table_contains(listing->files, object->path) ||
               !g_hash_table_add(listing->folders, g_strdup(object->path))) {
        lg_object_unref(object);
        return;
    }
    g_ptr_array_add(listing->objects, object);
}

static void add_folders_above(Listing *listing, const char *path) {
    g_autofree char *parent = lg_store_parent(path);
    if (strlen(parent) <= strlen(listing->path) || g_hash_table_contains(listing->folders, parent))
        return;
    add_folders_above(listing, parent);
    add_object(listing, lg_object_new(parent, LG_OBJECT_FOLDER));
}

static gboolean add_entry(Listing *listing, const LgXml *entry, LgObjectKind kind, GError **error) {
    const char *given = lg_xml_text(entry, "Name");
    if (!given || !g_str_has_prefix(given, listing->prefix))
        return lg_fail(error, LG_ERROR_FAILED, "the service listed a name from outside the folder");
    listing->occupied = TRUE;
    g_autofree char *name = g_strdup(given + strlen(listing->prefix));
    if (!*name) /* Some tools mark a folder with a blob named "folder/". */
        return TRUE;
    if (g_str_has_suffix(name, "/")) {
        name[strlen(name) - 1] = '\0';
        kind = LG_OBJECT_FOLDER;
    }
    if (!*name || !lg_store_path_is_valid(name)) {
        lg_log(LG_LOG_WARNING, "%s: the blob \"%s\" is left out: no file can have its name", listing->lake->store.name,
               given);
        return TRUE;
    }
    g_autofree char *path = lg_store_join(listing->path, name);
    LgObject *object = lg_lake_object_from_entry(path, kind, entry, error);
    if (!object)
        return FALSE;
    add_folders_above(listing, path);
    add_object(listing, object);
    return TRUE;
}

static gboolean fetch_blob_page(Listing *listing, LgCall *call, const char *group, GCancellable *cancel,
                                GError **error) {
    lg_query_add(call->query, "marker", listing->marker);
    lg_query_add(call->query, "maxresults", listing->peek ? "1" : NULL);
    if (!lg_call_send(call, cancel, error))
        return FALSE;
    g_autoptr(LgXml) page = lg_xml_parse(call->reply.body, "EnumerationResults", error);
    if (!page)
        return FALSE;
    /* Blobs first: the one that marks a folder has its attributes, and a prefix has not. */
    for (LgObjectKind kind = LG_OBJECT_FILE; kind <= LG_OBJECT_FOLDER; kind++)
        for (const LgXml *entry = lg_xml_items(page, group); entry; entry = entry->next)
            if (g_str_equal(entry->name, "Blob") == (kind == LG_OBJECT_FILE) && !add_entry(listing, entry, kind, error))
                return FALSE;
    g_free(listing->marker);
    listing->marker = g_strdup(lg_xml_text(page, "NextMarker"));
    return TRUE;
}

static gboolean fetch_filesystems(Listing *listing, GCancellable *cancel, GError **error) {
    g_autoptr(LgCall) call = lg_call_new(listing->lake, "GET", LG_API_BLOB, NULL);
    lg_query_add(call->query, "comp", "list");
    return fetch_blob_page(listing, call, "Containers", cancel, error);
}

static char *blob_prefix(const LgLake *lake, const char *path) {
    g_autofree char *location = lg_lake_location(lake, path);
    const char *slash = strchr(location, '/');
    return slash ? g_strconcat(slash + 1, "/", NULL) : g_strdup("");
}

LgCall *lg_lake_list_blobs(LgLake *lake, const char *path) {
    LgCall *call = lg_call_new(lake, "GET", LG_API_BLOB, path);
    call->location[strcspn(call->location, "/")] = '\0';
    g_autofree char *prefix = blob_prefix(lake, path);
    lg_query_add(call->query, "restype", "container");
    lg_query_add(call->query, "comp", "list");
    lg_query_add(call->query, "prefix", *prefix ? prefix : NULL);
    return call;
}

static gboolean fetch_blobs(Listing *listing, GCancellable *cancel, GError **error) {
    g_autoptr(LgCall) call = lg_lake_list_blobs(listing->lake, listing->path);
    lg_query_add(call->query, "delimiter", listing->recursive ? NULL : "/");
    lg_query_add(call->query, "include", "metadata");
    return fetch_blob_page(listing, call, "Blobs", cancel, error);
}

static gboolean fetch_items(Listing *listing, GCancellable *cancel, GError **error) {
    g_autoptr(LgCall) call = lg_call_new(listing->lake, "GET", LG_API_DFS, listing->path);
    lg_query_add(call->query, "resource", "filesystem");
    lg_query_add(call->query, "recursive", "false");
    lg_query_add(call->query, "continuation", listing->marker);
    if (!lg_call_send(call, cancel, error))
        return FALSE;
    json_auto_t *page = json_loadb(call->reply.body->str, call->reply.body->len, 0, NULL);
    const json_t *items = json_object_get(page, "paths");
    if (!json_is_array(items))
        return lg_fail(error, LG_ERROR_FAILED, "the reply is not a list of items; check the endpoint");
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        LgXml name = {"Name", (char *)json_string_value(json_object_get(item, "name"))};
        LgXml modified = {"Last-Modified", (char *)json_string_value(json_object_get(item, "lastModified"))};
        LgXml properties = {"Properties", .first = &modified, .next = &name};
        if (!add_entry(listing, &(LgXml){.first = &properties}, LG_OBJECT_FOLDER, error))
            return FALSE;
    }
    g_free(listing->marker);
    listing->marker = g_strdup(lg_call_header(call, "x-ms-continuation"));
    return TRUE;
}

static gboolean run_listing(Listing *listing, GCancellable *cancel, GError **error);

/* No one request reaches below the account, or below a workspace. */
static gboolean descend(Listing *listing, GCancellable *cancel, GError **error) {
    GHashTableIter folders;
    g_hash_table_iter_init(&folders, listing->folders);
    for (void *path; !listing->stopped && g_hash_table_iter_next(&folders, &path, NULL);) {
        g_auto(Listing) inner = {listing->lake, path, TRUE, FALSE, listing->page, listing->data};
        if (!run_listing(&inner, cancel, error))
            return FALSE;
        listing->stopped = inner.stopped;
    }
    return TRUE;
}

static gboolean run_listing(Listing *listing, GCancellable *cancel, GError **error) {
    unsigned depth = lg_lake_depth(listing->lake, listing->path);
    gboolean (*fetch)(Listing *, GCancellable *, GError **) = fetch_blobs;
    if (depth == 0)
        fetch = fetch_filesystems;
    else if (depth == 1 && lg_lake_is_onelake(listing->lake))
        fetch = fetch_items;
    listing->prefix = blob_prefix(listing->lake, listing->path);
    listing->files = g_hash_table_new(g_str_hash, g_str_equal);
    listing->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    do { /* A page may be empty and still not be the last. */
        g_hash_table_remove_all(listing->files);
        g_clear_pointer(&listing->objects, g_ptr_array_unref);
        listing->objects = g_ptr_array_new_with_free_func((GDestroyNotify)lg_object_unref);
        if (!fetch(listing, cancel, error))
            return FALSE;
        listing->stopped = listing->peek ? listing->occupied
                                         : listing->objects->len && !listing->page(listing->objects, listing->data);
    } while (!listing->stopped && listing->marker && *listing->marker);
    return fetch == fetch_blobs || !listing->recursive || descend(listing, cancel, error);
}

gboolean lg_lake_is_occupied(LgLake *lake, const char *path, gboolean *occupied, GCancellable *cancel, GError **error) {
    g_auto(Listing) listing = {lake, path, .peek = TRUE};
    gboolean listed = run_listing(&listing, cancel, error);
    *occupied = listing.occupied;
    return listed;
}

gboolean lg_lake_list(LgStore *store, const char *path, gboolean recursive, LgListPage page, void *data,
                      GCancellable *cancel, GError **error) {
    g_auto(Listing) listing = {(LgLake *)store, path, recursive, FALSE, page, data};
    if (lg_lake_check_name(listing.lake, path, NULL) && !run_listing(&listing, cancel, error))
        return FALSE;
    if (listing.occupied)
        return TRUE;
    /* To the Blob API an empty folder, a missing one and a file look alike. */
    g_autoptr(LgObject) folder = lg_lake_stat(store, path, cancel, error);
    return folder && (folder->kind == LG_OBJECT_FOLDER || lg_store_refuse(error, LG_ERROR_NOT_FOLDER));
}
