/* Inside the sorter: runs, and cutting several of them into slices by ranges of keys. */
#pragma once
#include "mapping/spill/file.h"
#include "mapping/spill/sorter.h"

/* As much of a run as is read at once. */
typedef struct {
    uint64_t offset; /* In the run's `bytes`, or else in the file. */
    size_t length;
    uint32_t last; /* Where in it its last record begins. */
} LgRunBlock;

struct LgSortedRun {
    GBytes *bytes;  /* NULL if it is in the file. */
    GArray *blocks; /* LgRunBlock */
};

typedef struct LgMerge LgMerge;

/* Borrows the runs, which have records, and the file. Ties go to the earlier run. */
LgMerge *lg_merge_new(LgPool *pool, const LgSpillFile *file, LgSortedRun *const *runs, size_t n_runs, GError **error);

/* A slice of about `size` bytes, besides a block of each run; or NULL at the end. */
gboolean lg_merge_next_slice(LgMerge *merge, size_t size, LgSlice **slice, GError **error);

void lg_merge_free(LgMerge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgMerge, lg_merge_free)
