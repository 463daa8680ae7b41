/* The half of `if_exists: merge` that every kind of table shares: it holds the incoming rows, and picks the winners. */
#pragma once
#include "mapping/endpoints/merge/changes.h"

typedef struct LgMergeWriter LgMergeWriter;

/* Changes the table. Called after the last row, with one change for each key. */
typedef gboolean LgMergeApply(LgMergeWriter *merge, GError **error);

struct LgMergeWriter {
    LgWriter base;
    LgMergeColumns columns;
    LgChanges changes;
    LgMergeApply *apply;
    void (*screen)(const LgMergeWriter *merge, LgContext *context,
                   LgBatch *batch); /* Sees each batch first. Or NULL. */
};

/* Call once the shape has the table's columns, and before it is connected. Free it as a writer. */
LgMergeWriter *lg_merge_writer_new(LgTarget *target, LgShape *shape, LgMergeApply *apply, GError **error);
