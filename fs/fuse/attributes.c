/* Extended attributes. They can be read by name but are not listed, so a copy never carries another file's ETag. */
#include "fs/fuse/private.h"

#include <errno.h>
#include <string.h>

#define PREFIX "user.lakegate."

static void on_getxattr(fuse_req_t fuse, fuse_ino_t inode, const char *name, size_t size) {
    LgNode *node = lg_fuse_node(fuse_req_userdata(fuse), inode);
    const LgVolumeOps *ops = node->volume->ops;
    g_autofree char *value =
        ops->property && g_str_has_prefix(name, PREFIX) ? ops->property(node, name + strlen(PREFIX)) : NULL;
    if (!value) /* After ENOTSUP, `ls -l` stops asking each file for its ACL and label. */
        fuse_reply_err(fuse, g_str_has_prefix(name, "user.") ? ENODATA : ENOTSUP);
    else if (!size)
        fuse_reply_xattr(fuse, strlen(value));
    else if (size < strlen(value))
        fuse_reply_err(fuse, ERANGE);
    else
        fuse_reply_buf(fuse, value, strlen(value));
}

static void on_listxattr(fuse_req_t fuse, fuse_ino_t inode, size_t size) {
    if (size)
        fuse_reply_buf(fuse, NULL, 0);
    else
        fuse_reply_xattr(fuse, 0);
}

void lg_add_attribute_operations(struct fuse_lowlevel_ops *ops) {
    ops->getxattr = on_getxattr;
    ops->listxattr = on_listxattr;
}
