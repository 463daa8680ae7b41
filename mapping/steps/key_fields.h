/* The list of fields by which a step groups or sorts. */
#pragma once
#include "common/yaml.h"
#include "mapping/column/schema.h"

typedef enum {
    LG_KEYS_PLAIN,
    LG_KEYS_UNIQUE,   /* None may be named twice. */
    LG_KEYS_DIRECTED, /* There must be one, and each may end in asc or desc. */
} LgKeyList;

/* Adds an LgKeyField to `keys` for each field of `input` that `node` names. Errors call the list `what`, and begin with
 * file:line:column. */
gboolean lg_key_fields_read(const LgYaml *node, const char *what, LgKeyList list, const LgSchema *input, GArray *keys,
                            GError **error);
