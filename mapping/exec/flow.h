/* One worker's share of a pass: it takes each batch from the pass's reader through every step below, into an encoder of
 * its own for each end. */
#pragma once
#include "mapping/exec/pass.h"

/* What a slice has come to so far. */
typedef struct {
    LgTally tally;
    GArray *remarks; /* LgRemark, in the order of the rows. */
    size_t remark_bytes;
    uint64_t n_rejected;
    GError *error; /* Comes after the remarks. */
} LgYield;

/* What a flow asks of the worker that runs it, about the slice in hand. `step` is a position in the pass's `ordered`.
 */
typedef struct LgWorker LgWorker;
struct LgWorker {
    /* Returns once every earlier slice has left the step. FALSE if the pass is bound to fail. */
    bool (*enter)(LgWorker *self, size_t step);
    void (*leave)(LgWorker *self, size_t step);

    /* Writes what the slice has given to an end so far, once every earlier slice has been written. FALSE likewise. */
    bool (*write_early)(LgWorker *self, size_t end, LgPart *part);
};

typedef struct LgFlow LgFlow;

/* Borrows its arguments. */
LgFlow *lg_flow_new(const LgPass *pass, LgWorker *worker);

/* Carries the next batch. FALSE at the end of the slice, or with an error in `yield`. */
gboolean lg_flow_next_batch(LgFlow *flow, LgSlice *slice, LgYield *yield);

/* What the slice gave to one of the ends, or NULL if no rows reached it. */
LgPart *lg_flow_finish_part(LgFlow *flow, size_t end);

void lg_flow_free(LgFlow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgFlow, lg_flow_free)
