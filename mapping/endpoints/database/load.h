/* One connection's transaction, which all of a run's tables there share. Hold `lock` to use it once rows flow.
 *
 * Where DDL commits, it all runs before the first row, and is undone if the run fails. A new table is filled under
 * another name, and renamed after COMMIT. */
#pragma once
#include "connectors/odbc/session.h"
#include "mapping/endpoints/target.h"
#include "mapping/publish/transaction.h"

typedef struct {
    LgRowTransaction base;
    LgOdbc *odbc;
    const LgWriteRules *rules;
    GMutex lock;
    GError *failure;         /* Of a write. The transaction may have ended with it, so no other may follow. */
    GPtrArray *tables;       /* The quoted names of those that the run writes. */
    GPtrArray *after_commit; /* Statements. */
    GPtrArray *undo;         /* Statements for a run that ends before COMMIT, or has it refused. */
    bool is_settled;         /* COMMIT was not refused, so `undo` was emptied. */
} LgLoad;

/* The publication's, which owns it. A check gets one of its own, to free through `base`. */
LgLoad *lg_load_join(const LgTarget *target, GError **error);

/* Runs one statement. `values` ends with NULL, or is NULL. `n_changed` may be NULL. */
gboolean lg_load_run(const LgLoad *load, const char *sql, const char *const *values, const char *doing,
                     size_t *n_changed, GError **error);
