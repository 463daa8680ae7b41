/* Which changes must follow which: a tree of the paths concerned, so that no step looks at the whole backlog. */
#include "fs/backlog/private.h"

static LgSpot *use_spot(LgBacklog *backlog, const char *path) {
    LgSpot *spot = g_hash_table_lookup(backlog->spots, path);
    if (spot)
        return spot;
    g_autofree char *above = lg_store_parent(path);
    spot = g_new(LgSpot, 1);
    *spot = (LgSpot){.path = g_strdup(path), .parent = *path ? use_spot(backlog, above) : NULL};
    g_hash_table_insert(backlog->spots, spot->path, spot);
    return spot;
}

LgSpot *lg_spot_nearest(const LgBacklog *backlog, const char *path) {
    LgSpot *spot = g_hash_table_lookup(backlog->spots, path);
    if (spot || !*path)
        return spot;
    g_autofree char *above = lg_store_parent(path);
    return lg_spot_nearest(backlog, above);
}

LgPending *lg_pending_last(const LgBacklog *backlog, const char *path) {
    LgSpot *spot = g_hash_table_lookup(backlog->spots, path);
    return spot ? g_queue_peek_tail(&spot->here) : NULL;
}

static bool starts_by(const GQueue *queue, uint64_t order) {
    return queue->head && ((const LgPending *)queue->head->data)->order <= order;
}

static bool is_at_or_above(const LgSpot *spot, uint64_t order) {
    while (spot && !starts_by(&spot->here, order))
        spot = spot->parent;
    return spot != NULL;
}

bool lg_backlog_precedes(const LgBacklog *backlog, const char *path, uint64_t order) {
    const LgSpot *spot = lg_spot_nearest(backlog, path);
    return spot && ((g_str_equal(spot->path, path) && starts_by(&spot->within, order)) || is_at_or_above(spot, order));
}

void lg_pending_consider(LgBacklog *backlog, LgPending *pending) {
    const LgSpot *spot = pending->spot;
    if (pending->ready || pending->running || spot->within.head->data != pending ||
        is_at_or_above(spot->parent, pending->order) || g_cancellable_is_cancelled(backlog->stop))
        return;
    pending->ready = true;
    /* Others wait for a folder. */
    if (pending->result->kind == LG_OBJECT_FOLDER && !pending->started)
        g_queue_push_head_link(&backlog->ready, &pending->turn);
    else
        g_queue_push_tail_link(&backlog->ready, &pending->turn);
    g_thread_pool_push(backlog->channel.downloads, &backlog->task, NULL);
}

void lg_pending_enter(LgBacklog *backlog, LgPending *pending) {
    pending->spot = use_spot(backlog, pending->result->path);
    pending->turn = pending->here = (GList){.data = pending};
    g_queue_push_tail_link(&pending->spot->here, &pending->here);
    unsigned depth = 1;
    for (const LgSpot *spot = pending->spot->parent; spot; spot = spot->parent)
        depth++;
    GList *link = pending->within = g_new0(GList, depth);
    for (LgSpot *spot = pending->spot; spot; spot = spot->parent, link++) {
        link->data = pending;
        g_queue_push_tail_link(&spot->within, link);
    }
    lg_pending_consider(backlog, pending);
}

void lg_pending_leave(LgBacklog *backlog, LgPending *pending) {
    if (pending->ready)
        g_queue_unlink(&backlog->ready, &pending->turn);
    pending->ready = false;
    g_queue_unlink(&pending->spot->here, &pending->here);
    GList *link = pending->within;
    g_queue_unlink(&pending->spot->within, link++);
    for (LgSpot *spot = pending->spot->parent; spot; spot = spot->parent)
        g_queue_unlink(&spot->within, link++);
    g_clear_pointer(&pending->within, g_free);

    /* Up to the next change at this very spot, which all that come later must follow. */
    for (link = pending->spot->within.head; link; link = link->next) {
        lg_pending_consider(backlog, link->data);
        if (((LgPending *)link->data)->spot == pending->spot)
            break;
    }
    for (LgSpot *spot = g_steal_pointer(&pending->spot), *above; spot; spot = above) {
        above = spot->parent;
        if (spot->within.head) {
            lg_pending_consider(backlog, spot->within.head->data);
            continue;
        }
        g_hash_table_remove(backlog->spots, spot->path);
        g_free(spot->path);
        g_free(spot);
    }
    g_cond_broadcast(&backlog->eased);
}
