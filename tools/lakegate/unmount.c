#include <errno.h>
#include <gio/gunixmounts.h>
#include <jansson.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "fs/control/control.h"
#include "tools/lakegate/command.h"
#include "tools/lakegate/outcome.h"

/* A dead mount cannot be looked at, so then only the folders above it are resolved. */
static char *resolve_mount_point(const char *typed) {
    char *directory = realpath(typed, NULL);
    if (directory)
        return directory;
    g_autofree char *absolute = g_canonicalize_filename(typed, NULL);
    g_autofree char *above = g_path_get_dirname(absolute), *name = g_path_get_basename(absolute);
    g_autofree char *parent = realpath(above, NULL);
    return g_build_filename(parent ? parent : above, name, NULL);
}

static gboolean unmount_as_user(const char *directory, gboolean lazily, GError **error) {
    const char *arguments[] = {"fusermount3", lazily ? "-uz" : "-u", "--", directory, NULL};
    g_autofree char *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &complaint, &status,
                      error))
        return FALSE;
    return status == 0 || lg_fail(error, LG_ERROR_FAILED, "%s", g_strchomp(complaint));
}

static gboolean detach(const char *directory, gboolean lazily, GError **error) {
    if (umount2(directory, lazily ? MNT_DETACH : 0) == 0)
        return TRUE;
    if (errno == EPERM)
        return unmount_as_user(directory, lazily, error);
    return lg_fail(error, LG_ERROR_FAILED, "cannot unmount %s: %s", directory,
                   errno == EBUSY ? "a program is using it; `fuser -vm` on that folder lists them" : g_strerror(errno));
}

/* The mount itself says where its state is, so this needs no configuration. */
static LgOutcome *watch_daemon(const char *directory, GError **error) {
    g_autoptr(GUnixMountEntry) entry = g_unix_mount_at(directory, NULL);
    if (entry && g_str_has_prefix(g_unix_mount_get_device_path(entry), LG_OUTCOME_SOURCE))
        return lg_outcome_watch_source(g_unix_mount_get_device_path(entry), error);
    g_autofree char *path = g_build_filename(directory, LG_CONTROL_FOLDER, LG_CONTROL_STATS, NULL);
    json_error_t problem;
    json_t *stats = json_load_file(path, 0, &problem);
    const char *state_dir;
    json_int_t pid;
    LgOutcome *outcome = NULL;
    if (stats && json_unpack_ex(stats, &problem, 0, "{ss sI}", "state_dir", &state_dir, "pid", &pid) == 0)
        outcome = lg_outcome_watch(state_dir, pid, error);
    else
        (void)lg_fail(error, LG_ERROR_FAILED, "%s\n  unmount as the user who mounted", problem.text);
    json_decref(stats);
    return outcome;
}

static gboolean unmount_directory(const LgInvocation *invocation, GError **error) {
    g_autofree char *directory = resolve_mount_point(invocation->operand);
    if (!lg_is_mount_point(directory))
        return lg_fail(error, LG_ERROR_FAILED, "lakegate is not mounted on %s", invocation->operand);

    struct statfs usage; /* Never answered from the kernel's cache. */
    if (statfs(directory, &usage) != 0 && errno == ENOTCONN)
        return detach(directory, TRUE, error) &&
               lg_fail(error, LG_ERROR_FAILED,
                       "cleared %s, whose process had died; writes may have been cut short\n  %s", invocation->operand,
                       LG_RECOVERY_ADVICE);

    g_autoptr(LgOutcome) outcome = watch_daemon(directory, error);
    return outcome && detach(directory, FALSE, error) && lg_outcome_await(outcome, error);
}

const LgCommand lg_command_unmount = {
    .name = "unmount",
    .operand = "DIR",
    .summary = "Unmount, and wait for uploads and jobs; succeeds only if all is stored",
    .example = "lakegate unmount ~/lake",
    .run = unmount_directory,
};
