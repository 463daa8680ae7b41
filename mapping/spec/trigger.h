/* A spec's `trigger`. Errors: LG_ERROR_USAGE. */
#pragma once
#include "common/yaml.h"
#include "mapping/jobs/active.h"

/* `mapping` is the spec's own name. `trigger` borrows from `node`. */
gboolean lg_trigger_read(const LgYaml *node, const char *mapping, LgTrigger *trigger, GError **error);
