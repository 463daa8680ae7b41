/* Parsing records, each one object, into the columns of a batch. Knows nothing of files. A parser lives in its
 * context's arena, and its columns borrow from the records' text. */
#pragma once
#include "mapping/column/column.h"
#include "mapping/formats/json/shape.h"

/* A member that an object lacks takes as much memory as one that it has, but no text. A record may lack this many. */
#define LG_JSON_MAX_MISSING (1 << 21)

/* What to make of a member of the record. */
typedef enum {
    LG_JSON_SKIP,
    LG_JSON_VALUES,
    LG_JSON_VALUES_AND_CELLS, /* A number's `raw` too. */
    LG_JSON_CELLS,            /* Only `raw`: a string's text, or the JSON of any other value. */
} LgJsonWant;

typedef struct LgJsonParser LgJsonParser;

/* `root` has its types chosen, and `wants` has an entry for each of its members. */
LgJsonParser *lg_json_parser_new(const LgJsonShape *root, const LgJsonWant *wants, size_t n_rows, LgContext *context);

/* Adds one row, whatever happens, from text as in syntax.h. Gives the end of the record, or NULL if it is malformed,
 * repeats a key, lacks too many members, or does not fit the shape. */
const char *lg_json_parse(LgJsonParser *parser, const char *record);

/* The key that the last record repeated. Its `data` is NULL if there was none. */
LgView lg_json_parser_repeated_key(const LgJsonParser *parser);

/* How many members the objects of the last record lacked, at all depths. */
size_t lg_json_parser_n_missing(const LgJsonParser *parser);

/* The rows so far of one member. It is LG_ABSENT if skipped, and LG_UNREAD, with no `cells`, if only those are wanted.
 */
LgColumn lg_json_parser_column(LgJsonParser *parser, size_t member);
