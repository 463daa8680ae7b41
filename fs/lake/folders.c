/* Listing a folder, and making the things in one that need no draft: folders and symlinks. */
#include "fs/lake/private.h"

#include <limits.h>
#include <string.h>

GHashTable *lg_lakefs_uncommitted_names(LgNode *folder) {
    LgLakefs *lake = (LgLakefs *)folder->volume;
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lake->lock);
    g_autoptr(GPtrArray) children = lg_node_children(folder);
    for (guint i = 0; i < children->len; i++) {
        if (!lg_lakefs_node(children->pdata[i])->dirty)
            continue;
        g_autofree char *path = lg_node_path(children->pdata[i]);
        g_hash_table_add(names, g_strdup(lg_path_name(path)));
    }
    return names;
}

static void add_file(void *name, void *value, void *entries) {
    lg_entries_add(entries, name, S_IFREG);
}

static int compare_entries(const void *a, const void *b) {
    return strcmp((*(LgEntry *const *)a)->name, (*(LgEntry *const *)b)->name);
}

static GPtrArray *list_stored(LgNode *folder, const LgCall *call, GError **error) {
    LgLakefs *lake = (LgLakefs *)folder->volume;
    for (;;) {
        g_auto(LgInquiry) inquiry = {0};
        if (!lg_inquire(&inquiry, folder, call->cancel, error))
            return NULL;
        g_autofree char *path = lg_node_path(folder);
        g_autoptr(GPtrArray) objects = lg_walks_list(lake->walks, call->thread, path, call->cancel, error);
        g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lake->lock);
        if (!inquiry.crossed)
            return g_steal_pointer(&objects);
        g_clear_error(error);
    }
}

gboolean lg_lakefs_list(LgNode *folder, GPtrArray *entries, const LgCall *call, GError **error) {
    /* First, so that a file committed meanwhile is in one set or the other. */
    g_autoptr(GHashTable) uncommitted = lg_lakefs_uncommitted_names(folder);
    g_autoptr(GPtrArray) objects = list_stored(folder, call, error);
    if (!objects)
        return FALSE;

    g_hash_table_foreach(uncommitted, add_file, entries);
    for (guint i = 0; i < objects->len; i++) {
        const LgObject *object = objects->pdata[i];
        if (!g_hash_table_contains(uncommitted, lg_path_name(object->path)))
            lg_entries_add(entries, lg_path_name(object->path), lg_lakefs_type(object));
    }
    g_ptr_array_sort(entries, compare_entries);
    return TRUE;
}

gboolean lg_lakefs_sync_folder(LgNode *base, const LgCall *call, GError **error) {
    LgBacklog *backlog = ((LgLakefs *)base->volume)->backlog;
    g_autofree char *path = lg_node_path(base);
    g_autoptr(LgObject) folder = lg_object_new(path, LG_OBJECT_FOLDER);
    return !backlog || (lg_lakefs_commit_closed(base, call->cancel, error) &&
                        lg_backlog_sync(backlog, folder, call->cancel, error));
}

char *lg_lakefs_read_link(LgNode *base, const LgCall *call, GError **error) {
    LgLakefsNode *node = lg_lakefs_node(base);
    LgLakefs *lake = lg_lakefs_of(node);
    g_auto(LgClaim) claim = {0};
    if (!lg_claim(&claim, node, NULL, call->cancel, error))
        return NULL;
    if (!node->size || node->size >= PATH_MAX) {
        g_set_error(error, LG_ERROR, LG_ERROR_FAILED, "%s/%s: is marked as a symlink, but does not hold a path",
                    lake->name, node->version->path);
        return NULL;
    }
    GError *failure = NULL;
    g_autofree char *target = g_malloc0(node->size + 1);
    if (lg_store_read(lake->channel.store, node->version, 0, node->size, target, call->cancel, &failure))
        return g_steal_pointer(&target);
    lg_lakefs_fail(node, failure, error);
    return NULL;
}

static LgObject *put_link(LgStore *store, const char *path, const char *target, GCancellable *cancel, GError **error) {
    g_autoptr(GPtrArray) content = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(content, g_bytes_new(target, strlen(target)));
    return lg_store_put(store, path, content, &(LgCommit){.condition.absent = true, .symlink = true}, cancel, error);
}

/* Makes a symlink to `target` or, if that is NULL, a folder. */
static LgNode *make(LgNode *parent, const char *name, const char *target, mode_t mode, LgStat *stat, const LgCall *call,
                    GError **error) {
    g_autoptr(LgLakefsNode) node = lg_lakefs_new_node(parent, name);
    LgLakefs *lake = lg_lakefs_of(node);
    g_auto(LgClaim) claim = {0};
    if (!lg_claim(&claim, node, NULL, call->cancel, error))
        return NULL;

    g_autofree char *path = lg_node_path(&node->node);
    LgAttributes attributes = {.has_mode = !target, .mode = mode & 07777};
    g_autoptr(LgObject) object =
        lake->backlog ? lg_backlog_make(lake->backlog, path, target, &attributes, call->cancel, error)
        : target      ? put_link(lake->channel.store, path, target, call->cancel, error)
                      : lg_store_make_folder(lake->channel.store, path, &attributes, call->cancel, error);
    if (!object) {
        lg_catalog_forget(lake->catalog, path);
        return NULL;
    }
    if (!target)
        lg_catalog_record_empty(lake->catalog, path);
    lg_lakefs_adopt(node, object);
    lg_lakefs_stat(&node->node, stat, call, NULL);
    return lg_node_ref(&node->node);
}

LgNode *lg_lakefs_make_folder(LgNode *parent, const char *name, mode_t mode, LgStat *stat, const LgCall *call,
                              GError **error) {
    return make(parent, name, NULL, mode, stat, call, error);
}

LgNode *lg_lakefs_make_link(LgNode *parent, const char *name, const char *target, LgStat *stat, const LgCall *call,
                            GError **error) {
    return make(parent, name, target, 0, stat, call, error);
}
