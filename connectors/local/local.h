/* A folder of this machine as a store. */
#pragma once
#include "connectors/store.h"

/* Borrows `name` and `root`, outside which nothing can be reached. With no `root` it is the whole machine, and
 * symlinks are followed. */
LgStore *lg_local_open(const char *name, const char *root, gboolean read_only);
