#include "common/units.h"
#include "mapping/endpoints/parallel.h"
#include "mapping/group/held.h"
#include "mapping/spill/share.h"

#define FEWEST_TABLE_BYTES (LG_MIB / 2)
#define MOST_TABLE_BYTES (256 * LG_MIB) /* Keeps a group's record well within its 32-bit length. */
enum { PREFETCH_AHEAD = 12 };

struct LgPart {
    uint64_t end; /* The stamp after that of its last row. */
};

static LgEncoder *new_encoder(const LgWriter *writer) {
    LgGrouping *grouping = (LgGrouping *)writer;
    LgGatherer *gatherer = g_async_queue_try_pop(grouping->idle);
    return (LgEncoder *)(gatherer ? gatherer : lg_gatherer_new(grouping));
}

static void encode(LgEncoder *encoder, LgContext *context, LgBatch *batch) {
    lg_gatherer_add((LgGatherer *)encoder, context, batch);
}

/* The groups stay in the worker's table. A part only tells, by its turn, where its rows stood. */
static LgPart *finish_part(LgEncoder *encoder) {
    return g_memdup2(&(LgPart){lg_gatherer_end_part((LgGatherer *)encoder)}, sizeof(LgPart));
}

static gboolean write_part(LgWriter *writer, LgPart *part, LgSink *sink, GError **error) {
    LgGrouping *grouping = (LgGrouping *)writer;
    guint number = part->end >> LG_STAMP_ROW_BITS;
    g_array_set_size(grouping->part_starts, MAX(grouping->part_starts->len, number + 1));
    g_array_index(grouping->part_starts, uint64_t, number) = grouping->n_rows;
    grouping->n_rows = lg_stamp_position((uint64_t *)grouping->part_starts->data, part->end);
    return TRUE;
}

static void free_part(LgPart *part) {
    g_free(part);
}

static void free_encoder(LgEncoder *encoder) {
    LgGatherer *gatherer = (LgGatherer *)encoder;
    lg_gatherer_end_part(gatherer);
    g_async_queue_push(lg_gatherer_grouping(gatherer)->idle, gatherer);
}

static gboolean retire_gatherer(size_t index, void *data, GError **error) {
    LgGatherer *gatherer = g_async_queue_pop(((LgGrouping *)data)->idle);
    gboolean flushed = lg_gatherer_flush(gatherer, true, error);
    lg_gatherer_free(gatherer);
    return flushed;
}

static void release_tables(LgGrouping *grouping) {
    g_clear_pointer(&grouping->spill, lg_spill_free);
    lg_share_release(grouping->session, grouping->claimed);
    grouping->claimed = 0;
}

/* Groups that are far too many for memory gain little from keeping a few there. Claiming what is left of the share
 * sends them all to disk, and leaves the room to the buffers of the merge. */
static gboolean make_room(LgGrouping *grouping, GError **error) {
    size_t share = lg_share_size(grouping->session);
    if (lg_groups_size(grouping) <= 2 * share)
        return TRUE;
    if (!lg_spill_flush(grouping->spill, error))
        return FALSE;
    for (size_t wanted = share; wanted; wanted /= 2)
        grouping->claimed += lg_share_claim(grouping->session, wanted) ? wanted : 0;
    return TRUE;
}

/* Merges the held groups in place, or else spills them and leaves `held` NULL. */
static gboolean merge_held(LgGrouping *grouping, GError **error) {
    LgHeldGroups *held = grouping->held;
    if (lg_held_groups_count(held, 0) && !lg_held_groups_merge(held, error))
        return FALSE;
    if (lg_held_groups_count(held, 0)) {
        lg_held_groups_settle(held);
        return TRUE;
    }
    gboolean spilled = lg_held_groups_spill(held, error);
    g_clear_pointer(&grouping->held, lg_held_groups_free);
    return spilled;
}

static gboolean finish(LgWriter *writer, LgSink *sink, GError **error) {
    LgGrouping *grouping = (LgGrouping *)writer;
    if (!lg_in_parallel(g_async_queue_length(grouping->idle), retire_gatherer, grouping, grouping->session, error) ||
        (grouping->held && !merge_held(grouping, error)))
        return FALSE;
    if (grouping->held)
        return TRUE;
    grouping->sorter = lg_sorter_new(grouping->session);
    if (!make_room(grouping, error) || !lg_groups_merge(grouping, error))
        return FALSE;
    release_tables(grouping);
    return lg_sorter_start(grouping->sorter, error);
}

/* Tables have groups in the order of their first rows only, and a state that has to settle may outgrow memory. */
static bool merges_in_place(const LgGrouping *grouping) {
    for (size_t i = 0; i < grouping->n_accumulators; i++)
        if (grouping->accumulators[i].ops->settle)
            return false;
    return grouping->request.first;
}

LgWriter *lg_grouping_intake(LgGrouping *grouping) {
    size_t n_threads = grouping->request.step->n_threads, least = FEWEST_TABLE_BYTES * n_threads;
    size_t wanted = MIN(lg_share_size(grouping->session) / 3, MOST_TABLE_BYTES * n_threads);
    while (wanted >= least && !lg_share_claim(grouping->session, wanted))
        wanted /= 2;
    grouping->claimed = wanted >= least ? wanted : 0;
    grouping->table_bytes = MAX(wanted, least) / n_threads;
    grouping->spill = lg_spill_new(grouping->session);
    grouping->held = merges_in_place(grouping) ? lg_held_groups_new(grouping) : NULL;
    return &grouping->intake;
}

static const LgGrouping *grouping_of(const LgReader *reader) {
    return (const LgGrouping *)((const char *)reader - offsetof(LgGrouping, reader));
}

static gboolean next_slice(LgReader *reader, LgSlice **slice, GError **error) {
    const LgGrouping *grouping = grouping_of(reader);
    if (!grouping->held)
        return lg_sorter_next_slice(grouping->sorter, slice, error);
    if (!lg_check_cancel(grouping->session->cancel, error))
        return FALSE;
    *slice = lg_held_groups_next_slice(grouping->held);
    return TRUE;
}

/* Gives the keys and states of a slice's next groups, and their number. */
static size_t next_groups(const LgGrouping *grouping, LgSlice *slice, LgContext *context, const char **keys,
                          const char **groups) {
    const LgRecord *listed[LG_BATCH_ROWS], *const *records = listed;
    size_t n_rows = grouping->held ? lg_held_slice_next(slice, listed) : lg_sorted_slice_next(slice, &records);
    char *states = lg_arena_take(&context->arena, n_rows * grouping->shape.size);
    for (size_t row = 0; row < n_rows; row++, states += grouping->shape.size) {
        lg_group_prefetch(records[MIN(row + PREFETCH_AHEAD, n_rows - 1)]);
        keys[row] = records[row]->bytes + (grouping->held ? 0 : sizeof(uint64_t));
        groups[row] = lg_record_row(records[row]);
        if (records[row]->row_length) {
            lg_group_read(&grouping->shape, groups[row], states);
            groups[row] = states;
        }
    }
    return n_rows;
}

static gboolean next_batch(const LgReader *reader, LgSlice *slice, LgContext *context, LgBatch *batch) {
    const LgGrouping *grouping = grouping_of(reader);
    const char *keys[LG_BATCH_ROWS], *groups[LG_BATCH_ROWS];
    size_t n_rows = next_groups(grouping, slice, context, keys, groups);
    if (!n_rows)
        return FALSE;

    const LgAggregates *aggregates = grouping->request.aggregates;
    size_t n_columns = grouping->n_fields + (aggregates ? aggregates->calls->len : 0);
    LgColumn *columns = lg_arena_new(&context->arena, LgColumn, n_columns);
    *batch = (LgBatch){n_rows, n_columns, memset(columns, 0, n_columns * sizeof *columns)};
    for (size_t i = 0; i < grouping->n_fields; i++)
        columns[i].type = grouping->request.step->inputs[0]->fields[i].type;
    if (grouping->gives_keys)
        lg_keys_decode(context, batch, (LgKeyField *)grouping->request.keys->data, grouping->request.keys->len, keys);
    for (size_t i = 0; i < grouping->n_accumulators; i++)
        grouping->accumulators[i].ops->give(&grouping->accumulators[i], context, groups, batch);
    if (grouping->request.complete)
        grouping->request.complete(grouping->request.owner, context, batch);
    return TRUE;
}

LgReader *lg_grouping_reader(LgGrouping *grouping) {
    static const LgReaderOps held = {.next_slice = next_slice,
                                     .next_batch = next_batch,
                                     .free_slice = lg_held_slice_free},
                             sorted = {.next_slice = next_slice,
                                       .next_batch = next_batch,
                                       .free_slice = lg_sorted_slice_free};
    grouping->reader.ops = grouping->held ? &held : &sorted;
    return &grouping->reader;
}

static void add_accumulator(LgGrouping *grouping, LgAccumulator accumulator) {
    accumulator.offset = lg_group_shape_add(&grouping->shape, accumulator.size, accumulator.has_blob);
    grouping->accumulators[grouping->n_accumulators++] = accumulator;
}

static void keep_row(LgGrouping *grouping, const LgNeed *kept, bool is_last) {
    add_accumulator(grouping, lg_row_accumulator(lg_row_layout_new(grouping->request.step->inputs[0], kept), is_last));
    for (size_t i = 0; i < grouping->n_fields; i++)
        grouping->needs[i] |= kept[i];
}

/* Whether a group's key holds all that is wanted of its first row. */
static bool keys_suffice(const LgGroupRequest *request) {
    size_t n_wanted = 0;
    for (size_t i = 0; i < request->step->inputs[0]->count; i++)
        n_wanted += request->first[i] != LG_NEED_NOTHING;
    for (guint i = 0; i < request->keys->len; i++) {
        LgKeyField key = g_array_index(request->keys, LgKeyField, i);
        LgNeed need = request->first[key.column];
        if (!lg_key_is_reversible(key, need))
            return false;
        n_wanted -= need != LG_NEED_NOTHING;
    }
    return !n_wanted;
}

static LgAccumulatorMaker *maker_of(LgAggregateKind kind, LgType input) {
    switch (kind) {
    case LG_AGGREGATE_COUNT:
        return lg_total_accumulator;
    case LG_AGGREGATE_SUM:
        return lg_type_storage(input) == LG_STORAGE_DOUBLE ? lg_moment_accumulator : lg_total_accumulator;
    case LG_AGGREGATE_VARIANCE:
    case LG_AGGREGATE_STDDEV:
        return lg_moment_accumulator;
    case LG_AGGREGATE_PERCENTILE:
        return lg_percentile_accumulator;
    default:
        return lg_choice_accumulator;
    }
}

static void add_aggregates(LgGrouping *grouping, const LgAggregates *aggregates) {
    for (guint i = 0; i < aggregates->calls->len; i++) {
        LgAggregate call = g_array_index(aggregates->calls, LgAggregate, i);
        const LgExpression *value = aggregates->values->pdata[call.value];
        LgType input = lg_expression_type(value);
        LgAccumulator accumulator = maker_of(call.kind, input)(call.kind, input);
        accumulator.call = call;
        accumulator.input = input;
        accumulator.column = grouping->n_fields + i;
        add_accumulator(grouping, accumulator);
        lg_expression_need(value, grouping->needs);
    }
}

static void free_gatherer(void *gatherer) {
    lg_gatherer_free(gatherer);
}

LgGrouping *lg_grouping_new(const LgGroupRequest *request, LgNeed *needs) {
    static const LgWriterOps intake = {new_encoder, encode, finish_part, write_part, finish, free_part, free_encoder};
    size_t n_calls = request->aggregates ? request->aggregates->calls->len : 0;
    LgGrouping *grouping = g_new(LgGrouping, 1);
    *grouping = (LgGrouping){{&intake},
                             {NULL},
                             *request,
                             request->step->session,
                             request->step->inputs[0]->count,
                             g_new0(LgNeed, request->step->inputs[0]->count),
                             g_new(LgAccumulator, 2 + n_calls),
                             .shape = lg_group_shape_new(),
                             .idle = g_async_queue_new_full(free_gatherer),
                             .part_starts = g_array_new(FALSE, TRUE, sizeof(uint64_t))};
    for (guint i = 0; i < request->keys->len; i++)
        grouping->needs[g_array_index(request->keys, LgKeyField, i).column] |= LG_NEED_VALUES;
    grouping->gives_keys = request->first && keys_suffice(request);
    if (grouping->gives_keys)
        add_accumulator(grouping, lg_origin_accumulator());
    else if (request->first)
        keep_row(grouping, request->first, false);
    if (request->last)
        keep_row(grouping, request->last, true);
    if (request->aggregates)
        add_aggregates(grouping, request->aggregates);
    for (size_t i = 0; i < grouping->n_fields; i++)
        needs[i] |= grouping->needs[i];
    return grouping;
}

void lg_grouping_free(LgGrouping *grouping) {
    g_async_queue_unref(grouping->idle);
    g_clear_pointer(&grouping->held, lg_held_groups_free);
    release_tables(grouping);
    g_clear_pointer(&grouping->sorter, lg_sorter_free);
    for (size_t i = 0; i < grouping->n_accumulators; i++)
        g_free((void *)grouping->accumulators[i].layout);
    g_free(grouping->accumulators);
    g_free(grouping->needs);
    lg_group_shape_clear(&grouping->shape);
    g_array_unref(grouping->part_starts);
    g_free(grouping);
}
