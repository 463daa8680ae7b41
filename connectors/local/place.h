/* Inside the local connector: finding a name without leaving the root, and saying what is there. */
#pragma once
#include <sys/stat.h>

#include "connectors/store_ops.h"

typedef struct {
    LgStore store;
    const char *root; /* NULL: the whole machine, with symlinks followed. */
} LgLocal;

/* A file descriptor that is closed at the end of its scope. */
typedef int LgLocalFd;
void lg_local_close(LgLocalFd fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(LgLocalFd, lg_local_close, -1)

#define LG_LOCAL_TAG_XATTR "user.lakegate.tag"

/* Fails with the meaning of errno. */
gboolean lg_local_fail(GError **error);

/* As open(2). Gives -1 and an error. Under a root, a symlink at the end of `path` is not followed. */
int lg_local_open_path(LgLocal *local, const char *path, int flags, GError **error);

/* Opens the folder at `path` for reading. With `make`, missing folders are made, durably. */
int lg_local_open_folder(LgLocal *local, const char *path, gboolean make, GError **error);

/* Opens the folder that holds `path`, and points `name` at the last part. */
int lg_local_open_parent(LgLocal *local, const char *path, gboolean make, const char **name, GError **error);

/* Describes `name` in the folder `fd` (or `fd` itself, for "") as the object at `path`, with no tag.
 * LG_ERROR_UNSUPPORTED for a device, a pipe or a socket. */
LgObject *lg_local_describe(int fd, const char *name, gboolean follow, const char *path, GError **error);

/* LG_ERROR_STALE unless `name` in `fd` is the version `etag`. NULL stands for any. */
gboolean lg_local_check_version(int fd, const char *name, gboolean follow, const char *etag, GError **error);

/* Holds off other lakegate threads and processes from a check and a change in `folder`, until it is closed. */
void lg_local_lock(int folder);

/* As renameat(2), but fails with LG_ERROR_EXISTS if `absent` and the name is taken. */
gboolean lg_local_move(int from_folder, const char *from, int to_folder, const char *to, gboolean absent,
                       GError **error);

/* Sets what `attributes` has on `fd`, which may be an O_PATH descriptor. */
gboolean lg_local_apply(int fd, LgObjectKind kind, const LgAttributes *attributes, GError **error);

/* Makes `fd`, a file or a folder, durable. */
gboolean lg_local_sync(int fd, GError **error);

/* The path by which calls that take no descriptor reach `fd`. */
char *lg_local_fd_path(int fd);
