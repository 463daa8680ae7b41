/* What the mount's children do for its triggers. See mapping/jobs/active.h. */
#pragma once
#include "mapping/jobs/child.h"
#include "mapping/mapping.h"

/* As lg_mapping_load(), and declares the trigger of a spec that came through control/. */
LgMapping *lg_load_and_declare(const char *state_dir, const LgMappingRequest *request, GError **error);

/* Asks whether the source of an active spec has new files. Changes no store and no saved value. */
LgLook lg_look_for_arrivals(const char *state_dir, const LgMappingRequest *request);
