/* Deals with what dead mounts left in the staging folder. docs/recovery.md says how. */
#pragma once
#include "fs/lake/lake.h"

/* Call before `lakes`, which are lake volumes, serve anything. What cannot be settled now waits for the next mount. */
void lg_replay(LgResources *resources, GPtrArray *lakes);
