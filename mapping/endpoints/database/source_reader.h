/* A table or a query as slices. One worker at a time fetches cells, while the others turn theirs into values. */
#pragma once
#include "mapping/endpoints/database/source_select.h"
#include "mapping/formats/reader.h"

/* Borrows both. Reads a sample only for numbers whose type is open. */
LgReader *lg_db_reader_open(const LgDbRelation *relation, const LgReadRequest *request, GError **error);

/* The statement of the pass that was last started, or NULL. */
const char *lg_db_reader_statement(const LgReader *reader);
