#include "connectors/local/place.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NANOSECONDS 1000000000

void lg_local_close(LgLocalFd fd) {
    close(fd);
}

gboolean lg_local_fail(GError **error) {
    switch (errno) {
    case ENOENT:
        return lg_store_refuse(error, LG_ERROR_NOT_FOUND);
    case EEXIST:
        return lg_store_refuse(error, LG_ERROR_EXISTS);
    case ENOTDIR:
        return lg_store_refuse(error, LG_ERROR_NOT_FOLDER);
    default:
        return lg_fail_errno(error, errno, "the system refused");
    }
}

char *lg_local_fd_path(int fd) {
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

/* The root is opened anew each time, so that one that is replaced or mounted later is picked up. */
static int open_resolved(LgLocal *local, const char *path, int flags, GError **error) {
    local->store.requests++;
    const char *root_path = local->root ? local->root : "/";
    g_auto(LgLocalFd) root = open(root_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0) {
        g_set_error(error, LG_ERROR, LG_ERROR_FAILED, "cannot open the root %s: %s", root_path, g_strerror(errno));
        return -1;
    }
    const char *relative = *path ? path : ".";
    struct open_how how = {.flags = flags | O_CLOEXEC, .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    int fd;
    do /* EAGAIN: a rename elsewhere kept the kernel from proving that the path stays inside. */
        fd = local->root ? (int)syscall(SYS_openat2, root, relative, &how, sizeof how)
                         : openat(root, relative, flags | O_CLOEXEC);
    while (fd < 0 && (errno == EINTR || errno == EAGAIN));

    if (fd < 0 && errno == EXDEV)
        g_set_error(error, LG_ERROR, LG_ERROR_DENIED, "a symlink on this path leads out of the connection's root");
    else if (fd < 0)
        lg_local_fail(error);
    return fd;
}

int lg_local_open_path(LgLocal *local, const char *path, int flags, GError **error) {
    return open_resolved(local, path, flags | (local->root ? O_NOFOLLOW : 0), error);
}

int lg_local_open_folder(LgLocal *local, const char *path, gboolean make, GError **error) {
    g_autoptr(GError) failure = NULL;
    int fd = open_resolved(local, path, O_RDONLY | O_DIRECTORY, &failure);
    if (fd >= 0)
        return fd;
    if (!make || !*path || !lg_error_is(failure, LG_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return -1;
    }
    const char *name;
    g_auto(LgLocalFd) parent = lg_local_open_parent(local, path, TRUE, &name, error);
    if (parent < 0 || (mkdirat(parent, name, 0777) < 0 && errno != EEXIST && !lg_local_fail(error)) ||
        !lg_local_sync(parent, error))
        return -1;
    return lg_local_open_folder(local, path, FALSE, error);
}

int lg_local_open_parent(LgLocal *local, const char *path, gboolean make, const char **name, GError **error) {
    g_autofree char *parent = lg_store_parent(path);
    *name = *parent ? path + strlen(parent) + 1 : path;
    return lg_local_open_folder(local, parent, make, error);
}

static int64_t nanoseconds(struct statx_timestamp time) {
    return CLAMP(time.tv_sec, G_MININT64 / NANOSECONDS, G_MAXINT64 / NANOSECONDS - 1) * NANOSECONDS + time.tv_nsec;
}

LgObject *lg_local_describe(int fd, const char *name, gboolean follow, const char *path, GError **error) {
    struct statx status;
    if (statx(fd, name, AT_EMPTY_PATH | (follow ? 0 : AT_SYMLINK_NOFOLLOW), STATX_BASIC_STATS | STATX_BTIME, &status)) {
        lg_local_fail(error);
        return NULL;
    }
    mode_t mode = status.stx_mode;
    if (!S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode)) {
        g_set_error(error, LG_ERROR, LG_ERROR_UNSUPPORTED, "is a device, a pipe or a socket, not a file");
        return NULL;
    }
    LgObject *object = lg_object_new(path, S_ISDIR(mode)   ? LG_OBJECT_FOLDER
                                           : S_ISLNK(mode) ? LG_OBJECT_SYMLINK
                                                           : LG_OBJECT_FILE);
    object->modified = nanoseconds(status.stx_mtime);
    object->attributes = (LgAttributes){true, true, mode & ALLPERMS, object->modified};
    if (object->kind == LG_OBJECT_FOLDER)
        return object;
    /* The time of birth tells a reused inode from the old one when a copy has kept both size and mtime. */
    int64_t born = status.stx_mask & STATX_BTIME ? nanoseconds(status.stx_btime) : 0;
    object->size = status.stx_size;
    object->etag = g_strdup_printf("%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%" PRIx64, (uint64_t)status.stx_ino,
                                   (uint64_t)born, object->size, (uint64_t)object->modified);
    return object;
}

gboolean lg_local_check_version(int fd, const char *name, gboolean follow, const char *etag, GError **error) {
    if (!etag)
        return TRUE;
    g_autoptr(GError) failure = NULL;
    g_autoptr(LgObject) now = lg_local_describe(fd, name, follow, "", &failure);
    if (!now && !lg_error_is(failure, LG_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    return (now && g_strcmp0(now->etag, etag) == 0) || lg_store_refuse(error, LG_ERROR_STALE);
}

void lg_local_lock(int folder) {
    /* Where the file system has no locks, the check that follows still catches all but a tie. */
    while (flock(folder, LOCK_EX) < 0 && errno == EINTR)
        continue;
}

gboolean lg_local_move(int from_folder, const char *from, int to_folder, const char *to, gboolean absent,
                       GError **error) {
    if (renameat2(from_folder, from, to_folder, to, absent ? RENAME_NOREPLACE : 0) == 0)
        return TRUE;
    /* NFS lacks RENAME_NOREPLACE, but a link makes the same promise. */
    if (absent && errno == EINVAL && linkat(from_folder, from, to_folder, to, 0) == 0 &&
        unlinkat(from_folder, from, 0) == 0)
        return TRUE;
    return lg_local_fail(error);
}

gboolean lg_local_apply(int fd, LgObjectKind kind, const LgAttributes *attributes, GError **error) {
    g_autofree char *path = lg_local_fd_path(fd);
    /* Files belong to whoever runs lakegate, so no caller may make one set-user-ID. */
    mode_t mode = attributes->mode & (kind == LG_OBJECT_FOLDER ? ALLPERMS : ACCESSPERMS);
    if (attributes->has_mode && kind != LG_OBJECT_SYMLINK && chmod(path, mode) < 0)
        return lg_local_fail(error);
    if (!attributes->has_mtime)
        return TRUE;
    int64_t fraction = (attributes->mtime % NANOSECONDS + NANOSECONDS) % NANOSECONDS;
    int64_t seconds = attributes->mtime / NANOSECONDS - (attributes->mtime < 0 && fraction);
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {seconds, fraction}};
    return utimensat(AT_FDCWD, path, times, 0) == 0 || lg_local_fail(error);
}

gboolean lg_local_sync(int fd, GError **error) {
    return fsync(fd) == 0 || errno == EINVAL /* The file system has nothing to sync. */ || lg_local_fail(error);
}
