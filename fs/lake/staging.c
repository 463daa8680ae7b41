#include "fs/lake/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

struct LgStaging {
    char *folder, *recovered;
    atomic_uint_least64_t last_number;
};

/* Makes a folder of a new name, which starts with the time, in `parent`. */
static char *make_dated_folder(const char *parent, GError **error) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *name = g_date_time_format(now, "%Y%m%dT%H%M%SZ-XXXXXX");
    g_autofree char *folder = g_build_filename(parent, name, NULL);
    if (g_mkdir_with_parents(parent, 0700) < 0 || !g_mkdtemp(folder)) {
        lg_fail_errno(error, errno, "state_dir: cannot make a folder in %s", parent);
        return NULL;
    }
    return g_steal_pointer(&folder);
}

LgStaging *lg_staging_new(const char *state_dir, GError **error) {
    g_autofree char *parent = g_build_filename(state_dir, "staged", "v1", NULL);
    char *folder = make_dated_folder(parent, error);
    if (!folder)
        return NULL;
    LgStaging *staging = g_new0(LgStaging, 1);
    staging->folder = folder;
    staging->recovered = g_build_filename(state_dir, "recovered", NULL);
    return staging;
}

const char *lg_staging_recovered_folder(const LgStaging *staging) {
    return staging->recovered;
}

void lg_staging_free(LgStaging *staging) {
    rmdir(staging->folder);
    g_free(staging->folder);
    g_free(staging->recovered);
    g_free(staging);
}

LgStaged *lg_staged_new(LgStaging *staging, GError **error) {
    g_autofree char *path = g_strdup_printf("%s/%" G_GUINT64_FORMAT, staging->folder, (guint64)++staging->last_number);
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        /* Not the errno's own code: ENOENT here does not mean that the user's file is missing. */
        g_set_error(error, LG_ERROR, errno == ENOSPC ? LG_ERROR_NO_SPACE : LG_ERROR_FAILED,
                    "cannot stage a write in %s: %s", staging->folder, g_strerror(errno));
        return NULL;
    }
    LgStaged *staged = g_new(LgStaged, 1);
    *staged = (LgStaged){.fd = fd, .path = g_steal_pointer(&path)};
    return staged;
}

gboolean lg_staged_read(const LgStaged *staged, uint64_t offset, size_t length, void *buffer, GError **error) {
    for (size_t done = 0; done < length;) {
        ssize_t n = pread(staged->fd, (char *)buffer + done, length - done, (off_t)(offset + done));
        if (n <= 0)
            return lg_fail_errno(error, n ? errno : EIO, "cannot read a staged write back from state_dir");
        done += n;
    }
    return TRUE;
}

gboolean lg_staged_write(LgStaged *staged, uint64_t offset, size_t length, const void *bytes, GError **error) {
    for (size_t done = 0; done < length;) {
        ssize_t n = pwrite(staged->fd, (const char *)bytes + done, length - done, (off_t)(offset + done));
        if (n < 0)
            return lg_fail_errno(error, errno, "cannot write %s", staged->path);
        done += n;
    }
    return TRUE;
}

gboolean lg_staged_resize(LgStaged *staged, uint64_t size, GError **error) {
    return ftruncate(staged->fd, (off_t)size) == 0 || lg_fail_errno(error, errno, "cannot resize %s", staged->path);
}

void lg_staged_keep(LgStaged *staged, LgStaging *staging, const char *name) {
    staged->kept = true;
    fsync(staged->fd);
    g_autofree char *folder = make_dated_folder(staging->recovered, NULL);
    if (!folder)
        return;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0700) == 0 && rename(staged->path, path) == 0) {
        g_free(staged->path);
        staged->path = g_steal_pointer(&path);
    }
}

void lg_staged_free(LgStaged *staged) {
    if (!staged->kept)
        unlink(staged->path);
    close(staged->fd);
    g_free(staged->path);
    g_free(staged);
}
