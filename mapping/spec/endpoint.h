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

typedef struct {
    LgPlace place;
    const LgYaml *columns;
    LgTextReadOptions text;
} LgSourceSpec;

typedef enum { LG_IF_EXISTS_FAIL, LG_IF_EXISTS_OVERWRITE, LG_IF_EXISTS_APPEND } LgIfExists;
extern const char *const lg_if_exists_names[];

typedef struct {
    LgPlace place;
    LgIfExists if_exists;
    LgCodec compression;
    uint64_t block_size, concurrency;
    LgTextWriteOptions text;
} LgTargetSpec;

/* `node` is a map, or a path that stands for {path: ...}. */
gboolean lg_source_spec_read(const LgYaml *node, const LgReach *reach, LgSourceSpec *out, GError **error);
gboolean lg_target_spec_read(const LgYaml *node, const LgReach *reach, LgTargetSpec *out, GError **error);

/* A source with nothing but a path. */
gboolean lg_source_spec_for_path(const char *path, const LgReach *reach, LgSourceSpec *out, GError **error);
