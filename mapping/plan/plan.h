/* A spec bound to its data: the source is open, and every step has been checked against the fields that reach it. */
#pragma once
#include "mapping/endpoints/source.h"
#include "mapping/spec/spec.h"

typedef struct {
    const LgSpec *spec;
    LgSession *session;
    LgSource *source;
    GPtrArray *steps;       /* LgStep */
    const LgSchema *schema; /* Of the rows that leave the last step. */
} LgPlan;

typedef gboolean (*LgPlanUse)(LgPlan *plan, void *data, GError **error);

/* Plans the first `n_steps` steps and calls `use`. If that shows a guessed type to be wrong, the types are settled from
 * all of the input and `use` is called once more, so a call that fails must leave nothing behind. */
gboolean lg_plan_with(const LgSpec *spec, size_t n_steps, LgSession *session, LgPlanUse use, void *data,
                      GError **error);

/* Begins reading, given what the consumer needs of every field of `schema`. */
gboolean lg_plan_start(LgPlan *plan, LgNeed need, GError **error);

/* Reads the next batch of a slice and takes it through the steps, which may leave it with no rows. Rejected rows go to
 * the context. FALSE at the end of the slice, or if the context was stopped. Any worker may call it. */
gboolean lg_plan_next_batch(const LgPlan *plan, LgSlice *slice, LgContext *context, LgBatch *batch,
                            uint64_t *n_rows_read);

/* The reject that comes first in the input, or NULL. */
const LgReject *lg_first_reject(const LgContext *context);

/* Calls `visit(from, to, data)` for each field of the source or of a step whose name had to be cleaned. */
void lg_plan_each_rename(const LgPlan *plan, GHFunc visit, void *data);
