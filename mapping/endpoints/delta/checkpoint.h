/* Writing a table's whole state to its log, which spares readers the commits before it. */
#pragma once
#include "mapping/endpoints/delta/snapshot.h"

/* Whether the commit of `version` should be followed by a checkpoint, going by the body of the table's metaData. */
bool lg_delta_checkpoint_is_due(const json_t *metadata, int64_t version);

/* Reads the table at `version`, which is committed, and writes a classic checkpoint and _last_checkpoint. The table is
 * whole without them, so a failure is only logged. */
void lg_delta_checkpoint_write(const LgDeltaTable *table, int64_t version);
