/* Claims: a queue in which each waits only for the earlier ones that overlap it, so none starves or deadlocks. */
#include "fs/lake/private.h"

static bool covers(const LgClaim *claim, const LgLakefsNode *node) {
    for (size_t i = 0; node && i < G_N_ELEMENTS(claim->nodes) && claim->nodes[i]; i++)
        if (claim->nodes[i] == node || (claim->folders && lg_node_is_within(&node->node, &claim->nodes[i]->node)))
            return true;
    return false;
}

static bool must_wait(const LgClaim *claim) {
    for (const GList *link = claim->link.prev; link; link = link->prev) {
        const LgClaim *earlier = link->data;
        for (size_t i = 0; i < G_N_ELEMENTS(claim->nodes); i++)
            if (covers(earlier, claim->nodes[i]) || covers(claim, earlier->nodes[i]))
                return true;
    }
    return false;
}

gboolean lg_claim(LgClaim *claim, LgLakefsNode *node, LgLakefsNode *other, GCancellable *cancel, GError **error) {
    LgLakefs *lake = lg_lakefs_of(node);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lake->lock);
    *claim = (LgClaim){.link = {.data = claim}, .nodes = {node, other}, .folders = lg_lakefs_is_folder(node)};
    g_queue_push_tail_link(&lake->claims, &claim->link);
    while (must_wait(claim))
        if (!lg_wait(&lake->claim_ended, &lake->lock, cancel, error))
            return FALSE;
    return TRUE;
}

void lg_claim_end(LgClaim *claim) {
    if (!claim->link.data)
        return;
    LgLakefs *lake = lg_lakefs_of(claim->nodes[0]);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lake->lock);
    g_queue_unlink(&lake->claims, &claim->link);
    claim->link.data = NULL;
    g_cond_broadcast(&lake->claim_ended);
}

bool lg_is_claimed(const LgLakefsNode *node) {
    for (const GList *link = lg_lakefs_of(node)->claims.head; link; link = link->next)
        if (covers(link->data, node))
            return true;
    return false;
}

void lg_claim_begin_move(LgClaim *claim) {
    LgLakefs *lake = lg_lakefs_of(claim->nodes[0]);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lake->lock);
    claim->moving = claim->folders;
    for (const GList *link = lake->inquiries.head; link; link = link->next) {
        LgInquiry *inquiry = link->data;
        inquiry->crossed |= covers(claim, inquiry->folder);
    }
}

static bool is_moving(const LgLakefsNode *folder) {
    for (const GList *link = lg_lakefs_of(folder)->claims.head; link; link = link->next)
        if (((const LgClaim *)link->data)->moving && covers(link->data, folder))
            return true;
    return false;
}

gboolean lg_inquire(LgInquiry *inquiry, LgNode *folder, GCancellable *cancel, GError **error) {
    LgLakefs *lake = (LgLakefs *)folder->volume;
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lake->lock);
    while (is_moving(lg_lakefs_node(folder)))
        if (!lg_wait(&lake->claim_ended, &lake->lock, cancel, error))
            return FALSE;
    *inquiry = (LgInquiry){.link = {.data = inquiry}, .folder = lg_lakefs_node(folder)};
    g_queue_push_tail_link(&lake->inquiries, &inquiry->link);
    return TRUE;
}

void lg_inquiry_end(LgInquiry *inquiry) {
    if (!inquiry->link.data)
        return;
    LgLakefs *lake = lg_lakefs_of(inquiry->folder);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lake->lock);
    g_queue_unlink(&lake->inquiries, &inquiry->link);
    inquiry->link.data = NULL;
}
