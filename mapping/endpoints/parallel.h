/* Many small tasks that mostly wait for a store, done side by side. */
#pragma once
#include "mapping/endpoints/session.h"

typedef gboolean (*LgTask)(size_t index, void *data, GError **error);

/* Calls `task` for 0 to `count` - 1, and starts no more once one has failed. */
gboolean lg_in_parallel(size_t count, LgTask task, void *data, LgSession *session, GError **error);

/* The same for each LgInput of `inputs`, but only as many at once as the session's memory allows, given that a task
 * holds its file's bytes up to `most_held`. */
gboolean lg_each_input_in_parallel(const GPtrArray *inputs, uint64_t most_held, LgTask task, void *data,
                                   LgSession *session, GError **error);
