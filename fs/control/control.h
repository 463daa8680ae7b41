/* The control folder: a spec saved in it runs, and jobs/ shows the runs. docs/control.md says what it promises. */
#pragma once
#include "fs/mount.h"

#define LG_CONTROL_FOLDER "control"
#define LG_CONTROL_STATS "stats.json"

/* Adds the folder to `mount`, which then owns it. Borrows `config`. */
gboolean lg_control_add(LgMount *mount, const LgConfig *config, GError **error);
