/* How `lakegate unmount` learns whether all was stored, when the mount that could have told it is gone: the daemon
 * locks a file under state_dir for as long as it lives, and writes its last word there. */
#pragma once
#include "common/error.h"

#define LG_RECOVERY_ADVICE "mount again, then look for unsent files under recovered/ in state_dir"

typedef struct LgOutcome LgOutcome;

/* For the daemon. */
LgOutcome *lg_outcome_begin(const char *state_dir, GError **error);
void lg_outcome_report(LgOutcome *outcome, const GError *failure);

/* For its watcher, while the daemon `pid` lives. */
LgOutcome *lg_outcome_watch(const char *state_dir, int64_t pid, GError **error);

/* A mount with no control folder says where its outcome is in its source, as the table of mounts shows it. */
#define LG_OUTCOME_SOURCE "lakegate:"
char *lg_outcome_source(const char *state_dir);
LgOutcome *lg_outcome_watch_source(const char *source, GError **error);

/* Waits for the daemon to finish, and fails as it did. */
gboolean lg_outcome_await(LgOutcome *outcome, GError **error);

void lg_outcome_free(LgOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgOutcome, lg_outcome_free)
