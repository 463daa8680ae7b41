/* Requests on open files. */
#include "fs/fuse/private.h"

#include <errno.h>
#include <fcntl.h>

static void release(LgFuse *session, LgOpenFile *file) {
    g_mutex_lock(&session->lock);
    g_hash_table_remove(session->files, file);
    g_mutex_unlock(&session->lock);
    if (file->node->volume->ops->release)
        file->node->volume->ops->release(file->node, &file->handle);
    lg_node_unref(file->node);
    g_free(file);
}

void lg_fuse_release_files(LgFuse *session, bool abandoned) {
    g_autoptr(GList) files = g_hash_table_get_keys(session->files);
    for (GList *link = files; link; link = link->next) {
        ((LgOpenFile *)link->data)->handle.abandoned = abandoned;
        release(session, link->data);
    }
}

static LgOpenFile *new_file(const struct fuse_file_info *info) {
    LgOpenFile *file = g_new0(LgOpenFile, 1);
    file->handle.flags = info->flags;
    return file;
}

/* Ends an open or, with `stat`, a create, whose reference to `node` goes to the kernel. Takes `file`. */
static void reply_open(LgRequest *request, LgOpenFile *file, LgNode *node, const LgStat *stat,
                       struct fuse_file_info *info) {
    LgFuse *session = request->session;
    if (!lg_request_end(request)) {
        g_free(file);
        return;
    }
    file->node = lg_node_ref(node);
    info->fh = (uintptr_t)file;
    info->direct_io = file->handle.direct;
    info->noflush = !stat && (file->handle.flags & (O_ACCMODE | O_TRUNC)) == O_RDONLY;
    info->keep_cache = file->handle.keep_pages;
    g_mutex_lock(&session->lock);
    g_hash_table_add(session->files, file);
    g_mutex_unlock(&session->lock);

    if (stat) {
        struct fuse_entry_param entry = lg_entry_param(session, node, stat);
        if (fuse_reply_create(request->fuse, &entry, info) == 0)
            return;
        lg_node_unref(node);
    } else if (fuse_reply_open(request->fuse, info) == 0) {
        return;
    }
    release(session, file);
}

static void on_create(fuse_req_t fuse, fuse_ino_t parent, const char *name, mode_t mode, struct fuse_file_info *info) {
    LgRequest request;
    LgStat stat = {0};
    LgNode *node = NULL;
    LgOpenFile *file = new_file(info);
    lg_request_begin(&request, fuse, parent, LG_PATIENT);
    if (lg_request_allow(&request, request.ops->create))
        node = request.ops->create(request.node, name, mode, &file->handle, &stat, &request.call, &request.error);
    reply_open(&request, file, node, &stat, info);
    lg_fuse_shed_nodes(request.session);
}

static void on_open(fuse_req_t fuse, fuse_ino_t inode, struct fuse_file_info *info) {
    LgRequest request;
    LgOpenFile *file = new_file(info);
    lg_request_begin(&request, fuse, inode, LG_PATIENT);
    request.ops->open(request.node, &file->handle, &request.call, &request.error);
    reply_open(&request, file, request.node, NULL, info);
}

static void on_read(fuse_req_t fuse, fuse_ino_t inode, size_t size, off_t offset, struct fuse_file_info *info) {
    LgRequest request;
    LgHandle *handle = lg_handle_of(info);
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    lg_request_begin(&request, fuse, inode, handle->direct ? LG_BLOCKING : LG_PATIENT);
    request.ops->read(request.node, handle, offset, size, pieces, &request.call, &request.error);
    if (!lg_request_end(&request))
        return;

    g_autofree struct iovec *vector = g_new(struct iovec, pieces->len + 1);
    for (guint i = 0; i < pieces->len; i++)
        vector[i].iov_base = (void *)g_bytes_get_data(pieces->pdata[i], &vector[i].iov_len);
    fuse_reply_iov(fuse, vector, (int)pieces->len);
}

static void on_write(fuse_req_t fuse, fuse_ino_t inode, const char *bytes, size_t size, off_t offset,
                     struct fuse_file_info *info) {
    /* fcntl can change O_APPEND, and a mapped page goes to its own place whichever handle carries it. */
    LgHandle *handle = lg_handle_of(info), adjusted;
    if ((handle->flags ^ info->flags) & O_APPEND) {
        adjusted = *handle;
        adjusted.flags ^= O_APPEND;
        handle = &adjusted;
    }
    LgRequest request;
    lg_request_begin(&request, fuse, inode, LG_PATIENT);
    if (lg_request_allow(&request, request.ops->write))
        request.ops->write(request.node, handle, offset, bytes, size, &request.call, &request.error);
    if (lg_request_end(&request))
        fuse_reply_write(fuse, size);
}

static void on_flush(fuse_req_t fuse, fuse_ino_t inode, struct fuse_file_info *info) {
    LgRequest request;
    lg_request_begin(&request, fuse, inode, LG_STORING);
    if (request.ops->flush)
        request.ops->flush(request.node, lg_handle_of(info), &request.call, &request.error);
    lg_request_reply(&request);
}

static void on_fsync(fuse_req_t fuse, fuse_ino_t inode, int data_only, struct fuse_file_info *info) {
    LgRequest request;
    lg_request_begin(&request, fuse, inode, LG_STORING);
    if (request.ops->sync)
        request.ops->sync(request.node, lg_handle_of(info), &request.call, &request.error);
    lg_request_reply(&request);
}

/* There is no room to reserve in a store, so this only makes a file longer. The kernel keeps writers out meanwhile. */
static void on_fallocate(fuse_req_t fuse, fuse_ino_t inode, int mode, off_t offset, off_t length,
                         struct fuse_file_info *info) {
    if (mode != 0) {
        fuse_reply_err(fuse, EOPNOTSUPP);
        return;
    }
    LgRequest request;
    LgStat stat = {0};
    LgChange change = {.has_size = true, .size = offset + length};
    lg_request_begin(&request, fuse, inode, LG_STORING);
    if (request.ops->stat(request.node, &stat, &request.call, &request.error) && stat.size < change.size &&
        lg_request_allow(&request, request.ops->change))
        request.ops->change(request.node, lg_handle_of(info), &change, &stat, &request.call, &request.error);
    lg_request_reply(&request);
}

static void on_release(fuse_req_t fuse, fuse_ino_t inode, struct fuse_file_info *info) {
    release(fuse_req_userdata(fuse), (LgOpenFile *)(uintptr_t)info->fh);
    fuse_reply_err(fuse, 0);
}

void lg_add_file_operations(struct fuse_lowlevel_ops *ops) {
    ops->create = on_create;
    ops->open = on_open;
    ops->read = on_read;
    ops->write = on_write;
    ops->flush = on_flush;
    ops->fsync = on_fsync;
    ops->fallocate = on_fallocate;
    ops->release = on_release;
}
