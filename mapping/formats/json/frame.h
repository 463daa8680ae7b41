/* The text around an array of rows: its brackets and, with `records`, the objects that wrap it. This is followed a byte
 * at a time, in pieces of any size, and overwritten with spaces, so that only rows and line ends are left. */
#pragma once
#include "mapping/formats/json/syntax.h"

/* Begin each file with {records}. */
typedef struct {
    const char *records; /* A key or a dotted path. NULL: the arrays stand alone. */
    bool in_rows;        /* The caller unsets this, and blanks the bracket, where the array ends. */
    bool found;          /* The current document has shown its rows. */
    bool in_string, escaped, before_value;
    size_t depth, n_matched;        /* Open brackets, and how many of them lie on the path. */
    size_t matched[LG_MAX_NESTING]; /* For each of those, how much of the path leads to it. */
    size_t key_length;
    char key[1024 + LG_PADDING]; /* The last string, as written. */
} LgJsonFrame;

/* Moves `*at` to just inside the next array of rows, or else to `end`, or on failure to the cause. */
gboolean lg_json_frame_skip(LgJsonFrame *frame, char **at, const char *end, LgArena *arena, GError **error);

/* The path of the first array of objects in an object, which may be cut short; or NULL. The caller frees it. */
char *lg_json_find_rows(const char *object, LgArena *arena);
