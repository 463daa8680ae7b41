/* An index for inequalities. Each bound becomes its rank among the held values. Rows with equal keys are sorted by one
 * bound, which a search narrows to a run, and a tree of least and greatest ranks passes over the parts of that run that
 * the other bounds rule out. Threads: any may search. */
#pragma once
#include "mapping/steps/join/entry.h"

typedef struct LgBoundIndex LgBoundIndex;

/* The rows that share a key: a run of the table's members, which are in their input's order. */
typedef struct {
    uint32_t start, count;
} LgKeyRun;

/* The most bytes that it takes for each row, also while it is built. */
size_t lg_bound_index_row_cost(const LgPairing *pairing);

/* Borrows its arguments. `members` lie group by group. */
LgBoundIndex *lg_bound_index_new(const LgPairing *pairing, const LgRecord *const *members, size_t n_members,
                                 LgPool *pool);

/* Sets `found` to the records of a group that suit `bounds`, in order: one for first, last or any, and up to two, in
 * no order, for error. */
void lg_bound_index_find(const LgBoundIndex *index, LgKeyRun group, const LgView *bounds, LgBuffer *found);

/* Asks the cache for what a search of the group will begin with. */
void lg_bound_index_prefetch(const LgBoundIndex *index, LgKeyRun group);

void lg_bound_index_free(LgBoundIndex *index);
