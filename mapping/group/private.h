/* What the files of a grouping share. */
#pragma once
#include <stdatomic.h>

#include "mapping/column/keys.h"
#include "mapping/group/accumulator.h"
#include "mapping/group/grouping.h"
#include "mapping/spill/sorter.h"
#include "mapping/spill/spill.h"

typedef struct LgHeldGroups LgHeldGroups;

struct LgGrouping {
    LgWriter intake;
    LgReader reader;
    LgGroupRequest request;
    LgSession *session;
    size_t n_fields;
    LgNeed *needs; /* What it takes of each. */

    LgAccumulator *accumulators; /* The first keeps the row that gives a group its place. */
    size_t n_accumulators;
    LgGroupShape shape;
    bool gives_keys; /* What is wanted of the first row is read from the key. In the sorter, that follows the place. */

    size_t claimed;     /* Of the share, for tables. */
    size_t table_bytes; /* The most for one. */
    GAsyncQueue *idle;  /* LgGatherer: those that no worker has. */
    atomic_uint_fast64_t n_parts;
    GArray *part_starts; /* uint64_t: as lg_stamp_position() takes. */
    uint64_t n_rows;
    LgHeldGroups *held; /* NULL if its groups cannot be merged in place, or in the end were not. */
    LgSpill *spill;
    LgSorter *sorter;
};

/* Where a group stands in the output, given its states, which may be squeezed. */
static inline uint64_t lg_group_place(const LgGrouping *grouping, const char *states, bool is_squeezed) {
    size_t offset = grouping->accumulators[0].size - sizeof(uint64_t);
    uint64_t stamp = 0;
    if (is_squeezed)
        stamp = lg_group_read_word(&grouping->shape, states, offset);
    else
        memcpy(&stamp, states + offset, sizeof stamp);
    return lg_stamp_position((uint64_t *)grouping->part_starts->data, stamp);
}

static inline void lg_group_merge(const LgGrouping *grouping, const LgMerge *merge, char *states, const char *partial) {
    for (size_t i = 0; i < grouping->n_accumulators; i++) {
        const LgAccumulator *accumulator = &grouping->accumulators[i];
        accumulator->ops->merge(accumulator, merge, states + accumulator->offset, partial + accumulator->offset);
    }
}

/* One worker's table, which lasts from slice to slice. */
typedef struct LgGatherer LgGatherer;

LgGatherer *lg_gatherer_new(LgGrouping *grouping);

/* As the `encode` of LgWriterOps. */
void lg_gatherer_add(LgGatherer *gatherer, LgContext *context, LgBatch *batch);

/* The stamp that would have come next in the part, which it ends. */
uint64_t lg_gatherer_end_part(LgGatherer *gatherer);

LgGrouping *lg_gatherer_grouping(const LgGatherer *gatherer);

/* Passes its groups on, to be held or spilled. After the flush that `is_last`, it can only be freed. */
gboolean lg_gatherer_flush(LgGatherer *gatherer, bool is_last, GError **error);

void lg_gatherer_free(LgGatherer *gatherer);

/* Puts the record that was last appended to `dealer` in a bin. What has gathered goes to `spill` from time to time. */
gboolean lg_groups_deal_last(LgDealer *dealer, uint32_t bin, LgSpill *spill, GError **error);
gboolean lg_groups_deal_rest(LgDealer *dealer, LgSpill *spill, GError **error);

/* Moves the groups of `table` into the partitions of that `level`. */
gboolean lg_groups_deal(LgGroupTable *table, LgSpill *spill, unsigned level, GError **error);

/* The bytes in all the partitions of the grouping's spill. */
uint64_t lg_groups_size(const LgGrouping *grouping);

/* Merges the partitions of the grouping's spill, and adds the groups to its sorter. */
gboolean lg_groups_merge(LgGrouping *grouping, GError **error);
