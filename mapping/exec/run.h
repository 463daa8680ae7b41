/* A whole run: plan, read, write, publish, and report as it goes. */
#pragma once
#include "mapping/endpoints/session.h"
#include "mapping/spec/spec.h"

gboolean lg_run_spec(const LgSpec *spec, LgSession *session, GError **error);
