/* Shows what a run would do. */
#pragma once
#include <stdio.h>

#include "mapping/endpoints/session.h"
#include "mapping/spec/spec.h"

/* Prints the resolved paths, parameters, renames and field types, and fails wherever a run would before its first row.
 */
gboolean lg_check_spec(const LgSpec *spec, LgSession *session, FILE *out, GError **error);
