/* The first rows that leave a step. */
#pragma once
#include "mapping/endpoints/session.h"
#include "mapping/mapping.h"
#include "mapping/spec/spec.h"

/* Prints up to `n_rows` rows as they are after `n_steps` steps. Prints nothing if it fails. */
gboolean lg_preview(const LgSpec *spec, size_t n_steps, uint64_t n_rows, LgPreviewFormat format, LgSession *session,
                    FILE *out, GError **error);
