#include "connectors/local/direct.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "connectors/local/place.h"

enum { ALIGNMENT = 64 << 10, LEAST_WORTH_WAITING_FOR = 1 << 20, STAGE_BYTES = 2 << 20 };

/* The disk takes only aligned memory. One huge page is the cheapest to pin. */
static char *thread_stage(void) {
    static GPrivate stages = G_PRIVATE_INIT(g_aligned_free);
    char *stage = g_private_get(&stages);
    if (!stage) {
        stage = g_aligned_alloc(1, STAGE_BYTES, STAGE_BYTES);
        madvise(stage, STAGE_BYTES, MADV_HUGEPAGE);
        g_private_set(&stages, stage);
    }
    return stage;
}

typedef struct {
    GBytes **piece;
    size_t used;
} Position;

static void copy_next(Position *from, char *to, size_t length) {
    while (length) {
        size_t size;
        const char *data = g_bytes_get_data(*from->piece, &size);
        size_t taken = MIN(size - from->used, length);
        if (taken)
            to = mempcpy(to, data + from->used, taken);
        length -= taken;
        from->used += taken;
        if (from->used == size)
            *from = (Position){from->piece + 1};
    }
}

uint64_t lg_local_write_direct(int file, uint64_t offset, GPtrArray *content) {
    uint64_t size = lg_content_size(content) / ALIGNMENT * ALIGNMENT, written = 0;
    if (offset % ALIGNMENT || size < LEAST_WORTH_WAITING_FOR)
        return 0;
    g_autofree char *path = lg_local_fd_path(file);
    g_auto(LgLocalFd) direct = open(path, O_WRONLY | O_DIRECT | O_CLOEXEC);
    if (direct < 0)
        return 0;
    /* Only a hint: writes that lengthen a file take turns, and those inside it do not. */
    fallocate(direct, 0, (off_t)offset, (off_t)size);

    char *stage = thread_stage();
    Position from = {(GBytes **)content->pdata};
    while (written < size) {
        size_t length = MIN(size - written, STAGE_BYTES);
        copy_next(&from, stage, length);
        if (TEMP_FAILURE_RETRY(pwrite(direct, stage, length, (off_t)(offset + written))) != (ssize_t)length)
            break;
        written += length;
    }
    return written;
}
