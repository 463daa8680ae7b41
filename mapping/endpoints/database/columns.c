#include "mapping/endpoints/database/columns.h"

#include "connectors/odbc/fetch.h"

enum { LONGEST_NAME = 1024 };
enum { SQL_SERVER_TIME = -154, SQL_SERVER_TIMESTAMP_OFFSET = -155 };

static const char doing[] = "cannot describe the columns";

static LgType decimal_type(LgDbColumn *column, int scale) {
    column->is_open = !column->size || column->size > LG_MAX_PRECISION || scale < 0 || (SQLULEN)scale > column->size;
    return column->is_open ? (LgType){LG_DECIMAL, LG_MAX_PRECISION} : (LgType){LG_DECIMAL, column->size, scale};
}

static LgType standard_type(LgDbColumn *column, int scale, bool is_unsigned) {
    switch (column->sql_type) {
    case SQL_BIT:
        return (LgType){LG_BOOLEAN};
    case SQL_TINYINT:
        return (LgType){is_unsigned ? LG_INT16 : LG_INT8};
    case SQL_SMALLINT:
        return (LgType){is_unsigned ? LG_INT32 : LG_INT16};
    case SQL_INTEGER:
        return (LgType){is_unsigned ? LG_INT64 : LG_INT32};
    case SQL_BIGINT:
        return is_unsigned ? (LgType){LG_DECIMAL, 20} : (LgType){LG_INT64};
    case SQL_REAL:
        return (LgType){LG_FLOAT};
    case SQL_FLOAT:
    case SQL_DOUBLE:
        return (LgType){LG_DOUBLE};
    case SQL_DECIMAL:
    case SQL_NUMERIC:
        return decimal_type(column, scale);
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY:
        return (LgType){LG_BINARY};
    case SQL_TYPE_DATE:
        return (LgType){LG_DATE};
    case SQL_TYPE_TIME:
    case SQL_SERVER_TIME:
        return (LgType){LG_TIME};
    case SQL_TYPE_TIMESTAMP:
    case SQL_SERVER_TIMESTAMP_OFFSET:
        return (LgType){LG_TIMESTAMP};
    default:
        return (LgType){LG_TEXT};
    }
}

static bool is_named(const LgDbColumn *column, const char *pattern) {
    return pattern && g_regex_match_simple(pattern, column->type_name, G_REGEX_RAW, 0);
}

/* SQLite's own rules go by parts of the declared name. */
static LgType loose_type(const LgReading *reading, LgDbColumn *column) {
    static const struct {
        const char *pattern;
        LgTypeId id;
    } names[] = {
        {"int", LG_INT64},           {"char|clob|text|json|uuid", LG_TEXT},
        {"blob|binary", LG_BINARY},  {"real|floa|doub", LG_DOUBLE},
        {"^(bool|bit)", LG_BOOLEAN}, {"^(datetime|timestamp)", LG_TIMESTAMP},
        {"^date", LG_DATE},          {"^time", LG_TIME},
        {"^dec", LG_DECIMAL},
    };
    size_t i = 0;
    while (i < G_N_ELEMENTS(names) && !is_named(column, names[i].pattern))
        i++;
    LgTypeId id = i < G_N_ELEMENTS(names) ? names[i].id : LG_TEXT;
    g_auto(GStrv) digits =
        g_regex_split_simple("^(?:dec|num)\\w* *\\( *(\\d+) *,? *(\\d*)", column->type_name, G_REGEX_RAW, 0);
    if (digits[0] && digits[1]) {
        column->size = g_ascii_strtoull(digits[1], NULL, 10);
        return decimal_type(column, (int)g_ascii_strtoull(digits[2], NULL, 10));
    }
    column->is_open = i == G_N_ELEMENTS(names) || id == LG_DECIMAL;
    return (LgType){id, id == LG_DECIMAL ? LG_MAX_PRECISION : 0,
                    .local = id == LG_TIMESTAMP && !is_named(column, reading->zoned_type)};
}

static LgType find_type(const LgReading *reading, LgDbColumn *column, int scale, bool is_unsigned) {

    if (is_named(column, "^bool$"))
        return (LgType){LG_BOOLEAN};
    if (is_named(column, "^(numeric|number|money)$") && column->sql_type != SQL_NUMERIC &&
        column->sql_type != SQL_DECIMAL)
        return decimal_type(column, -1);
    return is_named(column, reading->zoned_type) ? (LgType){LG_TIMESTAMP} : standard_type(column, scale, is_unsigned);
}

static gboolean describe(LgStatement *statement, int number, LgDbColumn *column, GError **error) {
    char name[LONGEST_NAME] = "", type_name[LONGEST_NAME] = "";
    SQLSMALLINT scale = 0, nullable, length;
    SQLLEN is_unsigned = 0;
    SQLRETURN result = lg_sql.DescribeCol(statement->handle, number, (SQLCHAR *)name, sizeof name, &length,
                                          &column->sql_type, &column->size, &scale, &nullable);
    if (!lg_statement_check(statement, result, doing, error))
        return FALSE;
    lg_sql.ColAttribute(statement->handle, number, SQL_DESC_TYPE_NAME, type_name, sizeof type_name, &length, NULL);
    lg_sql.ColAttribute(statement->handle, number, SQL_DESC_UNSIGNED, NULL, 0, NULL, &is_unsigned);
    const LgReading *reading = statement->odbc->dialect->reading;

    column->name = g_utf8_make_valid(name, -1);
    column->type_name = g_ascii_strdown(type_name, -1);
    column->type = find_type(reading, column, scale, is_unsigned == SQL_TRUE);
    column->type.local = column->type.id == LG_TIMESTAMP && !is_named(column, reading->zoned_type);
    return TRUE;
}

static void column_clear(void *data) {
    LgDbColumn *column = data;
    g_free(column->name);
    g_free(column->type_name);
}

GArray *lg_db_columns_of_result(LgStatement *statement, GError **error) {
    SQLSMALLINT count = 0;
    if (!lg_statement_check(statement, lg_sql.NumResultCols(statement->handle, &count), doing, error))
        return NULL;
    g_autoptr(GArray) columns = g_array_new(FALSE, TRUE, sizeof(LgDbColumn));
    g_array_set_clear_func(columns, column_clear);
    g_array_set_size(columns, count);
    for (int i = 0; i < count; i++)
        if (!describe(statement, i + 1, &g_array_index(columns, LgDbColumn, i), error))
            return NULL;
    return g_steal_pointer(&columns);
}

/* SQLite's driver cuts a name at its first dot, and keeps a declared scale to itself. */
static gboolean read_declared(LgOdbc *odbc, const LgDbTable *table, GArray *columns, GError **error) {
    g_auto(GStrv) cells = lg_db_fetch_all(odbc, "SELECT name, lower(type) FROM pragma_table_xinfo(?) WHERE hidden <> 1",
                                          (const char *[]){table->name, NULL}, error);
    for (size_t i = 0; cells && cells[2 * i] && i < columns->len; i++) {
        LgDbColumn *column = &g_array_index(columns, LgDbColumn, i);
        column_clear(column);
        column->name = g_utf8_make_valid(cells[2 * i], -1);
        column->type_name = g_strdup(cells[2 * i + 1]);
        column->type = loose_type(odbc->dialect->reading, column);
    }
    return cells != NULL;
}

GArray *lg_db_columns_of_table(LgOdbc *odbc, const LgDbTable *table, GError **error) {
    g_autofree char *sql = g_strdup_printf("SELECT * FROM %s WHERE 1 = 0", table->sql);
    g_autoptr(LgStatement) statement = lg_statement_new(odbc, error);
    if (!statement || !lg_statement_execute(statement, sql, NULL, doing, error))
        return NULL;
    g_autoptr(GArray) columns = lg_db_columns_of_result(statement, error);
    g_clear_pointer(&statement, lg_statement_free);
    if (columns && odbc->dialect->reading->is_loose && !read_declared(odbc, table, columns, error))
        return NULL;
    return g_steal_pointer(&columns);
}
