/* Which table or view a path means. */
#pragma once
#include "connectors/odbc/session.h"

typedef struct {
    char *schema, *name; /* As the database spells them. If it has no such table: as typed, and `schema` may be NULL. */
    char *sql;           /* Both, quoted, for a statement. */
    bool exists;
} LgDbTable;

/* `path` is "table" or "schema/table". The exact spelling wins; else the one table that differs only in case. */
LgDbTable *lg_db_table_find(LgOdbc *odbc, const char *path, GError **error);

/* LG_ERROR_USAGE unless `path` has that form. */
gboolean lg_db_table_check_path(const LgConnection *connection, const char *path, GError **error);

void lg_db_table_free(LgDbTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgDbTable, lg_db_table_free)
