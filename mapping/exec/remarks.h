/* What is said of single rows: that one was rejected, or under verbose_data what it holds. Workers make the remarks,
 * and they reach rejects.csv and the log in input order.
 * Threads: one at a time for an LgRejects. */
#pragma once
#include "mapping/plan/plan.h"

typedef struct {
    const LgPlanNode *node;
    LgOrigin origin;
    char *reason; /* Why the node rejected the row. NULL for one that left it. */
    char *values;
    uint64_t position; /* Orders the remarks of one slice. */
} LgRemark;

/* An array of LgRemark that owns their text. */
GArray *lg_remarks_new(void);

/* `a=1, b="x"`: those fields of a row that have been read. It reads no cell, so it can change no outcome. */
char *lg_row_show(const LgSchema *schema, const LgBatch *batch, size_t row);

/* Logs a line that begins with the node's label, if the node's tracing is `least` or more. */
void lg_trace(const LgPlanNode *node, LgTracing least, const char *format, ...) G_GNUC_PRINTF(3, 4);

typedef struct {
    const LgPlan *plan;
    FILE *file; /* NULL in a preview, which also logs nothing. */
    uint64_t count;
} LgRejects;

/* Begins the run's rejects.csv anew, or from the end of a realtime run's last batch. */
gboolean lg_rejects_open(LgRejects *rejects, const LgPlan *plan, GError **error);

/* Takes the next remarks in order. Fails with LG_ERROR_DATA at the first rejected row past `max_errors`. */
gboolean lg_rejects_take(LgRejects *rejects, const GArray *remarks, GError **error);

/* Puts the file on disk. Call before publishing, after which it may be all that is left of those rows. */
gboolean lg_rejects_sync(LgRejects *rejects, GError **error);

void lg_rejects_clear(LgRejects *rejects);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LgRejects, lg_rejects_clear)
