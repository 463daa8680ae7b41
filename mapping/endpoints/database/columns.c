#include "mapping/endpoints/database/columns.h"

enum { LONGEST_NAME = 1024 };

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
        return (LgType){LG_TIME};
    case SQL_TYPE_TIMESTAMP:
        return (LgType){LG_TIMESTAMP, .local = !g_str_equal(column->type_name, "timestamptz")};
    default:
        return (LgType){LG_TEXT};
    }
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
    column->name = g_utf8_make_valid(name, -1);
    column->type_name = g_ascii_strdown(type_name, -1);
    column->type = standard_type(column, scale, is_unsigned == SQL_TRUE);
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

GArray *lg_db_columns_of_table(LgOdbc *odbc, const LgDbTable *table, GError **error) {
    g_autofree char *sql = g_strdup_printf("SELECT * FROM %s WHERE 1 = 0", table->sql);
    g_autoptr(LgStatement) statement = lg_statement_new(odbc, error);
    return statement && lg_statement_execute(statement, sql, NULL, doing, error)
               ? lg_db_columns_of_result(statement, error)
               : NULL;
}
