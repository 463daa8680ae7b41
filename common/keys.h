/* Tables of the keys that a YAML map may hold. One table drives reading, checking and suggestions. */
#pragma once
#include <stddef.h>

#include "common/yaml.h"

typedef enum {
    LG_KEY_TEXT,     /* const char *, borrowed from the tree */
    LG_KEY_BOOLEAN,  /* gboolean */
    LG_KEY_COUNT,    /* uint64_t */
    LG_KEY_SIZE,     /* uint64_t, in bytes */
    LG_KEY_DURATION, /* GTimeSpan */
    LG_KEY_CHOICE,   /* an enum: the position in `choices` */
    LG_KEY_NODE,     /* const LgYaml *, borrowed, for the caller to read */
    LG_KEY_SECTION,  /* a struct, read from a nested map by `keys` */
    LG_KEY_INCLUDE,  /* a struct, read from this same map by `keys`; the row's name is only a label */
} LgKeyType;

typedef struct LgKey LgKey;
struct LgKey {
    const char *name; /* NULL ends the table. */
    LgKeyType type;
    size_t offset; /* Of the member that takes the value. */
    const char *help;
    gboolean required;
    const char *const *choices; /* Ends with NULL. */
    const LgKey *keys;
    uint64_t least, most; /* Bounds of a count, size or duration. `most` 0: none. */
};

/* Fills the members of `out` for the keys in `map`, and leaves the others at the defaults that the caller set.
 * `what` names the map in messages ("a source"). A key that the table lacks is an error with a suggestion. */
gboolean lg_keys_read(const LgYaml *map, const LgKey *keys, const char *what, void *out, GError **error);

/* As lg_keys_read(), but lets other keys be: for the key that decides which table reads the map. */
gboolean lg_keys_peek(const LgYaml *map, const LgKey *keys, const char *what, void *out, GError **error);

/* The scalars of a list, or one scalar standing for a list of one, as borrowed nodes. The caller frees the array. */
GPtrArray *lg_keys_scalars(const LgYaml *node, const char *what, GError **error);
