/* A queued run's own process: this same program, as `lakegate run`, so that it cannot crash or starve the mount. */
#pragma once
#include "mapping/jobs/run.h"

/* The options of `lakegate run` that hand it a journalled run, and the descriptor that is that run's `folder`. */
#define LG_CHILD_JOURNAL_OPTION "journal"
#define LG_CHILD_NUMBER_OPTION "run-number"
#define LG_CHILD_FOLDER_FD 3

/* Runs the spec that `run` has kept, which messages call `label`, and returns once the run has ended in any way.
 * `config_path` may be NULL. Fails only if the outcome cannot be recorded. */
gboolean lg_child_execute(LgRun *run, const char *label, const char *config_path, GError **error);
