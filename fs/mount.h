/* The filesystem: a folder for each connection and each added volume, served through FUSE.
 * Use:     new, add_volume, attach, serve, drain, free. It starts threads from the first of these, so fork before.
 * Threads: forget, stats and drain may be called from any thread while it serves. */
#pragma once
#include "connectors/config.h"
#include "fs/volume.h"

#include <jansson.h>

typedef struct LgMount LgMount;

/* Opens and probes each connection, and prepares `state_dir`. Borrows `config`. */
LgMount *lg_mount_new(const LgConfig *config, GCancellable *cancel, GError **error);

/* Shows `volume`, which the mount now owns, as the top-level folder `name`. Call before attaching. */
void lg_mount_add_volume(LgMount *mount, const char *name, LgVolume *volume);

/* Has `stored` told of each <connection>/<path> that is committed or renamed into place through the mount. It must not
 * block. NULL ends that. Call only while the mount is not serving. */
void lg_mount_listen(LgMount *mount, void (*stored)(const char *path, void *data), void *data);

/* Mounts on `directory`; programs that use it wait until lg_mount_serve() runs. `options` is NULL or FUSE's
 * comma-separated list. Refuses a directory that holds `state_dir` or a local root. The mount's type is
 * "fuse.lakegate". From here on SIGINT, SIGTERM and SIGHUP end the serving. */
gboolean lg_mount_attach(LgMount *mount, const char *directory, const char *options, GError **error);

/* Serves until unmounted or signalled. Then it cancels the calls that wait, unmounts, and releases every handle. */
gboolean lg_mount_serve(LgMount *mount, GError **error);

/* Waits until the stores have heard all that write-back has queued so far. Fails, once, if one refused a file.
 * Any thread may call it. */
gboolean lg_mount_await_backlogs(LgMount *mount, GCancellable *cancel, GError **error);

/* Waits for commits under way and makes those that closed files still owe. Fails, saying where the bytes are kept, if
 * anything written since the mount began was not stored. */
gboolean lg_mount_drain(LgMount *mount, GError **error);

/* Makes the next look at `path`, <connection>/<path>, ask the store. Covers what is below it and the folders above it,
 * in the kernel too, so do not call it from a connection's operation, or holding a lock that one may want. */
void lg_mount_forget(LgMount *mount, const char *path);

/* The counts and the memory in use, as docs/operating.md lists them: a new JSON object. */
json_t *lg_mount_stats(LgMount *mount);

/* Unmounts, if that is still to do, and frees the volumes, last added first. */
void lg_mount_free(LgMount *mount);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgMount, lg_mount_free)
