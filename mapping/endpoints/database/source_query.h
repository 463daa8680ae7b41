/* A user's query, with its parameters taken out to be bound. */
#pragma once
#include "connectors/odbc/table.h"
#include "mapping/spec/parameters.h"

/* `text` with a mark for each reference, and without comments or a last semicolon. Adds what the marks stand for to
 * `values`, which borrows them. `streams`: its result may be large; then call this before the session is made
 * read-only. */
char *lg_db_query_bind(LgOdbc *odbc, const char *text, const LgParameters *parameters, bool streams, GPtrArray *values,
                       GError **error);

/* For SQLite, which describes only a table's or a view's columns in full. The view is the session's own. */
LgDbTable *lg_db_query_as_view(LgOdbc *odbc, const char *query, GError **error);
