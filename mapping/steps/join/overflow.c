#include "mapping/steps/join/overflow.h"

#include <stdatomic.h>

#include "mapping/spill/share.h"
#include "mapping/steps/join/table.h"

enum { LEAST_QUOTA = 256 << 10, DEAL_BYTES = 1 << 20, RUNS_AS_ONE = 3 };

typedef struct {
    const LgPairing *pairing;
    LgSpill *const *sides;
    LgSession *session;
    LgSorter *sorter;
    size_t quota; /* For one worker's table. */
    atomic_uint next_bin;
    atomic_bool has_failed;
} Work;

typedef struct {
    Work *work;
    LgBuffer pairs;
    LgMatchRoom room;
    GThread *thread;
    GError *error;
} Worker;

/* One bin of both sides. If its held rows outgrow the quota, the streamed ones are read once for each chunk of them. */
typedef struct {
    LgSpill *const *sides;
    uint32_t bin;
    GByteArray *marks;  /* Two bits for each streamed row, kept from chunk to chunk. NULL if there is only one. */
    bool only_counts;   /* This sweep gives no pairs, and only finds the rows that match twice. */
    bool is_last_chunk; /* Of this sweep. */
} Partition;

enum { MATCHED = 1, MATCHED_TWICE = 2 };

static void deal(LgDealer *dealer, GBytes *block, unsigned level) {
    LG_EACH_RECORD (record, block) {
        const LgEntry *entry = lg_entry_of(record);
        uint32_t bin = entry->is_unmatchable ? (entry->number >> level * LG_PARTITION_BITS) % LG_PARTITIONS
                                             : lg_spill_partition(entry->hash, level);
        lg_dealer_add(dealer, bin, lg_record_key(record), (LgView){lg_record_row(record), record->row_length});
    }
}

static gboolean add_dealt(LgSpill *side, LgDealer *dealer, GError **error) {
    g_autoptr(LgDealt) dealt = lg_dealer_finish(dealer);
    return lg_spill_add(side, dealt, error);
}

gboolean lg_overflow_add(LgSpill *side, GBytes *block, LgPool *pool, GError **error) {
    g_auto(LgDealer) dealer = lg_dealer(pool);
    deal(&dealer, block, 0);
    return add_dealt(side, &dealer, error);
}

static GBytes *read_extent(Worker *worker, const Partition *partition, LgJoinSide side, size_t extent) {
    LgSession *session = worker->work->session;
    g_auto(LgBuffer) buffer = {session->pool};
    if (worker->work->has_failed || !lg_check_cancel(session->cancel, &worker->error) ||
        !lg_spill_read(partition->sides[side], partition->bin, extent, &buffer, &worker->error))
        return NULL;
    return lg_buffer_steal(&buffer);
}

static gboolean hand_over(Worker *worker) {
    if (!worker->pairs.length)
        return TRUE;
    g_autoptr(LgSortedRun) run = lg_sorted_run_new(&worker->pairs);
    return lg_check_cancel(worker->work->session->cancel, &worker->error) &&
           lg_sorter_add(worker->work->sorter, run, &worker->error);
}

/* Its key is the two rows' numbers, with a row that is missing after all others. */
static gboolean add_pair(Worker *worker, const LgRecord *streamed, const LgRecord *held, bool is_ambiguous) {
    uint64_t key[] = {streamed ? GUINT64_TO_BE(lg_entry_of(streamed)->number) : UINT64_MAX,
                      held ? GUINT64_TO_BE(lg_entry_of(held)->number) : UINT64_MAX};
    LgView first = streamed ? lg_entry_fields(streamed) : lg_view_empty;
    LgView second = held ? lg_entry_fields(held) : lg_view_empty;
    LgRecord head = {sizeof key, sizeof(LgPair) + first.length + second.length};
    LgPair pair = {{streamed != NULL, held != NULL}, is_ambiguous, first.length};

    char *at = lg_buffer_extend(&worker->pairs, lg_record_size(&head));
    at = mempcpy(mempcpy(mempcpy(at, &head, sizeof head), key, sizeof key), &pair, sizeof pair);
    lg_copy_padded(lg_copy_padded(at, first.data, first.length), second.data, second.length);
    /* No slice is on its way, so runs can be long, and few enough to merge at once. */
    size_t run_bytes = RUNS_AS_ONE * lg_sorter_run_bytes(worker->work->sorter);
    return worker->pairs.length < MIN(run_bytes, worker->work->quota / 2) || hand_over(worker);
}

/* Adds to a streamed row's marks, and gives those that it had. */
static unsigned mark(const Partition *partition, size_t row, unsigned added) {
    if (!partition->marks)
        return 0;
    if (row / 4 == partition->marks->len)
        g_byte_array_append(partition->marks, &(guint8){0}, 1);
    unsigned before = partition->marks->data[row / 4] >> row % 4 * 2 & (MATCHED | MATCHED_TWICE);
    partition->marks->data[row / 4] |= added << row % 4 * 2;
    return before;
}

static gboolean pair_row(Worker *worker, const Partition *partition, const LgJoinTable *table, const LgRecord *record,
                         size_t row) {
    const LgPairing *pairing = table->pairing;
    LgView bounds[LG_MAX_BOUNDS];
    lg_entry_bounds(record, bounds);
    LgMatches matches = {0};
    if (!lg_entry_of(record)->is_unmatchable)
        matches =
            lg_join_table_matches(table, lg_join_table_bucket(table, lg_record_key(record), lg_entry_of(record)->hash),
                                  bounds, &worker->room);

    unsigned before = mark(partition, row, matches.count ? MATCHED : 0);
    if (partition->only_counts) {
        mark(partition, row, matches.count + (before & MATCHED) > 1 ? MATCHED_TWICE : 0);
        return TRUE;
    }
    if (!matches.count)
        return !partition->is_last_chunk || before || !pairing->keeps[LG_STREAMED] ||
               add_pair(worker, record, NULL, false);
    if (pairing->multiple != LG_MULTIPLE_ALL)
        return before & MATCHED ||
               add_pair(worker, record, matches.records[0], matches.count > 1 || before & MATCHED_TWICE);
    for (size_t i = 0; i < matches.count; i++) {
        lg_entry_note_match(matches.records[i]);
        if (!add_pair(worker, record, matches.records[i], false))
            return FALSE;
    }
    return TRUE;
}

static gboolean pair_chunk(Worker *worker, const Partition *partition, const GPtrArray *blocks, size_t n_rows) {
    const Work *work = worker->work;
    g_autoptr(LgJoinTable) table = lg_join_table_new(work->pairing, blocks, n_rows, work->session, 1, &worker->error);
    if (!table)
        return FALSE;
    size_t n_extents = lg_spill_n_extents(partition->sides[LG_STREAMED], partition->bin);
    for (size_t extent = 0, row = 0; extent < n_extents; extent++) {
        g_autoptr(GBytes) block = read_extent(worker, partition, LG_STREAMED, extent);
        if (!block)
            return FALSE;
        LG_EACH_RECORD (record, block)
            if (!pair_row(worker, partition, table, record, row++))
                return FALSE;
    }
    for (guint i = 0; work->pairing->keeps[LG_HELD] && i < blocks->len; i++)
        LG_EACH_RECORD (record, blocks->pdata[i])
            if (!lg_entry_of(record)->was_matched && !add_pair(worker, NULL, record, false))
                return FALSE;
    return TRUE;
}

/* Fills `blocks` up to the quota, going on from `*n_read` extents. For `last` it works back from the end, so that the
 * first chunk with a match is always the one that counts. */
static gboolean read_chunk(Worker *worker, Partition *partition, size_t *n_read, GPtrArray *blocks, size_t *n_rows) {
    const Work *work = worker->work;
    bool is_backward = work->pairing->multiple == LG_MULTIPLE_LAST;
    size_t n_extents = lg_spill_n_extents(partition->sides[LG_HELD], partition->bin);
    for (size_t cost = 0; cost < work->quota && *n_read < n_extents; ++*n_read) {
        GBytes *block = read_extent(worker, partition, LG_HELD, is_backward ? n_extents - 1 - *n_read : *n_read);
        if (!block)
            return FALSE;
        g_ptr_array_insert(blocks, is_backward ? 0 : -1, block);
        size_t count = 0;
        LG_EACH_RECORD (record, block)
            count++;
        cost += lg_join_table_cost(work->pairing, block, count);
        *n_rows += count;
    }
    partition->is_last_chunk = *n_read == n_extents;
    return TRUE;
}

static gboolean sweep(Worker *worker, Partition *partition) {
    size_t n_read = 0;
    do {
        g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        size_t n_rows = 0;
        if (!read_chunk(worker, partition, &n_read, blocks, &n_rows))
            return FALSE;
        if (!partition->is_last_chunk && !partition->marks) {
            partition->marks = g_byte_array_new();
            partition->only_counts = worker->work->pairing->multiple == LG_MULTIPLE_ERROR;
        }
        if (!pair_chunk(worker, partition, blocks, n_rows))
            return FALSE;
    } while (!partition->is_last_chunk);
    return TRUE;
}

static gboolean pair_in_chunks(Worker *worker, Partition *partition) {
    gboolean is_sound = sweep(worker, partition);
    if (is_sound && partition->only_counts) {
        for (guint i = 0; i < partition->marks->len; i++)
            partition->marks->data[i] &= MATCHED_TWICE * 0x55; /* For each of the byte's four rows. */
        partition->only_counts = false;
        is_sound = sweep(worker, partition);
    }
    g_clear_pointer(&partition->marks, g_byte_array_unref);
    return is_sound;
}

static LgSpill *split(Worker *worker, const Partition *partition, LgJoinSide side, unsigned level) {
    g_autoptr(LgSpill) finer = lg_spill_new(worker->work->session);
    g_auto(LgDealer) dealer = lg_dealer(worker->work->session->pool);
    size_t n_extents = lg_spill_n_extents(partition->sides[side], partition->bin);
    for (size_t extent = 0; extent < n_extents; extent++) {
        g_autoptr(GBytes) block = read_extent(worker, partition, side, extent);
        if (!block)
            return NULL;
        deal(&dealer, block, level);
        if ((dealer.records.length >= DEAL_BYTES || extent + 1 == n_extents) &&
            !add_dealt(finer, &dealer, &worker->error))
            return NULL;
    }
    return g_steal_pointer(&finer);
}

/* A bin with most of its side's rows has one heavy key, which no split would part. */
static bool is_worth_splitting(const Work *work, const LgSpill *held, uint32_t bin) {
    uint64_t size = lg_spill_size(held, bin), total = 0;
    for (uint32_t i = 0; i < LG_PARTITIONS; i++)
        total += lg_spill_size(held, i);
    return size > work->quota && size < total - total / LG_PARTITIONS;
}

static gboolean pair_partition(Worker *worker, LgSpill *const *sides, uint32_t bin, unsigned level) {
    const bool *keeps = worker->work->pairing->keeps;
    if ((!lg_spill_size(sides[LG_STREAMED], bin) && !keeps[LG_HELD]) ||
        (!lg_spill_size(sides[LG_HELD], bin) && !keeps[LG_STREAMED]))
        return TRUE;
    Partition partition = {sides, bin};
    if (level + 1 == LG_PARTITION_LEVELS || !is_worth_splitting(worker->work, sides[LG_HELD], bin))
        return pair_in_chunks(worker, &partition);

    g_autoptr(LgSpill) held = split(worker, &partition, LG_HELD, level + 1);
    g_autoptr(LgSpill) streamed = held ? split(worker, &partition, LG_STREAMED, level + 1) : NULL;
    gboolean is_sound = streamed != NULL;
    for (uint32_t finer = 0; is_sound && finer < LG_PARTITIONS; finer++)
        is_sound = pair_partition(worker, (LgSpill *[]){streamed, held}, finer, level + 1);
    return is_sound;
}

static gpointer run_worker(gpointer data) {
    Worker *worker = data;
    Work *work = worker->work;
    gboolean is_sound = TRUE;
    for (uint32_t bin; is_sound && (bin = work->next_bin++) < LG_PARTITIONS;)
        is_sound = pair_partition(worker, work->sides, bin, 0);
    if (!is_sound || !hand_over(worker))
        work->has_failed = true;
    lg_buffer_clear(&worker->pairs);
    lg_buffer_clear(&worker->room.many);
    return NULL;
}

static gboolean run_workers(Work *work, unsigned n_threads, GError **error) {
    g_autofree Worker *workers = g_new(Worker, n_threads);
    for (unsigned i = 0; i < n_threads; i++) {
        workers[i] = (Worker){work, {work->session->pool}, {.many = {work->session->pool}}};
        workers[i].thread = g_thread_new("join", run_worker, &workers[i]);
    }
    GError *first = NULL;
    for (unsigned i = 0; i < n_threads; i++) {
        g_thread_join(workers[i].thread);
        if (!first)
            first = g_steal_pointer(&workers[i].error);
        g_clear_error(&workers[i].error);
    }
    if (first)
        g_propagate_error(error, first);
    return !first;
}

LgSorter *lg_overflow_pair(const LgPairing *pairing, LgSpill *const *sides, LgSession *session, unsigned n_threads,
                           GError **error) {
    if (!lg_spill_flush(sides[LG_STREAMED], error) || !lg_spill_flush(sides[LG_HELD], error))
        return NULL;
    size_t claimed = lg_share_size(session) / 4 * 3;
    while (claimed && !lg_share_claim(session, claimed))
        claimed /= 2;

    g_autoptr(LgSorter) sorter = lg_sorter_new(session);
    Work work = {pairing, sides, session, sorter, MAX(claimed / n_threads, LEAST_QUOTA)};
    gboolean is_sound = run_workers(&work, n_threads, error);
    lg_share_release(session, claimed);
    return is_sound && lg_sorter_start(sorter, error) ? g_steal_pointer(&sorter) : NULL;
}
