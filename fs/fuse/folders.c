/* Requests on open folders. A handle is the array of entries, read afresh at each rewind, and an offset an index. */
#include "fs/fuse/private.h"

/* For entries sent without a node. It is not 0, which the C library would take for a deleted entry. */
#define UNKNOWN_NUMBER 0xffffffff

static void close_folder(LgFuse *session, GPtrArray *entries) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&session->lock);
    g_hash_table_remove(session->folders, entries);
}

static void on_opendir(fuse_req_t fuse, fuse_ino_t inode, struct fuse_file_info *info) {
    LgFuse *session = fuse_req_userdata(fuse);
    GPtrArray *entries = lg_entries_new();
    g_mutex_lock(&session->lock);
    g_hash_table_add(session->folders, entries);
    g_mutex_unlock(&session->lock);
    info->fh = (uintptr_t)entries;
    if (fuse_reply_open(fuse, info) != 0)
        close_folder(session, entries);
}

static void on_releasedir(fuse_req_t fuse, fuse_ino_t inode, struct fuse_file_info *info) {
    close_folder(fuse_req_userdata(fuse), (GPtrArray *)(uintptr_t)info->fh);
    fuse_reply_err(fuse, 0);
}

enum { N_DOTS = 2 };

static void load(LgRequest *request, GPtrArray *entries) {
    g_autoptr(GPtrArray) listed = lg_entries_new();
    g_ptr_array_set_size(entries, 0);
    if (!request->ops->list(request->node, listed, &request->call, &request->error))
        return;
    lg_entries_add(entries, ".", S_IFDIR);
    lg_entries_add(entries, "..", S_IFDIR);
    g_ptr_array_extend_and_steal(entries, g_steal_pointer(&listed));
}

/* With attributes where the volume has them at hand, in which case the entry's node is added to `nodes`. */
static struct fuse_entry_param describe(LgRequest *request, const GPtrArray *entries, size_t index, GPtrArray *nodes) {
    const LgEntry *entry = entries->pdata[index];
    LgStat stat = {0};
    LgNode *node =
        index < N_DOTS ? NULL : request->ops->lookup(request->node, entry->name, &stat, &request->call, NULL);
    if (!node)
        return (struct fuse_entry_param){.attr = {.st_ino = UNKNOWN_NUMBER, .st_mode = entry->type}};
    g_ptr_array_add(nodes, node);
    return lg_entry_param(request->session, node, &stat);
}

static void on_readdirplus(fuse_req_t fuse, fuse_ino_t inode, size_t size, off_t offset, struct fuse_file_info *info) {
    GPtrArray *entries = (GPtrArray *)(uintptr_t)info->fh;
    LgRequest request;
    lg_request_begin(&request, fuse, inode, LG_PATIENT);
    if (offset == 0 || !entries->len)
        load(&request, entries);

    g_autofree char *buffer = g_malloc(size);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    size_t used = 0;
    request.call.listing = true;
    for (size_t i = offset; i < entries->len; i++) {
        const char *name = ((const LgEntry *)entries->pdata[i])->name;
        if (fuse_add_direntry_plus(fuse, NULL, 0, name, NULL, 0) > size - used)
            break;
        struct fuse_entry_param entry = describe(&request, entries, i, nodes);
        used += fuse_add_direntry_plus(fuse, buffer + used, size - used, name, &entry, (off_t)i + 1);
    }
    if (lg_request_end(&request) && fuse_reply_buf(fuse, buffer, used) != 0)
        g_ptr_array_set_free_func(nodes, (GDestroyNotify)lg_node_unref);
    lg_fuse_shed_nodes(request.session);
}

static void on_fsyncdir(fuse_req_t fuse, fuse_ino_t inode, int data_only, struct fuse_file_info *info) {
    LgRequest request;
    lg_request_begin(&request, fuse, inode, LG_STORING);
    if (request.ops->sync_folder)
        request.ops->sync_folder(request.node, &request.call, &request.error);
    lg_request_reply(&request);
}

void lg_add_folder_operations(struct fuse_lowlevel_ops *ops) {
    ops->opendir = on_opendir;
    ops->readdirplus = on_readdirplus;
    ops->fsyncdir = on_fsyncdir;
    ops->releasedir = on_releasedir;
}
