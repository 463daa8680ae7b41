/* Copying a binary source's files as they are. One file goes to the target's path, unless that is a folder; the files
 * of a folder or a pattern keep their paths below it. */
#pragma once
#include "mapping/endpoints/source.h"
#include "mapping/spec/target.h"

/* Applies `if_exists` and prints the source's and the target's lines of a check. */
gboolean lg_copy_check(const LgSourceSpec *from, const LgTargetSpec *to, LgSession *session, FILE *out, GError **error);

/* Copies and publishes. */
gboolean lg_copy_run(const LgSourceSpec *from, const LgTargetSpec *to, LgSession *session, GError **error);
