/* A join or lookup whose held side does not fit in memory. Both sides are dealt into partitions by key, each partition
 * is paired on its own, and the pairs are sorted back into the order that a table in memory would have given. */
#pragma once
#include "mapping/spill/sorter.h"
#include "mapping/spill/spill.h"
#include "mapping/steps/join/entry.h"

/* The row of a sorted record. */
typedef struct __attribute__((packed, may_alias)) {
    bool has[2];       /* By LgJoinSide. */
    bool is_ambiguous; /* Under `multiple: error`, another row matches too. */
    uint32_t streamed_length;
    char fields[]; /* The streamed row's, packed, and then the held row's. */
} LgPair;

/* Adds a block of numbered entries to their side's partitions. */
gboolean lg_overflow_add(LgSpill *side, GBytes *block, LgPool *pool, GError **error);

/* Pairs `sides` on `n_threads`, and gives the pairs ready to be read. */
LgSorter *lg_overflow_pair(const LgPairing *pairing, LgSpill *const *sides, LgSession *session, unsigned n_threads,
                           GError **error);
