#include "tools/lakesim/spool.h"

#include "common/units.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void close_file(gpointer fd, gpointer unused) {
    close(GPOINTER_TO_INT(fd));
}

void sim_close_soon(int fd) {
    static GThreadPool *closer;
    if (g_once_init_enter(&closer))
        g_once_init_leave(&closer, g_thread_pool_new(close_file, NULL, 1, TRUE, NULL));
    g_thread_pool_push(closer, GINT_TO_POINTER(fd), NULL);
}

SimFault sim_spool_new(SimSpool **spool) {
    int fd = open(".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (fd < 0)
        return sim_fault_from_errno(errno);
    *spool = g_atomic_rc_box_new0(SimSpool);
    (*spool)->fd = fd;
    return SIM_OK;
}

SimSpool *sim_spool_ref(SimSpool *spool) {
    return g_atomic_rc_box_acquire(spool);
}

static void close_spool(gpointer data) {
    const SimSpool *spool = data;
    if (spool->end > LG_MIB)
        sim_close_soon(spool->fd);
    else
        close(spool->fd);
}

void sim_spool_unref(SimSpool *spool) {
    g_atomic_rc_box_release_full(spool, close_spool);
}

static SimFault copy_extent(SimExtent extent, int fd, uint64_t offset) {
    off64_t from = extent.offset, to = offset;
    while (extent.length > 0) {
        ssize_t copied = copy_file_range(extent.fd, &from, fd, &to, extent.length, 0);
        if (copied <= 0)
            return sim_fault_from_errno(copied < 0 ? errno : ENODATA);
        extent.length -= copied;
    }
    return SIM_OK;
}

SimFault sim_extents_copy(const GArray *extents, int fd, uint64_t offset) {
    SimFault fault = SIM_OK;
    for (guint i = 0; i < extents->len && !fault; i++) {
        SimExtent extent = g_array_index(extents, SimExtent, i);
        if (extent.fd != fd || extent.offset != offset)
            fault = copy_extent(extent, fd, offset);
        offset += extent.length;
    }
    return fault;
}

/* Moves each misplaced extent past everything else, so that putting one in its place cannot overwrite another. */
static SimFault park_misplaced(SimSpool *spool, GArray *extents, uint64_t total) {
    uint64_t place = 0, parking = MAX(total, spool->end);
    for (guint i = 0; i < extents->len; i++) {
        SimExtent *extent = &g_array_index(extents, SimExtent, i);
        if (extent->fd == spool->fd && extent->offset != place) {
            SimFault fault = copy_extent(*extent, spool->fd, parking);
            if (fault)
                return fault;
            extent->offset = parking;
            parking += extent->length;
        }
        place += extent->length;
    }
    return SIM_OK;
}

SimFault sim_spool_assemble(SimSpool *spool, GArray *extents, SimSpool **whole) {
    uint64_t total = 0, placed = 0;
    for (guint i = 0; i < extents->len; i++) {
        SimExtent extent = g_array_index(extents, SimExtent, i);
        if (spool && extent.fd == spool->fd && extent.offset == total)
            placed += extent.length;
        total += extent.length;
    }
    SimFault fault;
    if (spool && spool->writers == 0 && placed > total / 2) { /* Mending copies the rest twice. */
        *whole = sim_spool_ref(spool);
        fault = park_misplaced(spool, extents, total);
    } else {
        fault = sim_spool_new(whole);
    }
    if (fault || (fault = sim_extents_copy(extents, (*whole)->fd, 0)))
        return fault;
    return ftruncate((*whole)->fd, total) == 0 ? SIM_OK : sim_fault_from_errno(errno);
}

SimFault sim_spool_adopt(SimSpool *spool, SimExtent *extent) {
    if (extent->fd == spool->fd)
        return SIM_OK;
    SimExtent source = *extent;
    *extent = (SimExtent){spool->fd, (spool->end += source.length) - source.length, source.length};
    return copy_extent(source, spool->fd, extent->offset);
}
