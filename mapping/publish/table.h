/* The commit of a Delta table, as the step that decides whether a run is published. Each try is journalled whole before
 * it is sent, and takes one version only if that is free. So whoever has that version says what became of it. */
#pragma once
#include "connectors/config.h"
#include "mapping/publish/record.h"

typedef struct LgTableChange LgTableChange;

/* What a publication asks of a table's transaction. */
struct LgTableChange {
    /* Fills in an LG_ACTION_TABLE for the first try. Its `body` stays NULL if there is nothing to commit. */
    gboolean (*draft)(LgTableChange *self, const LgRecord *record, LgAction *commit, GError **error);

    /* Someone else has its version: moves it to the next free one. LG_ERROR_STALE if they conflict. */
    gboolean (*redraft)(LgTableChange *self, const LgRecord *record, LgAction *commit, GError **error);

    void (*published)(LgTableChange *self, const LgAction *commit);
    void (*free)(LgTableChange *self);
};

/* Takes the record from LG_STAGE_COMMITTING to LG_STAGE_FORWARD. A failure leaves it in LG_STAGE_STAGING only if the
 * commit can never land. */
gboolean lg_table_commit(LgTableChange *change, LgRecord *record, LgAction *commit, GError **error);

/* Settles a commit that another process planned. If its version is still free, it is sent again: then it does not
 * matter when that process's own request arrives. */
gboolean lg_table_settle(const LgRecord *record, const LgAction *commit, const LgConfig *config, LgLanded *landed,
                         GError **error);
