/* The tests that mean the same in SQL as they do in lakegate. */
#pragma once
#include "mapping/endpoints/database/columns.h"

/* Appends those of `tests`, which are LgFieldTest on `columns`, with AND between. */
void lg_db_filter_append(GString *where, const LgDialect *dialect, const GArray *columns, const GArray *tests);

/* Appends `pattern` with `text` for each @. */
void lg_db_fill_in(GString *sql, const char *pattern, const char *text);
