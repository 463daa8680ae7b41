/* A lake volume over a local store in a temporary folder, driven as the kernel would drive it. */
#pragma once
#include "connectors/store_ops.h"
#include "fs/lake/lake.h"
#include "tests/unit/fs/memory.h"

typedef enum { RIG_HEALTHY, RIG_REFUSE, RIG_LOSE_REPLY } RigFault;

typedef struct {
    char *folder;
    LgResources *resources;
    LgStore *store;
    Memory *memory; /* The store, if it is in memory. */
    LgVolume *lake;
    const LgVolumeOps *ops;
} Rig;

/* What happens to the next put or block. */
extern _Atomic RigFault rig_fault;

/* The budget is small: blocks are 256 KiB. */
void rig_set_up(Rig *rig, const void *unused);
void rig_set_up_in_memory(Rig *rig, const void *unused);
void rig_tear_down(Rig *rig, const void *unused);

typedef struct {
    LgNode *node;
    LgHandle handle;
} RigFile;

/* These assert success. Names are in the root. */
RigFile rig_open(Rig *rig, const char *name, int flags);
void rig_write(RigFile *file, uint64_t offset, const void *bytes, size_t length);
void rig_assert_reads(RigFile *file, uint64_t offset, const void *expected, size_t length);
void rig_close(RigFile *file);

bool rig_pieces_are(const GPtrArray *pieces, const void *expected, size_t length);
gboolean rig_flush(RigFile *file, GError **error);
void rig_release(RigFile *file);

/* These go around the volume. */
void rig_put(Rig *rig, const char *name, const void *bytes, size_t length);
void rig_assert_stored(Rig *rig, const char *name, const void *expected, size_t length);
