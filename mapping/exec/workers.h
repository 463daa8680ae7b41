/* One pass of a plan into a writer. Each worker carries whole slices from parsing to compression, and the parts reach
 * the sink in slice order, so the bytes and the first error are the same for any number of workers. */
#pragma once
#include "mapping/formats/writer.h"
#include "mapping/plan/plan.h"

typedef struct {
    uint64_t rows_read, rows_written, bytes_read;
} LgTally;

/* Told of each slice once it has been written, one call at a time. */
typedef void (*LgSliceDone)(size_t input, LgTally tally, void *data);

/* Call after lg_plan_start(). */
gboolean lg_workers_run(const LgPlan *plan, LgWriter *writer, LgSink *sink, LgSliceDone done, void *data,
                        GError **error);
