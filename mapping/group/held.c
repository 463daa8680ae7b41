#include "mapping/group/held.h"

#include "common/units.h"
#include "mapping/endpoints/parallel.h"
#include "mapping/group/twins.h"
#include "mapping/spill/share.h"

#define BLOCK_BYTES (4 * LG_MIB) /* Large enough for huge pages. */
#define LEAST_SLICE_BYTES (4 * LG_MIB)
#define MOST_SLICE_BYTES (24 * LG_MIB)
enum { SLICES_WANTED = 8, SLICES_IN_BUDGET = 32, BLOCKS_IN_TABLE = 8 };

/* Groups that follow each other in the output. */
typedef struct {
    uint64_t place; /* A stamp, and once all rows have come its position. */
    LgRecord **records;
    size_t count, bytes;
} Piece;

struct LgHeldGroups {
    LgGrouping *grouping;
    GRWLock spilling; /* Those who add share it. */
    GMutex lock;
    bool is_full;
    size_t table_bytes, own_bytes; /* In the workers' tables, and here. */
    size_t claimed;                /* Beyond the grouping's claim for tables. */
    GPtrArray *blocks;             /* Of the pool. */
    char *at, *end;                /* What is left of the one being filled. */
    GArray *sheaves, *pieces;
    atomic_uint next_bin;
    guint next_piece;
    size_t slice_bytes;
};

LgHeldGroups *lg_held_groups_new(LgGrouping *grouping) {
    LgHeldGroups *held = g_new(LgHeldGroups, 1);
    *held = (LgHeldGroups){grouping, .blocks = g_ptr_array_new_with_free_func(lg_pool_give),
                           .sheaves = g_array_new(FALSE, FALSE, sizeof(LgSheaf)),
                           .pieces = g_array_new(FALSE, FALSE, sizeof(Piece))};
    g_mutex_init(&held->lock);
    g_rw_lock_init(&held->spilling);
    return held;
}

static void claim(LgHeldGroups *held) {
    size_t used = held->table_bytes + held->own_bytes, room = held->grouping->claimed + held->claimed;
    if (held->is_full || used <= room)
        return;
    if (lg_share_claim(held->grouping->session, used - room))
        held->claimed += used - room;
    else
        held->is_full = true;
}

bool lg_held_groups_count(LgHeldGroups *held, gssize change) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&held->lock);
    held->table_bytes += change;
    claim(held);
    return !held->is_full;
}

static void keep_block(LgHeldGroups *held, void *block) {
    g_ptr_array_add(held->blocks, block);
    held->own_bytes += lg_pool_capacity(block);
}

static void take_over(LgHeldGroups *held, LgGroupTable *table) {
    while (table->arena.blocks->len)
        keep_block(held, g_ptr_array_steal_index_fast(table->arena.blocks, 0));
}

static char *take(LgHeldGroups *held, size_t size) {
    size = (size + 15) & ~(size_t)15;
    if (size > (size_t)(held->end - held->at)) {
        size_t usual = MIN(BLOCK_BYTES, held->grouping->table_bytes / BLOCKS_IN_TABLE);
        char *block = lg_pool_take(held->grouping->session->pool, size > usual / 4 ? size : usual);
        keep_block(held, block);
        if (size > usual / 4)
            return block;
        held->at = block;
        held->end = block + lg_pool_capacity(block);
    }
    held->at += size;
    return held->at - size;
}

/* Memory that lasts until the groups are spilled, which `spilling` holds off. */
static char *take_locked(LgHeldGroups *held, size_t size) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&held->lock);
    return take(held, size);
}

/* Goes a little at a time, through a buffer that stays in the cache. */
static void copy_squeezed(LgHeldGroups *held, const LgGroupTable *table, LgRecord **records) {
    g_auto(LgBuffer) squeezed = {table->arena.pool};
    for (size_t done = 0, next = 0; done < table->count; squeezed.length = 0) {
        for (; next < table->count && squeezed.length < 32 * LG_KIB; next++) {
            const LgRecord *record = lg_group_table_at(table, next).record;
            lg_group_export(table, record, lg_record_key(record), &squeezed);
        }
        char *copy = memcpy(take_locked(held, squeezed.length), squeezed.data, squeezed.length);
        for (; done < next; copy += lg_record_size(records[done++]))
            records[done] = (LgRecord *)copy;
    }
}

void lg_held_groups_add(LgHeldGroups *held, LgGroupTable *table, const GArray *batches, bool is_last) {
    if (!table->count)
        return;
    g_autoptr(GRWLockReaderLocker) adding = g_rw_lock_reader_locker_new(&held->spilling);
    size_t size = lg_sheaf_bytes(table->count);
    bool takes_slots = is_last && size <= lg_pool_capacity(table->slots); /* Their pages have been touched already. */
    LgSheaf sheaf = lg_sheaf_new(table, takes_slots ? (char *)table->slots : take_locked(held, size));
    if (!is_last)
        copy_squeezed(held, table, sheaf.records);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&held->lock);
    g_array_append_val(held->sheaves, sheaf);
    for (guint i = 0; i < batches->len; i++) {
        LgNewGroups batch = g_array_index(batches, LgNewGroups, i);
        g_array_append_vals(held->pieces, &(Piece){batch.stamp, sheaf.records + batch.first, batch.count, batch.bytes},
                            1);
    }
    if (takes_slots)
        keep_block(held, g_steal_pointer(&table->slots));
    if (is_last)
        take_over(held, table);
}

static void let_go(LgHeldGroups *held) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&held->lock);
    g_ptr_array_set_size(held->blocks, 0);
    g_array_set_size(held->sheaves, 0);
    g_array_set_size(held->pieces, 0);
    lg_share_release(held->grouping->session, held->claimed);
    held->claimed = held->own_bytes = 0;
    held->at = held->end = NULL;
}

gboolean lg_held_groups_spill(LgHeldGroups *held, GError **error) {
    g_autoptr(GRWLockWriterLocker) spilling = g_rw_lock_writer_locker_new(&held->spilling);
    const LgGrouping *grouping = held->grouping;
    g_auto(LgDealer) dealer = lg_dealer(grouping->session->pool);
    for (guint i = 0; i < held->pieces->len; i++) {
        Piece piece = g_array_index(held->pieces, Piece, i);
        if (!lg_check_cancel(grouping->session->cancel, error))
            return FALSE;
        for (size_t j = 0; j < piece.count; j++) {
            const LgRecord *record = piece.records[j];
            if (!record)
                continue;
            LgView key = lg_record_key(record);
            if (record->row_length)
                lg_record_append(&dealer.records, key, (LgView){lg_record_row(record), record->row_length});
            else
                lg_group_write(&grouping->shape, key, lg_record_row(record), &dealer.records);
            if (!lg_groups_deal_last(&dealer, lg_spill_partition(lg_key_hash(key), 0), grouping->spill, error))
                return FALSE;
        }
    }
    let_go(held);
    return lg_groups_deal_rest(&dealer, grouping->spill, error);
}

static gboolean merge_bins(size_t worker, void *data, GError **error) {
    LgHeldGroups *held = data;
    g_auto(LgTwins) twins;
    lg_twins_init(&twins, held->grouping);
    size_t counted = 0;
    bool has_room = true;
    for (uint32_t bin = 0; has_room && (bin = held->next_bin++) < LG_SHEAF_BINS;) {
        lg_twins_merge(&twins, held->sheaves, bin);
        has_room = lg_held_groups_count(held, (gssize)(twins.table.arena_used - counted)) &&
                   !g_cancellable_is_cancelled(held->grouping->session->cancel);
        counted = twins.table.arena_used;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&held->lock);
    take_over(held, &twins.table);
    held->table_bytes -= counted;
    return lg_check_cancel(held->grouping->session->cancel, error);
}

static int compare_pieces(const void *a, const void *b) {
    uint64_t one = ((const Piece *)a)->place, other = ((const Piece *)b)->place;
    return one < other ? -1 : one > other;
}

gboolean lg_held_groups_merge(LgHeldGroups *held, GError **error) {
    const LgGrouping *grouping = held->grouping;
    size_t total = 0;
    for (guint i = 0; i < held->pieces->len; i++) {
        Piece *piece = &g_array_index(held->pieces, Piece, i);
        piece->place = lg_stamp_position((uint64_t *)grouping->part_starts->data, piece->place);
        total += piece->bytes;
    }
    g_array_sort(held->pieces, compare_pieces);
    held->slice_bytes = MIN(CLAMP(total / SLICES_WANTED, LEAST_SLICE_BYTES, MOST_SLICE_BYTES),
                            lg_pool_budget(grouping->session->pool) / SLICES_IN_BUDGET);
    size_t n_workers = total < LG_MIB ? 1 : grouping->request.step->n_threads;
    return lg_in_parallel(n_workers, merge_bins, held, grouping->session, error);
}

void lg_held_groups_settle(LgHeldGroups *held) {
    size_t claimed = held->claimed + held->grouping->claimed;
    held->grouping->claimed = 0;
    held->claimed = MIN(claimed, held->own_bytes);
    lg_share_release(held->grouping->session, claimed - held->claimed);
}

typedef struct {
    LgSlice slice;
    const Piece *next, *end;
    size_t done; /* Of the next piece. */
} Slice;

LgSlice *lg_held_groups_next_slice(LgHeldGroups *held) {
    if (held->next_piece == held->pieces->len)
        return NULL;
    Slice *slice = g_new0(Slice, 1);
    slice->next = slice->end = &g_array_index(held->pieces, Piece, held->next_piece);
    for (size_t bytes = 0; bytes <= held->slice_bytes && held->next_piece < held->pieces->len; held->next_piece++)
        bytes += slice->end++->bytes;
    return &slice->slice;
}

size_t lg_held_slice_next(LgSlice *slice, const LgRecord **records) {
    Slice *self = (Slice *)slice;
    size_t count = 0;
    for (; self->next < self->end; self->next++, self->done = 0) {
        Piece piece = *self->next;
        size_t at = self->done;
        for (; at < piece.count && count < LG_BATCH_ROWS; at++) {
            records[count] = piece.records[at];
            count += piece.records[at] != NULL;
        }
        self->done = at;
        if (at < piece.count)
            break;
    }
    return count;
}

void lg_held_slice_free(LgSlice *slice) {
    g_free(slice);
}

void lg_held_groups_free(LgHeldGroups *held) {
    let_go(held);
    g_ptr_array_unref(held->blocks);
    g_array_unref(held->sheaves);
    g_array_unref(held->pieces);
    g_mutex_clear(&held->lock);
    g_rw_lock_clear(&held->spilling);
    g_free(held);
}
