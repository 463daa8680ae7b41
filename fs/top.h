/* The mount's root: a volume that only shows other volumes, and owns them. */
#pragma once
#include "fs/volume.h"

LgVolume *lg_top_new(void);

/* Call before any other thread uses `top`. */
void lg_top_add(LgVolume *top, const char *name, LgVolume *volume);

/* NULL if there is none of that name. */
LgVolume *lg_top_find(LgVolume *top, const char *name);
