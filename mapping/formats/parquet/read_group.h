/* A row group being read: its needed chunks, and the slices that it is cut into. Most groups are one slice. */
#pragma once
#include "mapping/formats/parquet/read_footer.h"
#include "mapping/formats/reader.h"

/* What a pass over a file wants. It outlives the groups. */
typedef struct {
    const LgReadRequest *request;
    LgFooter *footer;
    const LgSchema *schema;
    LgNeed *needs; /* By field. */
} LgGroupPass;

typedef struct LgGroupReading LgGroupReading;

/* Starts to download. */
LgGroupReading *lg_group_start(const LgGroupPass *pass, const LgStoredGroup *stored, GError **error);
void lg_group_unref(LgGroupReading *group);

/* How many bytes it has started on. */
uint64_t lg_group_bytes_started(const LgGroupReading *group);

/* NULL after the last. A slice keeps its group alive. Threads: one at a time. */
LgSlice *lg_group_next_slice(LgGroupReading *group);

/* As in LgReaderOps. */
gboolean lg_group_next_batch(const LgReader *self, LgSlice *base, LgContext *context, LgBatch *batch);
void lg_group_free_slice(LgSlice *base);
