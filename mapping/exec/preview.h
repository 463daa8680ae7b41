/* The first rows that leave a source or step, or that reach a target. */
#pragma once
#include "mapping/endpoints/session.h"
#include "mapping/mapping.h"
#include "mapping/spec/spec.h"

/* Reads only what leads to `node`. Prints nothing if it fails. */
gboolean lg_preview(const LgSpec *spec, const LgNodeSpec *node, uint64_t n_rows, LgPreviewFormat format,
                    LgSession *session, FILE *out, GError **error);
