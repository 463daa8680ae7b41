/* What is known about a JSON source: its fields and their types. */
#pragma once
#include "mapping/formats/json/record.h"
#include "mapping/formats/json/rows.h"
#include "mapping/formats/text/cells.h"

typedef struct {
    LgReader base;
    LgReadRequest request;
    LgJsonLayout layout;
    LgSpellings spellings;
    gboolean infer_types;
    LgJsonShape *shape;       /* Its members are the schema's fields. */
    LgFieldReading *readings; /* By field. `base.read` is NULL unless its type is given, rather than worked out. */
    char *first_flaw;         /* With its file and line. */

    LgJsonSplitter *splitter; /* The pass that is under way. */
    LgJsonWant *wants;
} LgJsonSource;

/* Reads the first rows, which gives the schema; or all of them, if the first lack a field that `columns` names. */
gboolean lg_json_source_sample(LgJsonSource *source, GError **error);

/* Reads everything, on all threads, and makes the schema again. It may gain fields. */
gboolean lg_json_source_settle(LgJsonSource *source, GError **error);
