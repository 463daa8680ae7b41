#include "mapping/formats/ranges.h"

#include "common/processors.h"
#include "mapping/formats/download.h"

/* A gap this small costs less than a request. Gaps never add more than a quarter to what is wanted, tiny ones aside. */
enum { TINY_GAP = 4 << 10, LARGEST_GAP = 256 << 10 };

/* About what a worker gets through while one request is under way. */
enum { WINDOW_FOR_A_PROCESSOR = 16 << 20 };

struct LgRanges {
    LgDownload *download;
    char *buffer;
    size_t *places; /* By range: where in the buffer. */
};

static int by_offset(gconstpointer a, gconstpointer b) {
    const LgRange *left = *(const LgRange *const *)a, *right = *(const LgRange *const *)b;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

/* Gives the runs to read, which lie end to end in the buffer, and their total `size`. */
static GArray *join_neighbours(const LgRange *ranges, size_t count, size_t *places, size_t *size) {
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(count);
    uint64_t spare = 0;
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].length)
            g_ptr_array_add(sorted, (gpointer)&ranges[i]);
        spare += ranges[i].length / 4;
    }
    g_ptr_array_sort(sorted, by_offset);

    GArray *runs = g_array_new(FALSE, FALSE, sizeof(LgRange));
    uint64_t end = 0;
    for (size_t i = 0; i < sorted->len; i++) {
        const LgRange *range = sorted->pdata[i];
        uint64_t gap = range->offset - MIN(end, range->offset);
        if (i == 0 || gap > CLAMP(spare, TINY_GAP, LARGEST_GAP)) {
            end = range->offset;
            g_array_append_val(runs, ((LgRange){end}));
        } else {
            spare -= MIN(spare, gap);
        }
        uint64_t added = MAX(end, range->offset + range->length) - end;
        g_array_index(runs, LgRange, runs->len - 1).length += added;
        *size += added;
        end += added;
        places[range - ranges] = *size - (end - range->offset);
    }
    return runs;
}

LgRanges *lg_ranges_start(const LgInput *input, const LgRange *ranges, size_t count, LgPool *pool,
                          GCancellable *cancel) {
    LgRanges *self = g_new(LgRanges, 1);
    size_t size = 0;
    self->places = g_new0(size_t, count);
    g_autoptr(GArray) runs = join_neighbours(ranges, count, self->places, &size);
    self->buffer = lg_pool_take(pool, size);
    self->download = lg_download_new(input, cancel);

    char *into = self->buffer;
    for (size_t i = 0; i < runs->len; i++) {
        LgRange run = g_array_index(runs, LgRange, i);
        lg_download_add(self->download, run.offset, run.length, into);
        into += run.length;
    }
    return self;
}

gboolean lg_ranges_wait(LgRanges *ranges, GError **error) {
    return lg_download_wait(ranges->download, error);
}

const char *lg_ranges_data(const LgRanges *ranges, size_t index) {
    return ranges->buffer + ranges->places[index];
}

uint64_t lg_ranges_window(const LgInput *input, const LgPool *pool) {
    if (!lg_input_is_remote(input))
        return 0;
    size_t wanted = (size_t)CLAMP(lg_n_processors(), 2, 4) * WINDOW_FOR_A_PROCESSOR;
    return MIN(wanted, lg_pool_budget(pool) / 4);
}

void lg_ranges_free(LgRanges *ranges) {
    lg_download_free(ranges->download);
    lg_pool_give(ranges->buffer);
    g_free(ranges->places);
    g_free(ranges);
}
