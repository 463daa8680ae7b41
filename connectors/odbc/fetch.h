/* The rows of a result, as cells of text or bytes that are never cut. Threads: one at a time. */
#pragma once
#include "common/buffer.h"
#include "connectors/odbc/session.h"

#define LG_DB_NULL UINT32_MAX

/* Begin with the pool of both buffers. */
typedef struct {
    LgBuffer bytes;   /* The cells, row by row, end to end. */
    LgBuffer lengths; /* A uint32_t for each, or LG_DB_NULL. */
    size_t n_rows;
} LgDbRows;

void lg_db_rows_add(LgDbRows *rows, const char *cell, uint32_t length);
void lg_db_rows_clear(LgDbRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LgDbRows, lg_db_rows_clear)

typedef struct LgDbFetch LgDbFetch;

/* Runs `sql` as lg_statement_execute() does. */
LgDbFetch *lg_db_fetch_open(LgOdbc *odbc, const char *sql, const char *const *values, GError **error);

/* Adds the next few rows, or none at the end of the last result. All results must have the same columns. */
gboolean lg_db_fetch_more(LgDbFetch *fetch, LgDbRows *rows, GError **error);

/* The next rows come from the next result. */
void lg_db_fetch_leave_result(LgDbFetch *fetch);

void lg_db_fetch_free(LgDbFetch *fetch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgDbFetch, lg_db_fetch_free)

/* The cells of a small result, row by row, with "" for NULL. */
GStrv lg_db_fetch_all(LgOdbc *odbc, const char *sql, const char *const *values, GError **error);
