/* What the files of a grouping share. */
#pragma once
#include <stdatomic.h>

#include "mapping/column/keys.h"
#include "mapping/group/accumulator.h"
#include "mapping/group/grouping.h"
#include "mapping/spill/sorter.h"
#include "mapping/spill/spill.h"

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

    size_t claimed;     /* Of the share, for tables. */
    size_t table_bytes; /* The most for one. */
    GAsyncQueue *idle;  /* LgGatherer: those that no worker has. */
    atomic_uint_fast64_t n_parts;
    GArray *part_starts; /* uint64_t: as lg_stamp_position() takes. */
    uint64_t n_rows;
    LgSpill *spill;
    LgSorter *sorter;
};

/* One worker's table, which lasts from slice to slice. */
typedef struct LgGatherer LgGatherer;

LgGatherer *lg_gatherer_new(LgGrouping *grouping);

/* As the `encode` of LgWriterOps. */
void lg_gatherer_add(LgGatherer *gatherer, LgContext *context, LgBatch *batch);

/* The stamp that would have come next in the part, which it ends. */
uint64_t lg_gatherer_end_part(LgGatherer *gatherer);

LgGrouping *lg_gatherer_grouping(const LgGatherer *gatherer);

/* Deals its groups into the grouping's spill. */
gboolean lg_gatherer_flush(LgGatherer *gatherer, GError **error);

void lg_gatherer_free(LgGatherer *gatherer);

/* Moves the groups of `table` into the partitions of that `level`. */
gboolean lg_groups_deal(LgGroupTable *table, LgSpill *spill, unsigned level, GError **error);

/* The bytes in all the partitions of the grouping's spill. */
uint64_t lg_groups_size(const LgGrouping *grouping);

/* Merges the partitions of the grouping's spill, and adds the groups to its sorter. */
gboolean lg_groups_merge(LgGrouping *grouping, GError **error);
