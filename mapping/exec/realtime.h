/* A run with a realtime source: a series of batches, each planned, published and saved as a whole run would be. */
#pragma once
#include "mapping/endpoints/session.h"
#include "mapping/spec/spec.h"

bool lg_spec_is_realtime(const LgSpec *spec);

/* Refuses a realtime spec with a target that cannot take one batch after another. */
gboolean lg_realtime_check(const LgSpec *spec, GError **error);

/* Brings the session's clock and saved values up to date, and gives the spec that follows from them. The last spec is
 * gone. */
typedef LgSpec *(*LgRenewSpec)(void *data, LgSession *session, GError **error);

/* Goes on until the sources end, a batch fails, or it is cancelled. Earlier batches stay published. */
gboolean lg_realtime_run(const LgSpec *spec, LgSession *session, LgRenewSpec renew, void *data, GError **error);
