/* Turns rows into a table's data files, and their `add` actions in the target's transaction. */
#pragma once
#include "mapping/endpoints/delta/target.h"

/* A writer of batches that have the columns of `target->base.schema`: the table's own, partition columns among them.
 * It uses no sink. Its `encode` rejects rows that the table cannot take, such as those with a NULL where it allows none.
 * Its `finish` hands over the last files; without rows there are none. A target may have several. */
LgWriter *lg_delta_files_new(LgDeltaTarget *target, GError **error);
