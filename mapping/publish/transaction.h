/* A database's transaction, as the step that decides whether a run is published. All files are staged and checked, and
 * the plan is journalled and synced; then comes COMMIT; then the files take their names and the values are saved.
 *
 *   The run dies                                The database    Recovery
 *   before the plan is journalled               rolls back      clears the run away, and it can be started again
 *   until the answer to COMMIT is journalled    did either      cannot tell, and stops later runs until a user says
 *   after that                                  has the rows    finishes the run
 *
 * Rows that were sent with no transaction, as to a topic, precede all this. A run that is started again sends them
 * again. */
#pragma once
#include "connectors/connection.h"
#include "mapping/publish/record.h"

typedef struct LgRowTransaction LgRowTransaction;

/* First member of its maker's own struct. */
struct LgRowTransaction {
    const LgConnection *connection;

    /* Called at most once, when the targets have finished. On a failure it sets `*is_refused` only if the database has
     * said that it did not commit. */
    gboolean (*commit)(LgRowTransaction *self, gboolean *is_refused, GError **error);

    void (*free)(LgRowTransaction *self); /* Rolls back what is not committed. Called after the targets are freed. */
};
