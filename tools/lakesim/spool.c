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
        fault = copy_extent(extent, fd, offset);
        offset += extent.length;
    }
    return fault;
}

/* Rearranges a spool from front to back. An extent that is about to be overwritten waits in a slot of `siding`. Slots
 * are reused, so blocks that arrived a little out of order need little new page cache, which is most of a copy's cost.
 */
typedef struct {
    SimSpool *spool, *siding;
    GPtrArray *misplaced; /* The spool's SimExtents that have to move, by offset. */
    guint passed;         /* How many of those are out of harm's way. */
    GArray *free_slots;
    uint64_t slot_size;
} Shunting;

static int compare_offsets(gconstpointer left, gconstpointer right) {
    uint64_t first = (*(SimExtent *const *)left)->offset, second = (*(SimExtent *const *)right)->offset;
    return (first > second) - (first < second);
}

static uint64_t take_slot(Shunting *work) {
    GArray *slots = work->free_slots;
    if (slots->len == 0)
        return (work->siding->end += work->slot_size) - work->slot_size;
    uint64_t slot = g_array_index(slots, uint64_t, slots->len - 1);
    g_array_set_size(slots, slots->len - 1);
    return slot;
}

/* Puts `next` at `place`, all extents before it being done. */
static SimFault shunt(Shunting *work, const SimExtent *next, uint64_t place) {
    for (; work->passed < work->misplaced->len; work->passed++) {
        SimExtent *waiting = work->misplaced->pdata[work->passed];
        if (waiting->offset >= place + next->length)
            break;
        if (waiting < next)
            continue;
        uint64_t slot = take_slot(work);
        SimFault fault = copy_extent(*waiting, work->siding->fd, slot);
        if (fault)
            return fault;
        *waiting = (SimExtent){work->siding->fd, slot, waiting->length};
    }
    if (next->fd == work->siding->fd)
        g_array_append_val(work->free_slots, next->offset);
    return next->fd == work->spool->fd && next->offset == place ? SIM_OK : copy_extent(*next, work->spool->fd, place);
}

static SimFault rearrange(SimSpool *spool, GArray *extents) {
    g_autoptr(GPtrArray) misplaced = g_ptr_array_new();
    uint64_t total = 0, longest = 0;
    for (guint i = 0; i < extents->len; i++) {
        SimExtent *extent = &g_array_index(extents, SimExtent, i);
        if (extent->fd == spool->fd && extent->offset != total)
            g_ptr_array_add(misplaced, extent);
        total += extent->length;
        longest = MAX(longest, extent->length);
    }
    g_ptr_array_sort(misplaced, compare_offsets);

    g_autoptr(GArray) free_slots = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(SimSpool) siding = NULL;
    SimFault fault = sim_spool_new(&siding);
    if (!siding)
        return fault;
    Shunting work = {spool, siding, misplaced, .free_slots = free_slots, .slot_size = longest};
    uint64_t place = 0;
    for (guint i = 0; i < extents->len && !fault; i++) {
        const SimExtent *next = &g_array_index(extents, SimExtent, i);
        fault = shunt(&work, next, place);
        place += next->length;
    }
    return fault || ftruncate(spool->fd, total) == 0 ? fault : sim_fault_from_errno(errno);
}

SimFault sim_spool_assemble(SimSpool *spool, GArray *extents, SimSpool **whole) {
    if (spool && spool->writers == 0) {
        *whole = sim_spool_ref(spool);
        return rearrange(spool, extents);
    }
    SimFault fault = sim_spool_new(whole);
    return fault ? fault : sim_extents_copy(extents, (*whole)->fd, 0);
}

SimFault sim_spool_adopt(SimSpool *spool, SimExtent *extent) {
    if (extent->fd == spool->fd)
        return SIM_OK;
    SimExtent source = *extent;
    *extent = (SimExtent){spool->fd, (spool->end += source.length) - source.length, source.length};
    return copy_extent(source, spool->fd, extent->offset);
}
