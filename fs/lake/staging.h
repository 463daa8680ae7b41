/* Where written bytes wait on the local disk:
 *     <state_dir>/staged/v1/<mount>/<number>             each byte at its own offset; v1 is the layout's version
 *     <state_dir>/recovered/<time>-<random>/<path>       what could not be stored, for people to look at
 * Threads: any thread may make any call; a staged file is changed by one at a time. */
#pragma once
#include "common/error.h"

typedef struct LgStaging LgStaging;

LgStaging *lg_staging_new(const char *state_dir, GError **error);
const char *lg_staging_recovered_folder(const LgStaging *staging);
void lg_staging_free(LgStaging *staging);

typedef struct {
    int fd;
    char *path;
    bool kept; /* It outlives lg_staged_free(). */
} LgStaged;

LgStaged *lg_staged_new(LgStaging *staging, GError **error);

/* Both move all of the bytes, or fail. */
gboolean lg_staged_read(const LgStaged *staged, uint64_t offset, size_t length, void *buffer, GError **error);
gboolean lg_staged_write(LgStaged *staged, uint64_t offset, size_t length, const void *bytes, GError **error);

gboolean lg_staged_resize(LgStaged *staged, uint64_t size, GError **error);

/* Moves the file under recovered/ as `name`, a relative path. If that cannot be done, it is kept where it is. */
void lg_staged_keep(LgStaged *staged, LgStaging *staging, const char *name);

void lg_staged_free(LgStaged *staged);
