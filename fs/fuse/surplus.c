/* The kernel keeps inodes until the whole machine is short of memory, so it has to be asked to give them back. */
#include "fs/fuse/private.h"

#include <string.h>
#include <sys/uio.h>

/* Drops those of the inodes that nothing is using. It needs Linux 6.18, and libfuse has no call for it. */
static bool prune(LgFuse *session, const GPtrArray *nodes) {
    enum { NOTIFY_PRUNE = 9 };
    g_autofree uint64_t *inodes = g_new(uint64_t, nodes->len);
    for (guint i = 0; i < nodes->len; i++)
        inodes[i] = lg_fuse_inode(session, nodes->pdata[i]);

    size_t size = nodes->len * sizeof *inodes;
    struct {
        uint32_t length, code;
        uint64_t unique;
        uint32_t count, padding;
        uint64_t spare;
    } head = {.length = sizeof head + size, .code = NOTIFY_PRUNE, .count = nodes->len};
    return writev(fuse_session_fd(session->fuse), (struct iovec[]){{&head, sizeof head}, {inodes, size}}, 2) >= 0;
}

/* A name that is taken away while in use shows as deleted, so this spares open files, and folders, any of which may be
 * a program's working directory. */
static void expire_files(LgFuse *session, const GPtrArray *nodes) {
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    GHashTableIter at;
    const LgOpenFile *file;
    g_mutex_lock(&session->lock);
    for (g_hash_table_iter_init(&at, session->files); g_hash_table_iter_next(&at, (void **)&file, NULL);)
        g_hash_table_add(open, file->node);
    g_mutex_unlock(&session->lock);

    for (guint i = 0; i < nodes->len; i++) {
        LgNode *node = nodes->pdata[i];
        LgStat stat = {0};
        if (g_hash_table_contains(open, node) || !node->volume->ops->stat(node, &stat, &(LgCall){0}, NULL) ||
            S_ISDIR(stat.mode))
            continue;
        g_autofree char *name = NULL;
        g_autoptr(LgNode) parent = lg_node_parent(node, &name);
        lg_fuse_expire(session, parent, name);
    }
}

void lg_fuse_shed_nodes(LgFuse *session) {
    g_autoptr(GPtrArray) nodes = lg_node_surplus();
    if (nodes && nodes->len && !prune(session, nodes))
        expire_files(session, nodes);
}
