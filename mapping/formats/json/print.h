/* Values as JSON text. Numbers are exact, dates and times are ISO 8601 strings, binary is base64, and a map is an
 * object whose keys are strings. */
#pragma once
#include "common/buffer.h"
#include "mapping/column/column.h"

/* JSON has no NaN or infinity. Text that is only for looking at may have them as strings. */
typedef enum { LG_JSON_EXACT, LG_JSON_FOR_DISPLAY } LgJsonUse;

/* What comes before the value of an object's member: a comma, unless `position` is 0, and the key. */
void lg_json_print_lead(LgBuffer *out, size_t position, const char *name);

/* One entry of an LG_FLAT column. LG_ERROR_DATA for a value that JSON cannot hold; the caller names the field. */
gboolean lg_json_print(LgBuffer *out, const LgColumn *column, size_t entry, LgJsonUse use, GError **error);

/* The same for rows `first` onwards, as the cells of a text file, in memory from `arena`. */
gboolean lg_json_print_cells(LgJsonUse use, LgView null, const LgColumn *column, size_t first, size_t count,
                             LgArena *arena, LgView *cells, GError **error);
