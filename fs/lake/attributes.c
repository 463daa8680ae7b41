/* truncate, chmod, utimens and extended attributes. */
#include "fs/lake/private.h"

static LgAttributes changed_attributes(LgAttributes attributes, const LgChange *change) {
    if (change->has_mode) {
        attributes.has_mode = true;
        attributes.mode = change->mode & 07777;
    }
    if (change->has_mtime) {
        attributes.has_mtime = true;
        attributes.mtime = change->mtime;
    }
    return attributes;
}

/* The root, a filesystem or a folder that Fabric manages. `cp -a` and rsync set those of the folder that they fill. */
static bool has_fixed_attributes(const LgLakefsNode *node) {
    g_autoptr(GError) refusal = NULL;
    return lg_lakefs_is_folder(node) &&
           !lg_store_check_writable(lg_lakefs_of(node)->channel.store, node->version->path, LG_OBJECT_FOLDER,
                                    &refusal) &&
           lg_error_is(refusal, LG_ERROR_FORBIDDEN);
}

static gboolean store_attributes(LgLakefsNode *node, const LgChange *change, const LgCall *call, GError **error) {
    LgStat now;
    if (!lg_lakefs_stat(&node->node, &now, call, error))
        return FALSE;
    if (has_fixed_attributes(node))
        return TRUE;
    if ((!change->has_mode || (change->mode & 07777) == (now.mode & 07777)) &&
        (!change->has_mtime || change->mtime == now.mtime))
        return TRUE;

    /* Setting attributes makes a new version, whose time must not become the file's. */
    LgAttributes attributes = node->attributes;
    if (!lg_lakefs_is_folder(node))
        attributes = changed_attributes(attributes, &(LgChange){.has_mtime = true, .mtime = now.mtime});
    attributes = changed_attributes(attributes, change);

    GError *failure = NULL;
    LgLakefs *lake = lg_lakefs_of(node);
    g_autoptr(LgObject) version =
        lake->backlog
            ? lg_backlog_set_attributes(lake->backlog, node->version, &attributes, call->cancel, &failure)
            : lg_store_set_attributes(lake->channel.store, node->version, &attributes, call->cancel, &failure);
    if (!version)
        return lg_lakefs_fail(node, failure, error);
    lg_lakefs_adopt(node, version);
    return TRUE;
}

static gboolean apply(LgLakefsNode *node, const LgChange *change, const LgCall *call, GError **error) {
    if (change->has_size && change->size != node->size && !lg_lakefs_resize(node, change->size, error))
        return FALSE;
    if (!node->dirty && node->standing != LG_UNLINKED)
        return store_attributes(node, change, call, error);

    /* They go up with the content, in the same request. */
    g_mutex_lock(&lg_lakefs_of(node)->lock);
    node->attributes = changed_attributes(node->attributes, change);
    g_mutex_unlock(&lg_lakefs_of(node)->lock);
    return node->n_writers || lg_lakefs_commit_soon(node, call->cancel, error);
}

gboolean lg_lakefs_change(LgNode *base, LgHandle *handle, const LgChange *change, LgStat *stat, const LgCall *call,
                          GError **error) {
    LgLakefsNode *node = lg_lakefs_node(base);
    g_auto(LgClaim) claim = {0};
    if (!lg_claim(&claim, node, NULL, call->cancel, error))
        return FALSE;
    if (node->standing == LG_SUPERSEDED && !node->dirty)
        return lg_lakefs_fail_stale(node, error);
    if (change->has_size && !node->n_writers && !node->dirty &&
        !lg_lakefs_confirm(node, LG_ASK_ALWAYS, call->cancel, error))
        return FALSE;

    gboolean done = apply(node, change, call, error) && lg_lakefs_stat(base, stat, call, error);
    lg_lakefs_settle(node);
    return done;
}

char *lg_lakefs_property(LgNode *base, const char *name) {
    LgLakefsNode *node = lg_lakefs_node(base);
    LgLakefs *lake = lg_lakefs_of(node);
    g_autofree char *path = lg_node_path(base);
    if (g_str_equal(name, "url"))
        return lg_store_url(lake->channel.store, path);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lake->lock);
    bool stored = node->version && !node->dirty && !lg_is_provisional(node->version);
    return g_str_equal(name, "etag") && stored ? g_strdup(lg_object_current(node->version)->etag) : NULL;
}
