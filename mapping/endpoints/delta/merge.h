/* `if_exists: merge`. The incoming rows are held in memory. After the last, the files that they change are written
 * anew, and the rows that match nothing are added. */
#pragma once
#include "mapping/endpoints/delta/target.h"

/* The target's `front`. Call once it has its shape, and before that is connected. */
LgWriter *lg_delta_merge_new(LgDeltaTarget *target, GError **error);
