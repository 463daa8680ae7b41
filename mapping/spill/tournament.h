/* Inside the sorter: merging spans of records that are each in order. Threads: one at a time. */
#pragma once
#include "mapping/spill/order.h"

#define LG_TOURNAMENT_MAX_RUNS 4096

typedef struct LgTournament LgTournament;

/* A run that is in order. It goes on from one span to the next, and none of them is empty. */
typedef struct {
    const LgRecordSpan *first, *end;
} LgSpanRun;

/* Borrows the spans. There is at least one run, and ties go to the earlier one. Free with g_free(). */
LgTournament *lg_tournament_new(const LgSpanRun *runs, size_t n_runs);

/* Fills `records` with the next ones in order, and gives their number: less than `most` only at the end. */
size_t lg_tournament_take(LgTournament *tournament, const LgRecord **records, size_t most);
