/* Nameless files in the backing folder, which hold uploaded bytes in order of arrival until they are committed. */
#pragma once
#include "tools/lakesim/fault.h"

#include <glib.h>
#include <stdint.h>

typedef struct {
    int fd;
    _Atomic uint64_t end; /* An upload takes its place by adding its length. */
    _Atomic int writers;  /* Uploads that have a place but are not staged yet. */
} SimSpool;

/* A run of bytes in a spool or in a committed file. */
typedef struct {
    int fd;
    uint64_t offset, length;
} SimExtent;

/* Closes `fd` on another thread. Freeing a large file takes a while, and no reply should wait for it. */
void sim_close_soon(int fd);

SimFault sim_spool_new(SimSpool **spool);
SimSpool *sim_spool_ref(SimSpool *spool);
void sim_spool_unref(SimSpool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SimSpool, sim_spool_unref)

/* Writes the SimExtents one after another to `fd`, starting at `offset`. */
SimFault sim_extents_copy(const GArray *extents, int fd, uint64_t offset);

/* Gives a spool that holds just the SimExtents, in order. That is `spool` itself, rearranged, unless it is NULL or an
 * upload is still writing to it. So nothing else may stay staged in it, and `extents` is spent. */
SimFault sim_spool_assemble(SimSpool *spool, GArray *extents, SimSpool **whole);

/* Copies `extent` to the end of `spool` unless it lies there already, as when a commit overtook its upload. */
SimFault sim_spool_adopt(SimSpool *spool, SimExtent *extent);
