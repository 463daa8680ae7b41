/* The life of a node's draft: begun, changed, committed or kept, dropped. */
#include "common/log.h"
#include "fs/lake/private.h"

gboolean lg_lakefs_begin_draft(LgLakefsNode *node, GError **error) {
    if (node->draft)
        return TRUE;
    LgLakefs *lake = lg_lakefs_of(node);
    g_autofree char *path = lg_node_path(&node->node);
    LgDraft *draft = lg_draft_new(&lake->channel, lake->name, path, node->version, error);
    if (!draft)
        return FALSE;
    if (node->standing == LG_UNLINKED)
        lg_draft_unlink(draft);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lake->lock);
    node->draft = draft;
    g_clear_pointer(&node->reader, lg_reader_unref);
    g_hash_table_add(lake->drafted, lg_node_ref(&node->node));
    return TRUE;
}

/* The time of the change is stored with the file, so that its mtime does not jump at the commit. */
void lg_lakefs_mark_changed(LgLakefsNode *node) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lg_lakefs_of(node)->lock);
    node->dirty = true;
    node->failed = false;
    node->flushed = 0;
    node->size = lg_draft_size(node->draft);
    node->attributes.mode &= ~(S_ISUID | S_ISGID);
    node->attributes.has_mtime = true;
    node->attributes.mtime = g_get_real_time() * 1000;
}

static bool owes_commit(const LgLakefsNode *node) {
    return node->dirty && node->standing != LG_UNLINKED;
}

void lg_lakefs_note_move(LgLakefsNode *node) {
    if (!node->draft)
        return;
    g_autofree char *path = lg_node_path(&node->node);
    lg_draft_move(node->draft, path);
}

void lg_lakefs_give_up(LgLakefsNode *node, const char *reason) {
    if (!owes_commit(node) || node->failed)
        return;
    LgLakefs *lake = lg_lakefs_of(node);
    node->failed = true;
    LG_COUNT(&lake->channel, failed_commits, 1);
    if (!lg_draft_is_kept(node->draft))
        lake->n_unstored++;

    g_autofree char *path = lg_node_path(&node->node);
    lg_log(LG_LOG_ERROR, "%s/%s was not stored: %s; its bytes are kept in %s", lake->name, path, reason,
           lg_draft_keep(node->draft));
}

gboolean lg_lakefs_resolve_doubt(LgLakefsNode *node, GCancellable *cancel, GError **error) {
    if (!node->doubtful_tag)
        return TRUE;
    g_autofree char *path = lg_node_path(&node->node);
    g_auto(LgAnswer) answer = {0};
    if (!lg_catalog_find(lg_lakefs_of(node)->catalog, path, LG_ASK_ALWAYS, &answer, cancel, error))
        return FALSE;
    if (answer.object && g_strcmp0(answer.object->tag, node->doubtful_tag) == 0) {
        lg_draft_stop_sending(node->draft);
        lg_lakefs_adopt(node, answer.object);
    }
    g_clear_pointer(&node->doubtful_tag, g_free);
    return TRUE;
}

void lg_lakefs_announce(const LgLakefs *lake, const char *path) {
    const LgResources *resources = lake->channel.resources;
    g_autofree char *whole = g_strconcat(lake->name, "/", path, NULL);
    if (resources->stored)
        resources->stored(whole, resources->listener);
}

void lg_lakefs_hear_backlog(const LgRecord *change, bool stored, void *data) {
    LgLakefs *lake = data;
    if (!stored) {
        lake->n_unstored++;
        LG_COUNT(&lake->channel, failed_commits, 1);
        lg_catalog_forget(lake->catalog, change->path);
    } else if (change->state == LG_RECORD_PUT && change->kind == LG_OBJECT_FILE) {
        LG_COUNT(&lake->channel, commits, 1);
        lg_lakefs_announce(lake, change->path);
    }
}

static void mark_committed(LgLakefsNode *node, const LgObject *version) {
    lg_lakefs_adopt(node, version);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lg_lakefs_of(node)->lock);
    node->dirty = node->failed = node->exclusive = false;
    node->attributes = version->attributes;
}

static gboolean publish(LgLakefsNode *node, GCancellable *cancel, GError **error) {
    LgLakefs *lake = lg_lakefs_of(node);
    g_autofree char *path = lg_node_path(&node->node);
    if (!lg_backlog_wait(lake->backlog, path, cancel, error) || !lg_lakefs_resolve_doubt(node, cancel, error))
        return FALSE;
    if (node->version && lg_is_provisional(node->version))
        return lg_fail(error, LG_ERROR_STALE, "%s/%s: an earlier change to it was not stored", lake->name, path);
    node->doubtful_tag = g_uuid_string_random();
    LgCommit commit = {
        .condition = {.absent = !node->version, .etag = node->version ? lg_object_current(node->version)->etag : NULL},
        .attributes = node->attributes,
        .tag = node->doubtful_tag,
    };
    bool was_kept = lg_draft_is_kept(node->draft);
    g_autoptr(LgObject) version = lg_draft_commit(node->draft, path, &commit, cancel, error);
    if (!version)
        return FALSE;

    g_clear_pointer(&node->doubtful_tag, g_free);
    lake->n_unstored -= was_kept;
    LG_COUNT(&lake->channel, commits, 1);
    mark_committed(node, version);
    lg_lakefs_announce(lake, path);
    return TRUE;
}

/* A file that someone else has replaced is not queued: its name is no longer its own, and the loser can hear at once.
 */
static gboolean publish_soon(LgLakefsNode *node, GCancellable *cancel, GError **error) {
    LgBacklog *backlog = lg_lakefs_of(node)->backlog;
    if (!backlog || node->doubtful_tag || node->standing != LG_NAMED || !lg_draft_can_defer(node->draft))
        return publish(node, cancel, error);
    g_autoptr(GError) failure = NULL;
    g_autoptr(LgObject) version = lg_draft_defer(node->draft, backlog, &node->attributes, cancel, &failure);
    if (lg_error_is(failure, LG_ERROR_NO_SPACE)) /* A full disk must not keep bytes from the store. */
        return publish(node, cancel, error);
    if (version)
        mark_committed(node, version);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return version != NULL;
}

static gboolean fail_commit(LgLakefsNode *node, GError *failure, GError **error) {
    if (!lg_error_is(failure, LG_ERROR_CANCELLED))
        lg_lakefs_give_up(node, failure->message);

    /* Someone else made the file first. That is a lost race like any other, though O_EXCL has its own word for it. */
    bool taken = lg_error_is(failure, LG_ERROR_EXISTS);
    if (taken)
        failure->code = LG_ERROR_STALE;
    lg_lakefs_fail(node, failure, error);
    if (taken && node->exclusive && error)
        (*error)->code = LG_ERROR_EXISTS;
    return FALSE;
}

gboolean lg_lakefs_commit(LgLakefsNode *node, GCancellable *cancel, GError **error) {
    GError *failure = NULL;
    return !owes_commit(node) || publish(node, cancel, &failure) || fail_commit(node, failure, error);
}

gboolean lg_lakefs_commit_soon(LgLakefsNode *node, GCancellable *cancel, GError **error) {
    GError *failure = NULL;
    return !owes_commit(node) || publish_soon(node, cancel, &failure) || fail_commit(node, failure, error);
}

static GPtrArray *dirty_nodes(LgNode *folder) {
    LgLakefs *lake = (LgLakefs *)folder->volume;
    GPtrArray *nodes = g_ptr_array_new_with_free_func((GDestroyNotify)lg_node_unref);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lake->lock);
    GHashTableIter at;
    LgLakefsNode *node;
    for (g_hash_table_iter_init(&at, lake->drafted); g_hash_table_iter_next(&at, (void **)&node, NULL);)
        if (owes_commit(node) && lg_node_is_within(&node->node, folder))
            g_ptr_array_add(nodes, lg_node_ref(&node->node));
    return nodes;
}

static gboolean await_release(LgLakefsNode *node, GCancellable *cancel, GError **error) {
    LgLakefs *lake = lg_lakefs_of(node);
    int64_t until = node->flushed + lake->channel.resources->release_time;
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lake->lock);
    while (node->n_writers && node->dirty && g_get_monotonic_time() < until)
        if (!lg_wait(&lake->claim_ended, &lake->lock, cancel, error))
            return FALSE;
    return TRUE;
}

gboolean lg_lakefs_commit_closed(LgNode *folder, GCancellable *cancel, GError **error) {
    g_autoptr(GPtrArray) nodes = dirty_nodes(folder);
    for (guint i = 0; i < nodes->len; i++) {
        LgLakefsNode *node = nodes->pdata[i];
        if (!await_release(node, cancel, error))
            return FALSE;
        if (node->n_writers)
            continue;
        g_auto(LgClaim) claim = {0};
        if (!lg_claim(&claim, node, NULL, cancel, error) ||
            (!node->n_writers && !node->failed && !lg_lakefs_commit_soon(node, cancel, error)))
            return FALSE;
    }
    return TRUE;
}

void lg_lakefs_settle(LgLakefsNode *node) {
    /* Read first: a release lowers both counts without a claim, and its changes must not be dropped uncommitted. */
    bool in_use = node->n_handles > 0;
    if (!node->n_writers && !node->failed)
        lg_lakefs_commit_soon(node, NULL, NULL);
    if (in_use)
        return;
    LgLakefs *lake = lg_lakefs_of(node);
    if (owes_commit(node)) {
        /* The kernel has pages and a length that the store never took. */
        g_autofree char *path = lg_node_path(&node->node);
        lg_catalog_forget(lake->catalog, path);
        lg_lakefs_retire(node, LG_SUPERSEDED);
    }

    g_mutex_lock(&lake->lock);
    LgDraft *draft = g_steal_pointer(&node->draft);
    node->dirty = false;
    g_clear_pointer(&node->reader, lg_reader_unref);
    g_hash_table_remove(lake->drafted, node);
    g_mutex_unlock(&lake->lock);
    if (draft) {
        lg_draft_free(draft);
        lg_node_unref(&node->node);
    }
}
