/* link(2). A store has one name for each file, so a link is a copy that appears whole, and only if the name is free.
 * That is what programs rely on when they publish with link and unlink. */
#include "fs/lake/private.h"

enum { STRIDE = 1 << 20 };

static gboolean fill(LgDraft *copy, LgLakefsNode *source, const char *path, GCancellable *cancel, GError **error) {
    for (uint64_t offset = 0; offset < source->size;) {
        g_autoptr(GPtrArray) pieces = lg_content_new(NULL);
        if (!lg_lakefs_read_claimed(source, offset, MIN(STRIDE, source->size - offset), pieces, cancel, error))
            return FALSE;
        for (guint i = 0; i < pieces->len; i++) {
            size_t length;
            const void *bytes = g_bytes_get_data(pieces->pdata[i], &length);
            if (!lg_draft_write(copy, offset, bytes, length, cancel, error))
                return FALSE;
            offset += length;
        }
        lg_draft_send_ahead(copy, path, cancel);
    }
    return TRUE;
}

/* The draft belongs to no node: if this fails, the source still has the bytes, and there is nothing to recover. */
static LgObject *store_copy(LgLakefsNode *source, const char *path, GCancellable *cancel, GError **error) {
    LgLakefs *lake = lg_lakefs_of(source);
    LgStat stat;
    /* It may publish what was written before it, as a Delta commit does, so it follows all of that. */
    if (!lg_store_check_writable(lake->channel.store, path, LG_OBJECT_FILE, error) ||
        !lg_backlog_vouch_for_commit(lake->backlog, path, cancel, error) ||
        !lg_lakefs_stat(&source->node, &stat, NULL, error))
        return NULL;
    LgDraft *copy = lg_draft_new(&lake->channel, lake->name, path, NULL, error);
    if (!copy)
        return NULL;
    lg_draft_unlink(copy);

    g_autofree char *tag = g_uuid_string_random();
    LgCommit commit = {
        .condition.absent = true,
        .attributes = {.has_mode = true, .mode = stat.mode & 07777, .has_mtime = true, .mtime = stat.mtime},
        .symlink = S_ISLNK(stat.mode),
        .tag = tag,
    };
    LgObject *version =
        fill(copy, source, path, cancel, error) ? lg_draft_commit(copy, path, &commit, cancel, error) : NULL;
    lg_draft_free(copy);
    return version;
}

LgNode *lg_lakefs_copy(LgNode *base, LgNode *parent, const char *name, LgStat *stat, const LgCall *call,
                       GError **error) {
    LgLakefsNode *source = lg_lakefs_node(base);
    g_autoptr(LgLakefsNode) node = lg_lakefs_new_node(parent, name);
    g_auto(LgClaim) claim = {0};
    if (!lg_claim(&claim, source, node, call->cancel, error))
        return NULL;

    g_autofree char *path = lg_node_path(&node->node);
    g_autoptr(LgObject) version = store_copy(source, path, call->cancel, error);
    lg_lakefs_settle(source);
    if (!version) {
        /* The loser of a race looks next at what the winner wrote. */
        lg_catalog_forget(lg_lakefs_of(node)->catalog, path);
        return NULL;
    }
    source->linked = source->n_writers > 0;
    lg_lakefs_adopt(node, version);
    lg_lakefs_stat(&node->node, stat, call, NULL);
    return lg_node_ref(&node->node);
}
