/* A YAML (or JSON) document as a tree whose nodes know where they stand. Scalars stay text: `007` and `no` are typed
 * by the key that reads them (common/keys.h). Errors: LG_ERROR_USAGE, beginning with file:line:column. */
#pragma once
#include "common/error.h"

#define LG_YAML_MAX_BYTES (4 << 20)
#define LG_YAML_MAX_DEPTH 64
#define LG_YAML_MAX_NODES 500000 /* Aliases count as what they stand for. */

typedef enum { LG_YAML_SCALAR, LG_YAML_LIST, LG_YAML_MAP } LgYamlKind;
typedef enum { LG_YAML_PLAIN, LG_YAML_SINGLE_QUOTED, LG_YAML_DOUBLE_QUOTED, LG_YAML_BLOCK } LgYamlStyle;

typedef struct LgYaml LgYaml;
struct LgYaml {
    LgYamlKind kind;
    char *file;            /* A GRefString: the document's name in messages. */
    unsigned line, column; /* From 1. */

    char *text;        /* Scalars. "" where a key has no value. */
    LgYamlStyle style; /* Scalars. */
    char *comment;     /* Plain scalars: the " #..." that ends the line, which may have been meant as text; or NULL. */
    char *lines;       /* Scalars that span several lines: those lines, whole and as written; else NULL. */

    size_t count;   /* Lists and maps, in document order. */
    LgYaml **keys;  /* Maps. Scalars, and all different. */
    LgYaml **items; /* A list's items, or a map's values. */
};

/* An empty document gives an empty map. */
LgYaml *lg_yaml_parse(const char *text, size_t length, const char *file, GError **error);

/* Reads the file at `path`, which messages call `file`. */
LgYaml *lg_yaml_load(const char *path, const char *file, GError **error);

LgYaml *lg_yaml_copy(const LgYaml *node, GError **error);

void lg_yaml_free(LgYaml *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgYaml, lg_yaml_free)

/* The value of `key`. NULL if it is absent, or `map` is NULL or no map. */
const LgYaml *lg_yaml_get(const LgYaml *map, const char *key);

/* Fails unless `node` is of that kind; the message calls it `what`. */
gboolean lg_yaml_expect(const LgYaml *node, LgYamlKind kind, const char *what, GError **error);

/* Puts "file:line:column: " before the message of `*error`. */
void lg_yaml_prefix_error(const LgYaml *node, GError **error);

/* Fails with LG_ERROR_USAGE at `node`, giving FALSE. */
#define lg_yaml_fail(node, error, ...)                                                                                 \
    (g_set_error(error, LG_ERROR, LG_ERROR_USAGE, __VA_ARGS__), lg_yaml_prefix_error(node, error), FALSE)
