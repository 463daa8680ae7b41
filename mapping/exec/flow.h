/* One worker's share of a pass: it takes each batch from the pass's head through every step below, into an encoder of
 * its own for each writer. */
#pragma once
#include "mapping/exec/remarks.h"

typedef struct {
    uint64_t rows_read, rows_written, rows_skipped, bytes_read;
} LgTally;

/* Told of each slice once it has been written, one call at a time. `input` is numbered as in origins. */
typedef void (*LgSliceDone)(size_t input, LgTally tally, void *data);

typedef struct {
    const LgPlan *plan;
    LgPlanNode *head;
    LgRejects *rejects;
    uint64_t *n_wanted; /* For a preview: counts down the rows written, and ends the pass at 0. Else NULL. */
    LgSliceDone done;   /* Or NULL. */
    void *data;
} LgPass;

/* What a slice has come to so far. */
typedef struct {
    LgTally tally;
    GArray *remarks; /* LgRemark, in input order. */
    size_t remark_bytes;
    uint64_t n_rejected;
    GError *error; /* Comes after the remarks. */
} LgYield;

typedef struct LgFlow LgFlow;

/* The nodes with a writer at or below `head`, in an array for the caller to free. */
GPtrArray *lg_flow_find_ends(LgPlanNode *head);

/* Borrows its arguments. */
LgFlow *lg_flow_new(const LgPass *pass, const GPtrArray *ends);

/* Carries the next batch. FALSE at the end of the slice, or with an error in `yield`. */
gboolean lg_flow_next_batch(LgFlow *flow, LgSlice *slice, LgYield *yield);

/* What the slice gave to one of the `ends`, or NULL if no rows reached it. */
LgPart *lg_flow_finish_part(LgFlow *flow, size_t end);

void lg_flow_free(LgFlow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgFlow, lg_flow_free)
