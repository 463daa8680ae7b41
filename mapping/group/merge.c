/* Partial groups on their way into partitions, and out of them as whole ones. */
#include "common/units.h"
#include "mapping/endpoints/parallel.h"
#include "mapping/group/private.h"

#define DEAL_BYTES (LG_MIB / 2)
#define SHORT_RUN_BYTES (LG_MIB - 4096) /* With its last record, it likely fills a buffer of the pool. */
enum { RUNS_WANTED = 256 };

gboolean lg_groups_deal_rest(LgDealer *dealer, LgSpill *spill, GError **error) {
    if (!dealer->records.length)
        return TRUE;
    g_autoptr(LgDealt) dealt = lg_dealer_finish(dealer);
    return lg_spill_add(spill, dealt, error);
}

gboolean lg_groups_deal_last(LgDealer *dealer, uint32_t bin, LgSpill *spill, GError **error) {
    lg_buffer_append(&dealer->bins, &bin, sizeof bin);
    return dealer->records.length < DEAL_BYTES || lg_groups_deal_rest(dealer, spill, error);
}

gboolean lg_groups_deal(LgGroupTable *table, LgSpill *spill, unsigned level, GError **error) {
    g_auto(LgDealer) dealer = lg_dealer(table->arena.pool);
    for (size_t i = 0; i < table->count; i++) {
        LgGroup group = lg_group_table_at(table, i);
        lg_group_export(table, group.record, lg_record_key(group.record), &dealer.records);
        if (!lg_groups_deal_last(&dealer, lg_spill_partition(group.hash, level), spill, error))
            return FALSE;
    }
    lg_group_table_reset(table);
    return lg_groups_deal_rest(&dealer, spill, error);
}

/* One worker's means of merging. */
typedef struct {
    const LgGrouping *grouping;
    LgGroupTable table;
    LgBuffer extent, run;
    size_t run_bytes;
    char *partial; /* Room for one group's states. */
} Merger;

static const char *read_partial(const Merger *merger, const LgRecord *record) {
    lg_group_read(&merger->grouping->shape, lg_record_row(record), merger->partial);
    return merger->partial;
}

typedef struct {
    LgPartials partials; /* Of use if it holds just one group. */
    Merger *merger;
    const LgSpill *spill;
    uint32_t bin;
} Partition;

static size_t count_extents(const Partition *partition) {
    return lg_spill_n_extents(partition->spill, partition->bin);
}

/* The first record of an extent, which lasts until the next is read. */
static const LgRecord *read_extent(const Partition *partition, size_t extent, GError **error) {
    LgBuffer *records = &partition->merger->extent;
    records->length = 0;
    if (!lg_check_cancel(partition->merger->grouping->session->cancel, error) ||
        !lg_spill_read(partition->spill, partition->bin, extent, records, error))
        return NULL;
    return (const LgRecord *)records->data;
}

static bool is_in_extent(const Partition *partition, const LgRecord *record) {
    return (const char *)record < partition->merger->extent.data + partition->merger->extent.length;
}

static gboolean each_partial(LgPartials *partials, void (*visit)(const char *group, void *data), void *data,
                             GError **error) {
    const Partition *partition = (Partition *)partials;
    for (size_t extent = 0; extent < count_extents(partition); extent++) {
        const LgRecord *record = read_extent(partition, extent, error);
        if (!record)
            return FALSE;
        for (; is_in_extent(partition, record); record = lg_record_next(record))
            visit(read_partial(partition->merger, record), data);
    }
    return TRUE;
}

/* Whether a partition is one group that is too large for a table, which no splitting would mend. */
static gboolean find_giant(const Partition *partition, bool *is_giant, GError **error) {
    const LgGrouping *grouping = partition->merger->grouping;
    g_auto(LgBuffer) first = {grouping->session->pool};
    *is_giant = lg_spill_size(partition->spill, partition->bin) > grouping->table_bytes / 2;
    for (size_t extent = 0; *is_giant && extent < count_extents(partition); extent++) {
        const LgRecord *record = read_extent(partition, extent, error);
        if (!record)
            return FALSE;
        if (!extent)
            lg_record_append(&first, lg_record_key(record), lg_view_empty);
        for (; *is_giant && is_in_extent(partition, record); record = lg_record_next(record))
            *is_giant = lg_key_equal(lg_record_key(record), lg_record_key((LgRecord *)first.data));
    }
    return TRUE;
}

/* Merges up to a batch of the records in hand into the table, and gives the next. */
static const LgRecord *merge_records(const Partition *partition, const LgRecord *next, const LgMerge *merge) {
    const LgGrouping *grouping = partition->merger->grouping;
    const LgRecord *records[LG_BATCH_ROWS];
    char *groups[LG_BATCH_ROWS];
    size_t count = 0;
    for (; count < LG_BATCH_ROWS && is_in_extent(partition, next); next = lg_record_next(next))
        records[count++] = next;
    lg_group_table_adopt(merge->table, records, count, groups);
    for (size_t i = 0; i < count; i++)
        if (groups[i])
            lg_group_merge(grouping, merge, groups[i], read_partial(partition->merger, records[i]));
    return next;
}

static gboolean sort_run(Merger *merger, GError **error) {
    if (!merger->run.length)
        return TRUE;
    g_autoptr(LgSortedRun) run = lg_sorted_run_new(&merger->run);
    return lg_sorter_add(merger->grouping->sorter, run, error);
}

static uint64_t place_of(const Merger *merger, const LgRecord *group) {
    const char *states = group->row_length ? lg_group_squeezed(&merger->table, group).data : lg_record_row(group);
    return lg_group_place(merger->grouping, states, group->row_length);
}

/* Moves the table's groups, which are whole, on toward the sorter. */
static gboolean pass_on(Partition *partition, GError **error) {
    Merger *merger = partition->merger;
    const LgGrouping *grouping = merger->grouping;
    char room[LG_NUMBER_KEY_ROOM] = {0};
    g_auto(LgBuffer) key = {grouping->session->pool};
    for (size_t i = 0; i < merger->table.count; i++) {
        LgRecord *group = lg_group_table_at(&merger->table, i).record;
        for (size_t j = 0; j < grouping->n_accumulators; j++) {
            const LgAccumulator *accumulator = &grouping->accumulators[j];
            if (accumulator->ops->settle &&
                !accumulator->ops->settle(accumulator, lg_group_open(&merger->table, group) + accumulator->offset,
                                          &partition->partials, error))
                return FALSE;
        }
        LgView place = lg_key_of_number(place_of(merger, group), room);
        key.length = 0;
        lg_buffer_append(&key, place.data, place.length);
        lg_buffer_append(&key, group->bytes, grouping->gives_keys ? group->key_length : 0);
        lg_group_export(&merger->table, group, (LgView){key.data, key.length}, &merger->run);
        if (merger->run.length >= merger->run_bytes && !sort_run(merger, error))
            return FALSE;
    }
    lg_group_table_reset(&merger->table);
    return TRUE;
}

static gboolean merge_partition(Merger *merger, const LgSpill *spill, uint32_t bin, unsigned level, GError **error) {
    const LgGrouping *grouping = merger->grouping;
    Partition partition = {{each_partial}, merger, spill, bin};
    LgMerge merge = {&merger->table, (uint64_t *)grouping->part_starts->data};
    if (!count_extents(&partition))
        return TRUE;
    if (!find_giant(&partition, &merge.only_counts, error))
        return FALSE;

    bool may_split = !merge.only_counts && level + 1 < LG_PARTITION_LEVELS;
    g_autoptr(LgSpill) finer = NULL;
    for (size_t extent = 0; extent < count_extents(&partition); extent++) {
        const LgRecord *record = read_extent(&partition, extent, error);
        if (!record)
            return FALSE;
        while (is_in_extent(&partition, record)) {
            record = merge_records(&partition, record, &merge);
            if (!may_split || lg_group_table_bytes(&merger->table) <= grouping->table_bytes)
                continue;
            finer = finer ? finer : lg_spill_new(grouping->session);
            if (!lg_groups_deal(&merger->table, finer, level + 1, error))
                return FALSE;
        }
    }
    if (!finer)
        return pass_on(&partition, error);

    gboolean merged = lg_groups_deal(&merger->table, finer, level + 1, error);
    for (uint32_t i = 0; merged && i < LG_PARTITIONS; i++)
        merged = merge_partition(merger, finer, i, level + 1, error);
    return merged;
}

uint64_t lg_groups_size(const LgGrouping *grouping) {
    uint64_t size = 0;
    for (uint32_t bin = 0; bin < LG_PARTITIONS; bin++)
        size += lg_spill_size(grouping->spill, bin);
    return size;
}

/* Short runs are sorted in the cache, so they grow only as needed to keep their number down. */
static size_t run_bytes(const LgGrouping *grouping) {
    size_t most = MIN(2 * lg_sorter_run_bytes(grouping->sorter), grouping->table_bytes / 2);
    size_t wanted = MAX(lg_groups_size(grouping) / RUNS_WANTED, SHORT_RUN_BYTES);
    return MIN(wanted, most);
}

typedef struct {
    const LgGrouping *grouping;
    atomic_uint next_bin;
} Work;

static gboolean merge_partitions(size_t worker, void *data, GError **error) {
    Work *work = data;
    const LgGrouping *grouping = work->grouping;
    LgPool *pool = grouping->session->pool;
    Merger merger = {grouping, .extent = {pool}, .run = {pool}, run_bytes(grouping), g_malloc(grouping->shape.size)};
    lg_group_table_init(&merger.table, &grouping->shape, pool);
    gboolean merged = TRUE;
    for (uint32_t bin = 0; merged && (bin = work->next_bin++) < LG_PARTITIONS;)
        merged = merge_partition(&merger, grouping->spill, bin, 0, error);
    merged = merged && sort_run(&merger, error);
    lg_group_table_clear(&merger.table);
    lg_buffer_clear(&merger.extent);
    lg_buffer_clear(&merger.run);
    g_free(merger.partial);
    return merged;
}

gboolean lg_groups_merge(LgGrouping *grouping, GError **error) {
    return lg_in_parallel(grouping->request.step->n_threads, merge_partitions, &(Work){grouping}, grouping->session,
                          error);
}
