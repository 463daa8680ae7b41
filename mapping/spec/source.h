/* What a spec says of a source. Text is borrowed from the spec's document. Errors: LG_ERROR_USAGE. */
#pragma once
#include "mapping/expr/scope.h"
#include "mapping/spec/endpoint.h"

typedef enum { LG_BAD_FILE_FAIL, LG_BAD_FILE_SKIP } LgOnBadFile;

typedef struct {
    const char *move_to; /* NULL: files stay where they are. */
    LgLocation folder;   /* What that comes to. */
} LgAfterLoad;

typedef struct LgSourceKind LgSourceKind;

/* First member of a service's own spec. */
typedef struct {
    LgPlace place; /* Its format is NULL unless the spec names one: the files' extensions then tell it. */
    const LgYaml *columns;
    const char *file_name_field;
    gboolean recursive, incremental;
    gboolean realtime; /* The run goes on, in batches that begin at least `every` apart. */
    GTimeSpan settle, every;
    uint64_t version; /* Of a table, if `has_version`. */
    gboolean has_version;
    LgOnBadFile on_bad_file;
    LgAfterLoad after_load;
    LgTextReadOptions text;

    const LgSourceKind *kind;
    const LgScope *scope; /* NULL if there is no document. */
    const char *name;     /* What its ledger goes by. */
    uint64_t max_errors;  /* The mapping's: a file with more bad rows is a bad file. */
    const LgYaml *node;   /* For messages. NULL if there is no document. */
} LgSourceSpec;

/* `node` is a map, or a path that stands for {path: ...}. */
LgSourceSpec *lg_source_spec_read(const LgYaml *node, const LgReach *reach, const LgScope *scope, GError **error);

/* A source with nothing but a path. */
LgSourceSpec *lg_source_spec_for_path(const char *path, const LgReach *reach, GError **error);

/* Fails unless lakegate reads `format`, and the source's keys suit it. */
gboolean lg_source_spec_check_format(const LgSourceSpec *spec, const LgFormat *format, GError **error);

/* Whether its files are copied as they are, and not read as rows. */
gboolean lg_source_spec_is_binary(const LgSourceSpec *spec);

void lg_source_spec_free(LgSourceSpec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgSourceSpec, lg_source_spec_free)
