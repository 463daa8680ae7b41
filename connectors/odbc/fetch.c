#include "connectors/odbc/fetch.h"

#include "common/units.h"

enum { NARROWEST = 96, WIDEST = 1024, MOST_ROWS = 256, BYTES_IN_A_CHARACTER = 4, FIRST_PIECE = 32768 };
#define LONGEST_VALUE LG_GIB

static const char doing[] = "cannot read the rows";

typedef struct {
    SQLSMALLINT c_type;
    SQLLEN width; /* Of a cell, with the NUL that ends text. */
    char *cells;
    SQLLEN lengths[MOST_ROWS];
} Column;

struct LgDbFetch {
    LgStatement *statement;
    SQLSMALLINT n_columns;
    Column *columns;
    SQLULEN n_at_once, n_fetched;
    bool is_bound, is_leaving, is_over;
};

void lg_db_rows_add(LgDbRows *rows, const char *cell, uint32_t length) {
    lg_buffer_append(&rows->lengths, &length, sizeof length);
    lg_buffer_append(&rows->bytes, cell, length == LG_DB_NULL ? 0 : length);
}

void lg_db_rows_clear(LgDbRows *rows) {
    lg_buffer_clear(&rows->bytes);
    lg_buffer_clear(&rows->lengths);
    rows->n_rows = 0;
}

/* A value that outgrows its cell is asked for again, which limits what a driver lets us bind. */
static void choose_binding(LgDbFetch *fetch, bool has_long) {
    SQLUINTEGER allowed = 0;
    lg_sql.GetInfo(fetch->statement->odbc->handle, SQL_GETDATA_EXTENSIONS, &allowed, sizeof allowed, NULL);
    const LgReading *reading = fetch->statement->odbc->dialect->reading;
    /* MariaDB's driver walks its result from the start for each array, and SQLite's sizes mean nothing. */
    bool is_by_row = reading->find_key || reading->is_loose;
    fetch->is_bound = !has_long || allowed & SQL_GD_BOUND;
    fetch->n_at_once = !is_by_row && (!has_long || (fetch->is_bound && allowed & SQL_GD_BLOCK)) ? MOST_ROWS : 1;
}

static gboolean bind(LgDbFetch *fetch, GError **error) {
    SQLHSTMT handle = fetch->statement->handle;
    SQLRETURN result = lg_sql.NumResultCols(handle, &fetch->n_columns);
    fetch->columns = g_new0(Column, fetch->n_columns);
    bool has_long = false;
    for (int i = 0; SQL_SUCCEEDED(result) && i < fetch->n_columns; i++) {
        SQLSMALLINT type = 0, unused;
        SQLULEN size = 0;
        result = lg_sql.DescribeCol(handle, i + 1, NULL, 0, &unused, &type, &size, &unused, &unused);
        bool is_long = !size || size >= WIDEST / BYTES_IN_A_CHARACTER;
        bool is_binary = type == SQL_BINARY || type == SQL_VARBINARY || type == SQL_LONGVARBINARY;
        fetch->columns[i].c_type = is_binary ? SQL_C_BINARY : SQL_C_CHAR;
        fetch->columns[i].width = is_long ? WIDEST : MAX(NARROWEST, (SQLLEN)size * BYTES_IN_A_CHARACTER + 1);
        has_long |= is_long;
    }
    choose_binding(fetch, has_long);
    if (SQL_SUCCEEDED(result))
        result = lg_sql.SetStmtAttr(handle, SQL_ATTR_ROW_ARRAY_SIZE, (SQLPOINTER)fetch->n_at_once, 0);
    if (SQL_SUCCEEDED(result))
        result = lg_sql.SetStmtAttr(handle, SQL_ATTR_ROWS_FETCHED_PTR, &fetch->n_fetched, 0);
    for (int i = 0; SQL_SUCCEEDED(result) && fetch->is_bound && i < fetch->n_columns; i++) {
        Column *column = &fetch->columns[i];
        column->cells = g_malloc(column->width * fetch->n_at_once);
        result = lg_sql.BindCol(handle, i + 1, column->c_type, column->cells, column->width, column->lengths);
    }
    return lg_statement_check(fetch->statement, result, doing, error);
}

LgDbFetch *lg_db_fetch_open(LgOdbc *odbc, const char *sql, const char *const *values, GError **error) {
    g_autoptr(LgDbFetch) fetch = g_new0(LgDbFetch, 1);
    fetch->statement = lg_statement_new(odbc, error);
    return fetch->statement && lg_statement_execute(fetch->statement, sql, values, doing, error) && bind(fetch, error)
               ? g_steal_pointer(&fetch)
               : NULL;
}

static gboolean add_in_pieces(LgDbFetch *fetch, size_t row, int index, LgDbRows *rows, GError **error) {
    SQLHSTMT handle = fetch->statement->handle;
    if (fetch->n_at_once > 1 &&
        !lg_statement_check(fetch->statement, lg_sql.SetPos(handle, row + 1, SQL_POSITION, SQL_LOCK_NO_CHANGE), doing,
                            error))
        return FALSE;
    const Column *column = &fetch->columns[index];
    size_t start = rows->bytes.length;
    SQLLEN left = 0, room = CLAMP(column->lengths[row], FIRST_PIECE, (SQLLEN)LONGEST_VALUE);
    for (bool has_more = true; has_more; room *= 2) {
        if (rows->bytes.length - start >= LONGEST_VALUE)
            return lg_fail(error, LG_ERROR_DATA, "%s: a value is longer than 1 GiB; leave out its column or its row",
                           fetch->statement->odbc->connection->name);
        SQLRETURN result = lg_sql.GetData(handle, index + 1, column->c_type, lg_buffer_reserve(&rows->bytes, room + 1),
                                          room + (column->c_type == SQL_C_CHAR), &left);
        if (!lg_statement_check(fetch->statement, result == SQL_NO_DATA ? SQL_ERROR : result, doing, error))
            return FALSE;
        has_more = left == SQL_NO_TOTAL || left > room;
        rows->bytes.length += has_more ? room : MAX(left, 0);
    }
    uint32_t length = left == SQL_NULL_DATA ? LG_DB_NULL : rows->bytes.length - start;
    lg_buffer_append(&rows->lengths, &length, sizeof length);
    return TRUE;
}

static gboolean add_row(LgDbFetch *fetch, size_t row, LgDbRows *rows, GError **error) {
    for (int i = 0; i < fetch->n_columns; i++) {
        const Column *column = &fetch->columns[i];
        SQLLEN length = column->lengths[row];
        if (fetch->is_bound && length >= SQL_NULL_DATA && length < column->width)
            lg_db_rows_add(rows, column->cells + row * column->width, (uint32_t)length);
        else if (!add_in_pieces(fetch, row, i, rows, error))
            return FALSE;
    }
    rows->n_rows++;
    return TRUE;
}

/* In an array, a driver reports a row that it failed to fetch as no more than a warning. */
static SQLRETURN fetch_array(LgDbFetch *fetch) {
    SQLRETURN result = lg_sql.Fetch(fetch->statement->handle);
    for (SQLSMALLINT i = 1, length; result == SQL_SUCCESS_WITH_INFO; i++) {
        char state[SQL_SQLSTATE_SIZE + 1] = "";
        SQLINTEGER native;
        if (!SQL_SUCCEEDED(lg_sql.GetDiagRec(SQL_HANDLE_STMT, fetch->statement->handle, i, (SQLCHAR *)state, &native,
                                             NULL, 0, &length)))
            break;
        if (state[0] != '0' || state[1] > '1' || g_str_equal(state, "01S01"))
            return SQL_ERROR;
    }
    return result;
}

gboolean lg_db_fetch_more(LgDbFetch *fetch, LgDbRows *rows, GError **error) {
    SQLRETURN result = SQL_NO_DATA;
    while (!fetch->is_over && (fetch->is_leaving || (result = fetch_array(fetch)) == SQL_NO_DATA)) {
        fetch->is_leaving = false;
        SQLSMALLINT n_columns = 0;
        while (!n_columns && (result = lg_sql.MoreResults(fetch->statement->handle), SQL_SUCCEEDED(result)))
            lg_sql.NumResultCols(fetch->statement->handle, &n_columns);
        fetch->is_over = !n_columns;
    }
    if (!lg_statement_check(fetch->statement, result, doing, error))
        return FALSE;
    for (size_t row = 0; !fetch->is_over && row < fetch->n_fetched; row++)
        if (!add_row(fetch, row, rows, error))
            return FALSE;
    return TRUE;
}

void lg_db_fetch_leave_result(LgDbFetch *fetch) {
    fetch->is_leaving = true;
}

void lg_db_fetch_free(LgDbFetch *fetch) {
    g_clear_pointer(&fetch->statement, lg_statement_free);
    for (int i = 0; i < fetch->n_columns; i++)
        g_free(fetch->columns[i].cells);
    g_free(fetch->columns);
    g_free(fetch);
}

GStrv lg_db_fetch_all(LgOdbc *odbc, const char *sql, const char *const *values, GError **error) {
    g_autoptr(LgPool) pool = lg_pool_new(LG_MIB);
    g_auto(LgDbRows) rows = {{pool}, {pool}};
    g_autoptr(LgDbFetch) fetch = lg_db_fetch_open(odbc, sql, values, error);
    while (fetch && !fetch->is_over)
        if (!lg_db_fetch_more(fetch, &rows, error))
            return NULL;
    if (!fetch)
        return NULL;
    GStrv cells = g_new0(char *, rows.n_rows * fetch->n_columns + 1);
    for (size_t i = 0, at = 0; rows.lengths.data && i < rows.n_rows * fetch->n_columns; i++) {
        uint32_t length = ((uint32_t *)rows.lengths.data)[i];
        cells[i] = length && length != LG_DB_NULL ? g_strndup(rows.bytes.data + at, length) : g_strdup("");
        at += length == LG_DB_NULL ? 0 : length;
    }
    return cells;
}
