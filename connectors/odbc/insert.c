#include "connectors/odbc/insert.h"

enum {
    MOST_ARRAY_ROWS = 2048,
    MOST_BYTES = 1 << 20, /* Of one statement, unless a single row has more. Well within any server's packet. */
    LONGEST_SHORT_VALUE = 4000,
};

static const char doing[] = "cannot write a row";

struct LgInsert {
    LgStatement *statement;
    const LgWriteRules *rules;
    char *head;
    LgBinding *bindings;
    size_t n_columns, most_rows;
    size_t n_listed;         /* The rows of markers in the prepared statement. */
    const LgSqlCell **cells; /* Of the rows being sent. */
    size_t *widths;          /* Of each column's longest cell among them. */
};

LgInsert *lg_insert_new(LgOdbc *odbc, const char *head, const LgBinding *bindings, size_t n_columns, GError **error) {
    LgStatement *statement = lg_statement_new(odbc, error);
    if (!statement)
        return NULL;
    const LgWriteRules *rules = odbc->dialect->write;
    size_t most_rows = rules->binds_arrays ? MOST_ARRAY_ROWS : MAX(rules->most_markers / n_columns, 1);
    LgInsert *insert = g_new(LgInsert, 1);
    *insert = (LgInsert){statement,
                         rules,
                         g_strdup(head),
                         g_memdup2(bindings, n_columns * sizeof *bindings),
                         n_columns,
                         most_rows,
                         .cells = g_new(const LgSqlCell *, most_rows *n_columns),
                         .widths = g_new(size_t, n_columns)};
    return insert;
}

void lg_insert_free(LgInsert *insert) {
    lg_statement_free(insert->statement);
    g_free(insert->head);
    g_free(insert->bindings);
    g_free((void *)insert->cells);
    g_free(insert->widths);
    g_free(insert);
}

static gboolean prepare(LgInsert *insert, size_t n_listed, GError **error) {
    if (insert->n_listed == n_listed)
        return TRUE;
    g_autoptr(GString) sql = g_string_new(insert->head);
    for (size_t i = 0; i < n_listed * insert->n_columns; i++)
        g_string_append(sql, !i ? "(?" : i % insert->n_columns ? ",?" : "),(?");
    g_string_append_c(sql, ')');
    insert->n_listed = n_listed;
    lg_sql.FreeStmt(insert->statement->handle, SQL_RESET_PARAMS);
    return lg_statement_check(insert->statement,
                              lg_sql.Prepare(insert->statement->handle, (SQLCHAR *)sql->str, SQL_NTS), doing, error);
}

static SQLRETURN bind_marker(const LgInsert *insert, size_t marker, size_t column, const void *data,
                             const SQLLEN *length, size_t room) {
    static const SQLSMALLINT c_types[] = {SQL_C_CHAR, SQL_C_BINARY, SQL_C_SBIGINT, SQL_C_DOUBLE};
    static const SQLSMALLINT sql_types[] = {SQL_VARCHAR, SQL_VARBINARY, SQL_BIGINT, SQL_DOUBLE};
    LgBinding binding = insert->bindings[column];
    SQLSMALLINT sql_type = sql_types[binding];
    bool is_long = insert->widths[column] > LONGEST_SHORT_VALUE;
    if (insert->rules->binds_wide_text && binding == LG_BIND_TEXT)
        sql_type = is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR;
    else if (insert->rules->binds_wide_text && is_long)
        sql_type = SQL_LONGVARBINARY;
    return lg_sql.BindParameter(insert->statement->handle, marker + 1, SQL_PARAM_INPUT, c_types[binding], sql_type,
                                MAX(insert->widths[column], LONGEST_SHORT_VALUE), 0, (SQLPOINTER)data, (SQLLEN)room,
                                (SQLLEN *)length);
}

static gboolean send_listed(LgInsert *insert, const LgSqlCell *const *cells, size_t n_rows, GError **error) {
    if (!prepare(insert, n_rows, error))
        return FALSE;
    SQLRETURN result = SQL_SUCCESS;
    for (size_t i = 0; i < n_rows * insert->n_columns && SQL_SUCCEEDED(result); i++)
        result =
            bind_marker(insert, i, i % insert->n_columns, cells[i]->data, &cells[i]->length, MAX(cells[i]->length, 0));
    if (SQL_SUCCEEDED(result))
        result = lg_sql.Execute(insert->statement->handle);
    return lg_statement_check(insert->statement, result, doing, error);
}

/* Gives the memory that it bound. */
static void *bind_array(const LgInsert *insert, const LgSqlCell *const *cells, size_t n_rows, size_t column,
                        SQLRETURN *result) {
    size_t room = insert->bindings[column] >= LG_BIND_WHOLE ? sizeof(int64_t) : insert->widths[column] + 1;
    SQLLEN *lengths = g_malloc0_n(n_rows, sizeof *lengths + room);
    char *values = (char *)(lengths + n_rows);
    for (size_t row = 0; row < n_rows; row++) {
        const LgSqlCell *cell = cells[row * insert->n_columns + column];
        lengths[row] = cell->length;
        memcpy(values + row * room, cell->data, MAX(cell->length, 0));
    }
    *result = bind_marker(insert, column, column, values, lengths, room);
    return lengths;
}

static gboolean send_arrays(LgInsert *insert, const LgSqlCell *const *cells, size_t n_rows, GError **error) {
    if (!prepare(insert, 1, error))
        return FALSE;
    SQLHSTMT handle = insert->statement->handle;
    g_autoptr(GPtrArray) arrays = g_ptr_array_new_with_free_func(g_free);
    SQLRETURN result = lg_sql.SetStmtAttr(handle, SQL_ATTR_PARAMSET_SIZE, (SQLPOINTER)n_rows, 0);
    for (size_t i = 0; i < insert->n_columns && SQL_SUCCEEDED(result); i++)
        g_ptr_array_add(arrays, bind_array(insert, cells, n_rows, i, &result));
    if (SQL_SUCCEEDED(result))
        result = lg_sql.Execute(handle);
    /* That is how a driver says that only some of the rows went in. */
    return lg_statement_check(insert->statement, result == SQL_SUCCESS_WITH_INFO ? SQL_ERROR : result, doing, error);
}

static gboolean send_rows(LgInsert *insert, size_t first, size_t n_rows, GError **error) {
    return (insert->rules->binds_arrays ? send_arrays : send_listed)(insert, insert->cells + first * insert->n_columns,
                                                                     n_rows, error);
}

/* Takes as many rows as one statement should, and moves `*at` past them. */
static size_t gather(LgInsert *insert, const char **at, size_t n_left) {
    memset(insert->widths, 0, insert->n_columns * sizeof *insert->widths);
    size_t n_rows = 0;
    for (; n_rows < MIN(n_left, insert->most_rows); n_rows++) {
        const char *next = *at;
        size_t row_width = 0;
        for (size_t i = 0; i < insert->n_columns; i++) {
            const LgSqlCell *cell = insert->cells[n_rows * insert->n_columns + i] = (const LgSqlCell *)next;
            insert->widths[i] = MAX((SQLLEN)insert->widths[i], cell->length);
            row_width += insert->widths[i];
            next += lg_sql_cell_size(cell->length);
        }
        if (n_rows && row_width * (n_rows + 1) > MOST_BYTES)
            break;
        *at = next;
    }
    return n_rows;
}

/* A statement that fails is undone as a whole, so its rows can be tried singly. The same complaint marks the row. */
static gssize find_culprit(LgInsert *insert, size_t n_rows, GError **failure) {
    if (lg_error_is(*failure, LG_ERROR_UNAVAILABLE))
        return -1;
    if (n_rows == 1)
        return 0;
    g_autoptr(LgStatement) guard = insert->rules->after_error ? lg_statement_new(insert->statement->odbc, NULL) : NULL;
    if (insert->rules->after_error &&
        !(guard && lg_statement_execute(guard, insert->rules->after_error, NULL, doing, NULL)))
        return -1;
    for (size_t row = 0; row < n_rows; row++) {
        g_autoptr(GError) own = NULL;
        if (send_rows(insert, row, 1, &own))
            continue;
        if (own->code != (*failure)->code)
            return -1;
        g_error_free(*failure);
        *failure = g_steal_pointer(&own);
        return (gssize)row;
    }
    return -1;
}

gboolean lg_insert_rows(LgInsert *insert, const void *rows, size_t n_rows, gssize *culprit, GError **error) {
    const char *at = rows;
    for (size_t first = 0, count; first < n_rows; first += count) {
        count = gather(insert, &at, n_rows - first);
        GError *failure = NULL;
        if (send_rows(insert, 0, count, &failure))
            continue;
        gssize row =
            g_cancellable_is_cancelled(insert->statement->odbc->cancel) ? -1 : find_culprit(insert, count, &failure);
        *culprit = row < 0 ? -1 : (gssize)first + row;
        g_propagate_error(error, failure);
        return FALSE;
    }
    return TRUE;
}
