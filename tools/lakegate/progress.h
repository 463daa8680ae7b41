/* A run's progress bar: one line of standard error, which must be a terminal. */
#pragma once
#include "mapping/jobs/status.h"

void lg_progress_show(LgStatus *status);
void lg_progress_clear(void);
