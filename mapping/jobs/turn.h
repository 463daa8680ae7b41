/* A mapping's turn: its lock, and the recovery of what the lock's last holder left half published.
 * Recovery is a child process, `lakegate recover`, so that it cannot crash or starve the mount.
 * Threads: any thread may make any call. */
#pragma once
#include "mapping/jobs/journal.h"

/* The hidden option that tells `lakegate recover` its state_dir, and that its standard input holds the lock. */
#define LG_TURN_JOURNAL_OPTION "journal"

/* Waits for the lock of `mapping`. Gives a descriptor that holds it until it is closed, or -1. */
int lg_turn_take(LgJournal *journal, const char *mapping, GCancellable *cancel, GError **error);

/* With that lock held as `turn`: finishes or clears away the mapping's publications, if there are any. */
gboolean lg_turn_recover(LgJournal *journal, const char *mapping, int turn, GError **error);

/* The same for a run whose worker is gone, unless another process gets there first. */
gboolean lg_turn_recover_run(LgJournal *journal, const char *name, uint64_t number, GError **error);

/* `*taken` is FALSE if another holds the lock on `fd`. */
gboolean lg_try_lock(int fd, gboolean *taken, GError **error);

/* A blocked flock cannot be cancelled, so waiters ask again, less and less often. `*pause` starts at 0. */
gboolean lg_pause_for_lock(GTimeSpan *pause, GCancellable *cancel, GError **error);
