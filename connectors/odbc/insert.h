/* Sends rows to a table, many at a time, with every value bound. Threads: as the session. */
#pragma once
#include "connectors/odbc/session.h"

typedef enum { LG_BIND_TEXT, LG_BIND_BINARY, LG_BIND_WHOLE, LG_BIND_REAL } LgBinding;

/* A row is its cells, end to end. A number is an int64_t or a double, and text is followed by a NUL. */
typedef struct {
    SQLLEN length; /* Or SQL_NULL_DATA. */
    char data[];
} LgSqlCell;

static inline size_t lg_sql_cell_size(SQLLEN length) {
    return sizeof(LgSqlCell) + ((size_t)(length + 8) & ~(size_t)7);
}

typedef struct LgInsert LgInsert;

/* `head` is "INSERT INTO table (columns) VALUES ". Copies its arguments. */
LgInsert *lg_insert_new(LgOdbc *odbc, const char *head, const LgBinding *bindings, size_t n_columns, GError **error);

/* On a failure `*culprit` is the row that the database refused, or -1; and the transaction must be rolled back. */
gboolean lg_insert_rows(LgInsert *insert, const void *rows, size_t n_rows, gssize *culprit, GError **error);

void lg_insert_free(LgInsert *insert);
