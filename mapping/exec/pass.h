/* A pass takes the rows of one reader through the steps below it, as far as the writers: those of targets, the intakes
 * of steps, and the holds of links that are not open yet. */
#pragma once
#include "mapping/exec/remarks.h"

typedef struct {
    uint64_t rows_read, rows_written, rows_skipped, bytes_read;
} LgTally;

/* Told of each slice once it has been written, one call at a time. `input` is numbered as in origins. */
typedef void (*LgSliceDone)(size_t input, LgTally tally, void *data);

typedef struct {
    LgPlanNode *node;
    const LgLink *link; /* The link to `node` whose rows it takes. NULL: it takes those that leave `node`. */
    LgWriter *writer;
} LgEnd;

typedef struct {
    const LgPlan *plan;
    LgRejects *rejects;
    uint64_t *n_wanted; /* For a preview: counts down the rows written, and ends the pass at 0. Else NULL. */
    LgSliceDone done;   /* Or NULL. */
    void *data;

    LgReader *reader;
    LgPlanNode *head;       /* Its rows are those of this node, */
    const LgLink *replayed; /* and go only by this link, unless it is NULL. */

    GArray *ends;       /* LgEnd. */
    GPtrArray *ordered; /* LgLink: those that stream into ordered steps, upper ones first. */
    bool expands;       /* Some step may give far more than it gets. */
} LgPass;

static inline bool lg_pass_reads_source(const LgPass *pass) {
    return pass->head->source && !pass->replayed;
}

static inline bool lg_pass_has_enough(const LgPass *pass) {
    return pass->n_wanted && !*pass->n_wanted;
}
