/* The columns of a table or a query, as lakegate's types. */
#pragma once
#include "connectors/odbc/table.h"
#include "mapping/column/type.h"

typedef struct {
    char *name;
    char *type_name; /* The driver's, in lower case. */
    SQLSMALLINT sql_type;
    SQLULEN size; /* Characters, bytes or digits, as the driver tells it. */
    /* A timestamp with no zone is `local`. What has no type of its own, such as uuid or json, is text. */
    LgType type;
    bool is_open; /* A number whose scale is not declared, or SQLite's column of no type. `type` is only a guess. */
} LgDbColumn;

/* The LgDbColumn of a statement that has been executed. The array owns their strings. */
GArray *lg_db_columns_of_result(LgStatement *statement, GError **error);

/* The same for a table that exists. It reads no rows. */
GArray *lg_db_columns_of_table(LgOdbc *odbc, const LgDbTable *table, GError **error);
