/* One pass over a source's slices on several threads and in no set order, as when its types are settled. */
#pragma once
#include "mapping/formats/reader.h"

/* Embed it first in a struct of your own, and set the public part. */
typedef struct LgSweep LgSweep;
struct LgSweep {
    gboolean (*split)(LgSweep *self, LgSlice **slice, GError **error); /* Called with `lock`. No slice ends the pass. */
    GThreadFunc work; /* Is given the sweep on each thread, and takes turns until there are none. */
    GCancellable *cancel;
    GMutex lock; /* Also for `work`, to merge what it found. */

    /* Private. */
    GError *error;
};

/* The caller's thread is one of `n_threads`. Fails with the first failure handed in. */
gboolean lg_sweep_run(LgSweep *sweep, unsigned n_threads, GError **error);

/* Takes the failure of the last slice, if any. Gives the next, or NULL at the end or once anyone has failed. */
LgSlice *lg_sweep_take_turn(LgSweep *sweep, GError *failure);
