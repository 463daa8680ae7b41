/* A connection as a volume. docs/semantics.md says what each operation promises. */
#pragma once
#include "fs/lake/resources.h"
#include "fs/volume.h"

/* Takes `store`, and borrows `resources`. `name` is the connection's. Makes no request. */
LgVolume *lg_lakefs_new(const char *name, LgStore *store, LgResources *resources);

const LgChannel *lg_lakefs_channel(LgVolume *lake);
