/* Stepping through the rows of a slice, and past those that are broken. */
#pragma once
#include "mapping/formats/json/split.h"
#include "mapping/formats/json/syntax.h"

/* Moves to the next row, if there is one, and gives its origin. Rows that share a line are numbered on from it, so in a
 * file of one line a row's line is its number. */
static inline bool lg_json_rows_next(LgJsonSlice *slice, LgOrigin *origin) {
    const char *at = slice->at;
    for (; *at == ',' || lg_json_is_space(*at); at++)
        slice->line += *at == '\n';
    slice->at = at;
    slice->last_place = MAX(slice->last_place + 1, slice->line);
    *origin = lg_origin(slice->base.input, slice->last_place);
    return at < slice->end;
}

/* Moves past the row, which ends at `end`. */
void lg_json_rows_pass(LgJsonSlice *slice, const char *end);

/* Gives the end of the row at `slice->at`. If that is not a well-formed object, sets `*flaw`, which the caller frees.
 * NULL, with LG_ERROR_DATA, if the next row then cannot be found. */
const char *lg_json_rows_check(const LgJsonSlice *slice, char **flaw, GError **error);
