/* Sorts any amount of records by key (keys.h). Workers sort runs; the runs are held within the share (share.h) or
 * spilled; then they are cut into slices by ranges of keys, which workers merge. Records with equal keys stay in the
 * order that they were added. */
#pragma once
#include "mapping/column/packed.h"
#include "mapping/endpoints/session.h"
#include "mapping/formats/reader.h"

typedef struct LgSorter LgSorter;
typedef struct LgSortedRun LgSortedRun;

LgSorter *lg_sorter_new(LgSession *session);

/* About how many bytes of records a run should have, for a caller that can choose. */
size_t lg_sorter_run_bytes(const LgSorter *sorter);

/* The same for a caller that is quicker with short runs, which are sorted within the cache. It is a power of two, and
 * grows with what has been added, so that the runs stay few. Threads: any. */
size_t lg_sorter_short_run_bytes(const LgSorter *sorter);

/* Sorts what lg_record_append() put in `records`, and leaves that empty. Threads: any. */
LgSortedRun *lg_sorted_run_new(LgBuffer *records);
void lg_sorted_run_free(LgSortedRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgSortedRun, lg_sorted_run_free)

/* Borrows `run`. Threads: any. */
gboolean lg_sorter_add(LgSorter *sorter, const LgSortedRun *run, GError **error);

/* Ends the adding, and goes to the first slice. It may be called again, to read the records once more. */
gboolean lg_sorter_start(LgSorter *sorter, GError **error);

/* The next slice, or NULL at the end. Threads: one at a time. */
gboolean lg_sorter_next_slice(LgSorter *sorter, LgSlice **slice, GError **error);

/* The slice's next records in order, up to LG_BATCH_ROWS, and their number: 0 at its end. They live as long as the
 * slice, and the list of them until the next call. Threads: one for each slice. */
size_t lg_sorted_slice_next(LgSlice *slice, const LgRecord *const **records);

/* The highest record of a slice, and how many of its keys begin with `start`. Neither has to merge it. */
const LgRecord *lg_sorted_slice_last(const LgSlice *slice);
size_t lg_sorted_slice_count(const LgSlice *slice, LgView start);

void lg_sorted_slice_free(LgSlice *slice);

/* Call once its slices have been freed. */
void lg_sorter_free(LgSorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgSorter, lg_sorter_free)
