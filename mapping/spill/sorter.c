#include "common/units.h"
#include "mapping/spill/merge.h"
#include "mapping/spill/share.h"
#include "mapping/spill/tournament.h"

/* The budget holds so many of each. A block of every run is at hand in a merge, so about two thousand runs fit in one.
 */
enum { SLICES_IN_BUDGET = 64, BLOCKS_IN_BUDGET = 16384, MERGES_IN_BUDGET = 8 };
enum { LEAST_BLOCK = 4 << 10, MOST_BLOCK = 64 << 10, LEAST_SLICE = 256 << 10, MOST_SLICE = 16 << 20 };
enum { SHORT_RUN = 2 << 20, RUNS_OF_A_LENGTH = 64, BLOCKS_IN_RUN = 128 };
enum { SLICES_WANTED = 8, PREFETCH_AHEAD = 12 };

struct LgSorter {
    LgSession *session;
    LgSpillFile *file;
    GMutex lock;
    GPtrArray *runs;
    _Atomic uint64_t n_bytes;
    size_t n_claimed;
    LgMerge *merge;
};

LgSorter *lg_sorter_new(LgSession *session) {
    LgSorter *sorter = g_new(LgSorter, 1);
    *sorter = (LgSorter){session, lg_spill_file_new(session),
                         .runs = g_ptr_array_new_with_free_func((GDestroyNotify)lg_sorted_run_free)};
    g_mutex_init(&sorter->lock);
    return sorter;
}

size_t lg_sorter_run_bytes(const LgSorter *sorter) {
    return CLAMP(lg_pool_budget(sorter->session->pool) / SLICES_IN_BUDGET, LEAST_SLICE, MOST_SLICE);
}

size_t lg_sorter_short_run_bytes(const LgSorter *sorter) {
    size_t wanted = MAX(sorter->n_bytes / RUNS_OF_A_LENGTH, SHORT_RUN);
    return (size_t)1 << (g_bit_storage(MIN(wanted, 4 * lg_sorter_run_bytes(sorter))) - 1);
}

static LgSortedRun *run_new(void) {
    LgSortedRun *run = g_new0(LgSortedRun, 1);
    run->blocks = g_array_new(FALSE, TRUE, sizeof(LgRunBlock));
    return run;
}

static size_t block_bytes(const LgPool *pool, size_t run_bytes) {
    size_t wanted = MIN(lg_pool_budget(pool) / BLOCKS_IN_BUDGET, run_bytes / BLOCKS_IN_RUN);
    return CLAMP(wanted, LEAST_BLOCK, MOST_BLOCK);
}

/* Copies records, which are in order, to the end of `out`, and notes the blocks that they make there. */
static void lay_out(const LgRecord *const *records, size_t count, size_t most, LgBuffer *out, GArray *blocks) {
    LgRunBlock *block = blocks->len ? &g_array_index(blocks, LgRunBlock, blocks->len - 1) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count) {
            __builtin_prefetch(records[i + PREFETCH_AHEAD]);
            __builtin_prefetch(records[i + PREFETCH_AHEAD]->bytes + LG_PADDING);
        }
        size_t size = lg_record_size(records[i]);
        if (!block || block->length + size > most) {
            g_array_append_vals(blocks, &(LgRunBlock){out->length}, 1);
            block = &g_array_index(blocks, LgRunBlock, blocks->len - 1);
        }
        block->last = block->length;
        block->length += size;
        lg_buffer_append(out, records[i], size);
    }
}

LgSortedRun *lg_sorted_run_new(LgBuffer *records) {
    LgSortedRun *run = run_new();
    if (!records->length)
        return run;
    LgRecordSpan span = lg_record_span(records->data, records->length);
    size_t count = 0;
    const LgRecord **ordered = lg_records_order(records->pool, span, &count);
    LgBuffer out = {records->pool};
    lg_buffer_reserve(&out, records->length);
    lay_out(ordered, count, block_bytes(out.pool, records->length), &out, run->blocks);
    lg_pool_give((void *)ordered);
    run->bytes = lg_buffer_steal(&out);
    records->length = 0;
    return run;
}

void lg_sorted_run_free(LgSortedRun *run) {
    g_bytes_unref(run->bytes);
    g_array_unref(run->blocks);
    g_free(run);
}

/* Writes `bytes`, which `blocks` describe, as the continuation of `run`. */
static gboolean write_blocks(LgSorter *sorter, const void *bytes, size_t length, const GArray *blocks, LgSortedRun *run,
                             GError **error) {
    uint64_t offset = 0;
    if (!lg_spill_file_write(sorter->file, bytes, length, &offset, error))
        return FALSE;
    for (guint i = 0; i < blocks->len; i++) {
        LgRunBlock block = g_array_index(blocks, LgRunBlock, i);
        block.offset += offset;
        g_array_append_val(run->blocks, block);
    }
    return TRUE;
}

gboolean lg_sorter_add(LgSorter *sorter, const LgSortedRun *run, GError **error) {
    if (!run->bytes)
        return TRUE;
    size_t length = 0;
    const void *bytes = g_bytes_get_data(run->bytes, &length);
    g_autoptr(LgSortedRun) kept = run_new();
    /* Many workers, or a lake's windows, may take more than their half. */
    const LgPool *pool = sorter->session->pool;
    bool is_tight = lg_pool_lent(pool) > lg_pool_budget(pool) / 3 * 2;
    if (!is_tight && lg_share_claim(sorter->session, lg_pool_capacity(bytes))) {
        kept->bytes = g_bytes_ref(run->bytes);
        g_array_append_vals(kept->blocks, run->blocks->data, run->blocks->len);
    } else if (!write_blocks(sorter, bytes, length, run->blocks, kept, error)) {
        return FALSE;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sorter->lock);
    sorter->n_claimed += kept->bytes ? lg_pool_capacity(bytes) : 0;
    sorter->n_bytes += length;
    g_ptr_array_add(sorter->runs, g_steal_pointer(&kept));
    return TRUE;
}

/* The most that a run has at hand in a merge. */
static size_t width_of(const LgSortedRun *run) {
    size_t width = 0;
    for (guint i = 0; i < run->blocks->len; i++)
        width = MAX(width, g_array_index(run->blocks, LgRunBlock, i).length);
    return width;
}

/* How many runs from `first` on can be merged at once. */
static guint fan_in(const LgSorter *sorter, guint first) {
    size_t room = MAX(lg_pool_budget(sorter->session->pool) / MERGES_IN_BUDGET, LEAST_SLICE), used = 0;
    guint count = 0;
    for (; first + count < sorter->runs->len && count < LG_TOURNAMENT_MAX_RUNS; count++) {
        used += width_of(sorter->runs->pdata[first + count]);
        if (used > room && count >= 2)
            break;
    }
    return count;
}

static gboolean write_slice(LgSorter *sorter, LgSlice *slice, LgSortedRun *run, GError **error) {
    g_auto(LgBuffer) out = {sorter->session->pool};
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(LgRunBlock));
    const LgRecord *const *records;
    for (size_t count; (count = lg_sorted_slice_next(slice, &records));)
        lay_out(records, count, block_bytes(out.pool, SIZE_MAX), &out, blocks);
    lg_sorted_slice_free(slice);
    return write_blocks(sorter, out.data, out.length, blocks, run, error);
}

static LgMerge *open_merge(const LgSorter *sorter, guint first, guint count, GError **error) {
    LgSortedRun *const *runs = count ? (LgSortedRun *const *)sorter->runs->pdata + first : NULL;
    return lg_merge_new(sorter->session->pool, sorter->file, runs, count, error);
}

/* Puts one run, in the file, in the place of several. */
static gboolean join_runs(LgSorter *sorter, guint first, guint count, GError **error) {
    g_autoptr(LgMerge) merge = open_merge(sorter, first, count, error);
    g_autoptr(LgSortedRun) run = run_new();
    for (LgSlice *slice = NULL;;) {
        if (!merge || !lg_merge_next_slice(merge, lg_sorter_run_bytes(sorter), &slice, error))
            return FALSE;
        if (!slice)
            break;
        if (!write_slice(sorter, slice, run, error))
            return FALSE;
    }
    g_ptr_array_remove_range(sorter->runs, first, count);
    g_ptr_array_insert(sorter->runs, (gint)first, g_steal_pointer(&run));
    return TRUE;
}

/* Where most runs are in the file already, the memory of the rest is of more use to the merge and what follows it. */
static gboolean spill_the_rest(LgSorter *sorter, GError **error) {
    for (guint i = 0; i < sorter->runs->len; i++) {
        LgSortedRun *held = sorter->runs->pdata[i];
        if (!held->bytes)
            continue;
        g_autoptr(LgSortedRun) written = run_new();
        if (!write_blocks(sorter, g_bytes_get_data(held->bytes, NULL), g_bytes_get_size(held->bytes), held->blocks,
                          written, error))
            return FALSE;
        sorter->runs->pdata[i] = g_steal_pointer(&written);
        lg_sorted_run_free(held);
    }
    lg_share_release(sorter->session, sorter->n_claimed);
    sorter->n_claimed = 0;
    return TRUE;
}

gboolean lg_sorter_start(LgSorter *sorter, GError **error) {
    g_clear_pointer(&sorter->merge, lg_merge_free);
    if (sorter->n_bytes > 3 * sorter->n_claimed && !spill_the_rest(sorter, error))
        return FALSE;
    for (guint first = 0; fan_in(sorter, 0) < sorter->runs->len; first++) {
        if (first + 1 >= sorter->runs->len)
            first = 0;
        if (!join_runs(sorter, first, fan_in(sorter, first), error))
            return FALSE;
    }
    sorter->merge = open_merge(sorter, 0, sorter->runs->len, error);
    return sorter->merge != NULL;
}

gboolean lg_sorter_next_slice(LgSorter *sorter, LgSlice **slice, GError **error) {
    size_t size = MIN(lg_sorter_run_bytes(sorter), MAX(sorter->n_bytes / SLICES_WANTED, 4 * LG_MIB));
    return lg_check_cancel(sorter->session->cancel, error) && lg_merge_next_slice(sorter->merge, size, slice, error);
}

void lg_sorter_free(LgSorter *sorter) {
    g_clear_pointer(&sorter->merge, lg_merge_free);
    g_ptr_array_unref(sorter->runs);
    lg_share_release(sorter->session, sorter->n_claimed);
    lg_spill_file_free(sorter->file);
    g_mutex_clear(&sorter->lock);
    g_free(sorter);
}
