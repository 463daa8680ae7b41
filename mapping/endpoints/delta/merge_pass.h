/* A merge's passes over stored files and over its own rows, on all cores. */
#pragma once
#include "mapping/endpoints/delta/merge_rows.h"

/* `files` has the snapshot's LgDeltaFile. Reads each until it shows more than LG_UNTOUCHED, and adds it to `touched`,
 * or to `unsure`. If `unsure` is NULL, values are compared, which leaves no doubt. */
gboolean lg_merge_sift(const LgChanges *changes, const GPtrArray *files, const GArray *tests, GPtrArray *touched,
                       GPtrArray *unsure, GError **error);

/* Both give rows to the target's `files`, in their order, and add to `counts`. */
gboolean lg_merge_rewrite_files(const LgChanges *changes, const GPtrArray *files, LgMergeCounts *counts,
                                GError **error);
gboolean lg_merge_insert_rest(const LgChanges *changes, LgMergeCounts *counts, GError **error);
