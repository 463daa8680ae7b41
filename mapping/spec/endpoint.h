/* What a spec says of a source or a target. Text is borrowed from the spec's document. Errors: LG_ERROR_USAGE. */
#pragma once
#include "mapping/formats/format.h"
#include "mapping/spec/location.h"

/* The keys that both have, and what they come to. */
typedef struct {
    const char *path, *format_name;
    LgOverride override;

    LgLocation location;
    const LgFormat *format;
} LgPlace;

extern const LgKey lg_place_keys[];
extern const LgKey lg_path_keys[]; /* Only `path`. */

/* The path that `node` gives, before its other keys are read; or "". */
const char *lg_place_peek_path(const LgYaml *node);

/* Reads a map by `keys` into the struct that starts with `out`; or a path, which stands for {path: ...}. */
gboolean lg_place_read_keys(const LgYaml *node, const LgKey *keys, const char *what, LgPlace *out, GError **error);

/* Sets `location`, and the format's name if the place implies one. */
gboolean lg_place_locate(LgPlace *place, const LgReach *reach, GError **error);

/* Puts the position of the path before the message of `*error`, and gives FALSE. */
gboolean lg_place_fail_at_path(const LgYaml *node, GError **error);

/* Fails if `node` has any of `text_keys` and `format` is not text. */
gboolean lg_place_refuse_text_keys(const LgYaml *node, const LgKey *text_keys, const LgFormat *format, GError **error);
