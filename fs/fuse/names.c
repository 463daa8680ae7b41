/* Requests about names and attributes. */
#include "fs/fuse/private.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define NANOSECONDS ((int64_t)1000000000)

struct fuse_entry_param lg_entry_param(const LgFuse *session, const LgNode *node, const LgStat *stat) {
    int64_t fraction = (stat->mtime % NANOSECONDS + NANOSECONDS) % NANOSECONDS;
    struct timespec time = {stat->mtime / NANOSECONDS - (stat->mtime % NANOSECONDS < 0), fraction};
    double valid = (double)MIN(stat->valid, G_TIME_SPAN_DAY) / G_TIME_SPAN_SECOND;
    return (struct fuse_entry_param){
        .ino = lg_fuse_inode(session, node),
        .attr_timeout = valid,
        .entry_timeout = valid,
        .attr = {.st_ino = node->number,
                 .st_mode = stat->mode,
                 .st_nlink = 1, /* For a folder, this tells `find` not to count on it. */
                 .st_uid = session->uid,
                 .st_gid = stat->has_group ? stat->group : session->gid,
                 .st_size = (off_t)stat->size,
                 .st_blksize = 128 << 10,
                 .st_blocks = (blkcnt_t)((stat->size + 511) / 512),
                 .st_atim = time,
                 .st_mtim = time,
                 .st_ctim = time},
    };
}

/* The kernel takes the reference to `node`. */
static void reply_entry(LgRequest *request, LgNode *node, const LgStat *stat) {
    if (!lg_request_end(request))
        return;
    g_assert(node);
    struct fuse_entry_param entry = lg_entry_param(request->session, node, stat);
    if (fuse_reply_entry(request->fuse, &entry) != 0)
        lg_node_unref(node);
    lg_fuse_shed_nodes(request->session);
}

static void reply_attributes(LgRequest *request, const LgStat *stat) {
    if (!lg_request_end(request))
        return;
    struct fuse_entry_param entry = lg_entry_param(request->session, request->node, stat);
    fuse_reply_attr(request->fuse, &entry.attr, entry.attr_timeout);
}

static void on_lookup(fuse_req_t fuse, fuse_ino_t parent, const char *name) {
    LgRequest request;
    LgStat stat = {0};
    lg_request_begin(&request, fuse, parent, LG_PATIENT);
    reply_entry(&request, request.ops->lookup(request.node, name, &stat, &request.call, &request.error), &stat);
}

static void on_forget(fuse_req_t fuse, fuse_ino_t inode, uint64_t n_lookups) {
    lg_node_drop(lg_fuse_node(fuse_req_userdata(fuse), inode), n_lookups);
    fuse_reply_none(fuse);
}

static void on_getattr(fuse_req_t fuse, fuse_ino_t inode, struct fuse_file_info *info) {
    LgRequest request;
    LgStat stat = {0};
    lg_request_begin(&request, fuse, inode, LG_PATIENT);
    request.ops->stat(request.node, &stat, &request.call, &request.error);
    reply_attributes(&request, &stat);
}

static int64_t to_nanoseconds(struct timespec time) {
    const int64_t limit = INT64_MAX / NANOSECONDS - 1;
    return CLAMP(time.tv_sec, -limit, limit) * NANOSECONDS + time.tv_nsec;
}

static void on_setattr(fuse_req_t fuse, fuse_ino_t inode, struct stat *wanted, int which, struct fuse_file_info *info) {
    LgRequest request;
    LgStat stat = {0};
    LgChange change = {
        .has_size = which & FUSE_SET_ATTR_SIZE,
        .has_mode = which & FUSE_SET_ATTR_MODE,
        .has_mtime = which & (FUSE_SET_ATTR_MTIME | FUSE_SET_ATTR_MTIME_NOW),
        .size = wanted->st_size,
        .mode = wanted->st_mode & 07777,
        .mtime = which & FUSE_SET_ATTR_MTIME_NOW ? g_get_real_time() * 1000 : to_nanoseconds(wanted->st_mtim),
    };
    lg_request_begin(&request, fuse, inode, LG_STORING);
    if (((which & FUSE_SET_ATTR_UID) && wanted->st_uid != request.session->uid) ||
        ((which & FUSE_SET_ATTR_GID) && wanted->st_gid != request.session->gid))
        g_set_error(&request.error, LG_ERROR, LG_ERROR_FORBIDDEN, "chown: every file belongs to the mount's owner");
    else if (lg_request_allow(&request, request.ops->change))
        request.ops->change(request.node, lg_handle_of(info), &change, &stat, &request.call, &request.error);
    reply_attributes(&request, &stat);
}

static void on_readlink(fuse_req_t fuse, fuse_ino_t inode) {
    LgRequest request;
    lg_request_begin(&request, fuse, inode, LG_PATIENT);
    g_autofree char *target = request.ops->read_link(request.node, &request.call, &request.error);
    if (lg_request_end(&request))
        fuse_reply_readlink(fuse, target);
}

static void on_mkdir(fuse_req_t fuse, fuse_ino_t parent, const char *name, mode_t mode) {
    LgRequest request;
    LgStat stat = {0};
    LgNode *node = NULL;
    lg_request_begin(&request, fuse, parent, LG_STORING);
    if (lg_request_allow(&request, request.ops->make_folder))
        node = request.ops->make_folder(request.node, name, mode, &stat, &request.call, &request.error);
    reply_entry(&request, node, &stat);
}

static void on_symlink(fuse_req_t fuse, const char *target, fuse_ino_t parent, const char *name) {
    LgRequest request;
    LgStat stat = {0};
    LgNode *node = NULL;
    lg_request_begin(&request, fuse, parent, LG_STORING);
    if (lg_request_allow(&request, request.ops->make_link))
        node = request.ops->make_link(request.node, name, target, &stat, &request.call, &request.error);
    reply_entry(&request, node, &stat);
}

static void remove_name(fuse_req_t fuse, fuse_ino_t parent, const char *name, bool folder) {
    LgRequest request;
    lg_request_begin(&request, fuse, parent, LG_STORING);
    if (lg_request_allow(&request, request.ops->remove))
        request.ops->remove(request.node, name, folder, &request.call, &request.error);
    lg_request_reply(&request);
}

static void on_unlink(fuse_req_t fuse, fuse_ino_t parent, const char *name) {
    remove_name(fuse, parent, name, false);
}

static void on_rmdir(fuse_req_t fuse, fuse_ino_t parent, const char *name) {
    remove_name(fuse, parent, name, true);
}

static void on_rename(fuse_req_t fuse, fuse_ino_t parent, const char *name, fuse_ino_t new_parent, const char *new_name,
                      unsigned flags) {
    LgRequest request;
    lg_request_begin(&request, fuse, parent, LG_STORING);
    LgNode *destination = lg_fuse_node(request.session, new_parent);
    if (flags & ~RENAME_NOREPLACE)
        g_set_error(&request.error, LG_ERROR, LG_ERROR_INVALID, "%s: a store cannot exchange two names", name);
    else if (destination->volume != request.node->volume)
        g_set_error(&request.error, LG_ERROR, LG_ERROR_CROSS_DEVICE, "%s: cannot move between connections", name);
    else if (lg_request_allow(&request, request.ops->rename))
        request.ops->rename(request.node, name, destination, new_name, !flags, &request.call, &request.error);
    lg_request_reply(&request);
}

static void on_link(fuse_req_t fuse, fuse_ino_t inode, fuse_ino_t parent, const char *name) {
    LgRequest request;
    LgStat stat = {0};
    LgNode *node = NULL;
    lg_request_begin(&request, fuse, parent, LG_STORING);
    LgNode *source = lg_fuse_node(request.session, inode);
    if (source->volume != request.node->volume)
        g_set_error(&request.error, LG_ERROR, LG_ERROR_CROSS_DEVICE, "%s: cannot link between connections", name);
    else if (lg_request_allow(&request, request.ops->copy))
        node = request.ops->copy(source, request.node, name, &stat, &request.call, &request.error);
    reply_entry(&request, node, &stat);
}

/* EPERM is what programs expect of a filesystem without special files. */
static void on_mknod(fuse_req_t fuse, fuse_ino_t parent, const char *name, mode_t mode, dev_t device) {
    fuse_reply_err(fuse, EPERM);
}

/* A lake has no size, but programs that check for room need to see some. */
static void on_statfs(fuse_req_t fuse, fuse_ino_t inode) {
    const uint64_t plenty = (uint64_t)1 << 38;
    fuse_reply_statfs(fuse, &(struct statvfs){.f_bsize = 4096,
                                              .f_frsize = 4096,
                                              .f_blocks = plenty,
                                              .f_bfree = plenty,
                                              .f_bavail = plenty,
                                              .f_files = plenty,
                                              .f_ffree = plenty,
                                              .f_namemax = NAME_MAX});
}

void lg_add_name_operations(struct fuse_lowlevel_ops *ops) {
    ops->lookup = on_lookup;
    ops->forget = on_forget;
    ops->getattr = on_getattr;
    ops->setattr = on_setattr;
    ops->readlink = on_readlink;
    ops->mkdir = on_mkdir;
    ops->symlink = on_symlink;
    ops->unlink = on_unlink;
    ops->rmdir = on_rmdir;
    ops->rename = on_rename;
    ops->link = on_link;
    ops->mknod = on_mknod;
    ops->statfs = on_statfs;
}
