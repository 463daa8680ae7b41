/* Gathers any number of rows into groups by key. Each worker adds its rows to a table of its own, and passes the groups
 * on when that is full. While the share lasts they are held, and merged where they lie (held.h). Past it they are dealt
 * into hash partitions (spill.h). Then workers merge a partition each, splitting any that is too large, and the sorter
 * puts the groups in the order of the rows that stand for them. */
#pragma once
#include "mapping/expr/aggregates.h"
#include "mapping/steps/step.h"

typedef struct LgGrouping LgGrouping;

/* All of it but the needs outlives the grouping. */
typedef struct {
    const LgStepRequest *step;      /* Its input 0 is grouped. */
    const GArray *keys;             /* LgKeyField. */
    const LgAggregates *aggregates; /* Or NULL. */

    /* What to keep of each field of a group's first row, and of its last. Either may be NULL. A group stands where the
     * earlier row that is kept stood, and has the origin of the later. */
    const LgNeed *first, *last;

    /* Makes the step's output of a batch of groups, which has the input's fields and then the aggregates. Or NULL. */
    void (*complete)(const LgStep *owner, LgContext *context, LgBatch *batch);
    const LgStep *owner;
} LgGroupRequest;

/* Adds what it takes of each field to `needs`. */
LgGrouping *lg_grouping_new(const LgGroupRequest *request, LgNeed *needs);

/* For the `intake` and `reader` of LgStepOps. */
LgWriter *lg_grouping_intake(LgGrouping *grouping);
LgReader *lg_grouping_reader(LgGrouping *grouping);

/* May come at any stage. */
void lg_grouping_free(LgGrouping *grouping);
