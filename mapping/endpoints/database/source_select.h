/* One pass over a table or a query: the statement for the fields and rows that are wanted, and its rows. Memory does
 * not grow with their number. Threads: one at a time. */
#pragma once
#include "connectors/odbc/fetch.h"
#include "mapping/endpoints/database/columns.h"

/* What is read. */
typedef struct {
    LgOdbc *odbc;
    LgDbTable *table;  /* What describes the columns, or NULL. */
    char *query;       /* NULL to read the table. */
    GPtrArray *values; /* For the query's marks. It ends with NULL. */
    GArray *columns;   /* LgDbColumn */
    GArray *key;       /* guint: the columns of an integer key to read it by, a page at a time. Often empty. */
} LgDbRelation;

/* Fills in `columns` and `key`. */
gboolean lg_db_relation_describe(LgDbRelation *relation, GError **error);

typedef struct {
    GArray *cells; /* guint: the column that each cell of a row is from. It may have more than were wanted. */
    char *shown;   /* The statement, less what is only there to carry values and rows across. */

    /* Private. */
    const LgDbRelation *relation;
    GString *list, *where;
    char *from; /* NULL if the query is sent as it was written. */
    LgDbFetch *fetch;
    char *after; /* The condition for rows past the last page. */
    size_t n_in_page, page_rows, page_bytes;
    bool is_packed, is_over;
} LgDbSelect;

/* Sends nothing yet. `wanted` has an entry for each column. `tests` are LgFieldTest on them, or NULL. */
LgDbSelect *lg_db_select_new(const LgDbRelation *relation, const bool *wanted, const GArray *tests);

/* Fills `rows`, which are empty, to about `n_bytes`. There are none at the end. */
gboolean lg_db_select_read(LgDbSelect *select, size_t n_bytes, LgDbRows *rows, GError **error);

void lg_db_select_free(LgDbSelect *select);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgDbSelect, lg_db_select_free)
