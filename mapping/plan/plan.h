/* A spec bound to its data: the sources are open, and every step has been checked against the fields that reach it.
 * It runs as passes. One begins at each node that has a `reader`, flows through the steps below it, and ends at the
 * nodes that have a `writer`. Passes run in the nodes' order, so all that flows into a node comes before its own. */
#pragma once
#include <stdatomic.h>

#include "mapping/endpoints/source.h"
#include "mapping/endpoints/target.h"
#include "mapping/spec/spec.h"

typedef struct {
    const LgNodeSpec *spec;
    const LgSchema *schema; /* Of the rows that leave it, or that a target takes. */
    GPtrArray *feeds;       /* LgPlanNode: those that read it. */
    gboolean idle;          /* Its sources have no files, so it takes no part. */

    LgSource *source;
    LgStep *step; /* NULL also where no fields come in: an empty file has no rows for a step to be wrong about. */
    LgStepRequest request;
    LgTarget *target;

    LgReader *reader; /* Borrowed. */
    LgWriter *writer; /* Borrowed. Takes the rows that leave the node. */
    LgSink *sink;     /* Borrowed. Takes the writer's bytes. */

    size_t first_input; /* Of a source: origins number the files of all sources in one sequence. */
    _Atomic uint64_t n_rows_in, n_rows_out, microseconds;
} LgPlanNode;

typedef struct {
    const LgSpec *spec;
    LgSession *session;
    GPtrArray *nodes;         /* LgPlanNode, in the graph's order. */
    const LgPlanNode *blamed; /* Set with a failure that may come of a wrong guess at or above this node. */

    GPtrArray *settled; /* Private. */
} LgPlan;

typedef gboolean (*LgPlanUse)(LgPlan *plan, void *data, GError **error);

/* Plans `goal` and all that leads to it, or with NULL the whole graph, and calls `use`. If that shows a guessed type to
 * be wrong, the source's types are settled from all of its input and `use` is called again, so a call that fails must
 * leave nothing behind. */
gboolean lg_plan_with(const LgSpec *spec, const LgNodeSpec *goal, LgSession *session, LgPlanUse use, void *data,
                      GError **error);

/* Whether `use` will be called again if it ends with `failure`, which may be NULL. */
gboolean lg_plan_will_retry(const LgPlan *plan, const GError *failure);

/* Opens each target that has something to write, as its node's writer. `publication` is NULL for a check. */
gboolean lg_plan_open_targets(LgPlan *plan, LgPublication *publication, GError **error);
void lg_plan_close_targets(LgPlan *plan);

/* Works out from the writers what each node needs of the one that it reads, and begins reading. */
gboolean lg_plan_start(LgPlan *plan, GError **error);

/* The file that a row came from. */
const char *lg_plan_origin_path(const LgPlan *plan, LgOrigin origin);

/* The node that `node` reads, or NULL for a source. */
LgPlanNode *lg_plan_input(const LgPlan *plan, const LgPlanNode *node);

/* Calls `visit(from, to, data)` for each field that begins at `node` and whose name had to be cleaned. */
void lg_plan_each_rename(const LgPlan *plan, const LgPlanNode *node, GHFunc visit, void *data);
