/* The control folder: a spec saved in it runs, and jobs/ shows the runs. docs/control.md says what it promises. */
#pragma once
#include "fs/mount.h"

#define LG_CONTROL_FOLDER "control"
#define LG_CONTROL_STATS "stats.json"

typedef struct LgControl LgControl;

/* Adds the folder to `mount`, which then owns it. Borrows `config`. */
LgControl *lg_control_add(LgMount *mount, const LgConfig *config, GError **error);

/* Resumes the triggers and queued runs that earlier mounts left. Call once the mount is attached. */
void lg_control_start(LgControl *control);
