/* Runs a pass. Each worker carries whole slices from parsing to compression, and their parts and remarks are taken in
 * slice order, so the bytes, the rejects and the first error are the same for any number of workers. */
#pragma once
#include "mapping/exec/pass.h"

gboolean lg_workers_run(const LgPass *pass, GError **error);
