#include "connectors/odbc/table.h"

enum { LONGEST_NAME = 1024 };

static LgDbTable *table_new(const LgDialect *dialect, const char *schema, const char *name, bool exists) {
    GString *sql = g_string_new(NULL);
    if (schema) {
        lg_dialect_quote(dialect, sql, schema);
        g_string_append_c(sql, '.');
    }
    lg_dialect_quote(dialect, sql, name);
    LgDbTable *table = g_new(LgDbTable, 1);
    *table = (LgDbTable){g_strdup(schema), g_strdup(name), g_string_free(sql, FALSE), exists};
    return table;
}

void lg_db_table_free(LgDbTable *table) {
    g_free(table->schema);
    g_free(table->name);
    g_free(table->sql);
    g_free(table);
}

gboolean lg_db_table_check_path(const LgConnection *connection, const char *path, GError **error) {
    return g_regex_match_simple("^[^/]+(/[^/]+)?$", path, 0, 0) ||
           lg_fail(error, LG_ERROR_USAGE, "%s/%s names no table; write %s/table or %s/schema/table", connection->name,
                   path, connection->name, connection->name);
}

static bool differ_only_in_case(const char *one, const char *other) {
    g_autofree char *a = g_utf8_casefold(one, -1), *b = g_utf8_casefold(other, -1);
    return g_str_equal(a, b);
}

/* 0 for another table. An exact schema counts for more than an exact name. */
static int closeness(const LgDbTable *typed, const char *schema, const char *name, bool is_visible) {
    if (!differ_only_in_case(typed->name, name) ||
        !(typed->schema ? differ_only_in_case(typed->schema, schema) : is_visible))
        return 0;
    return 1 + g_str_equal(typed->name, name) + 2 * !g_strcmp0(typed->schema, schema);
}

static gboolean list_closest(LgOdbc *odbc, const LgDbTable *typed, GPtrArray *closest, GError **error) {
    const char *doing = "cannot look for the table";
    g_autoptr(LgStatement) statement = lg_statement_new(odbc, error);
    if (!statement ||
        !lg_statement_execute(statement, odbc->dialect->find_tables, (const char *[]){typed->name, NULL}, doing, error))
        return FALSE;
    char cells[3][LONGEST_NAME];
    SQLLEN lengths[3];
    for (int i = 0; i < 3; i++)
        lg_sql.BindCol(statement->handle, i + 1, SQL_C_CHAR, cells[i], LONGEST_NAME, &lengths[i]);
    SQLRETURN result;
    for (int best = 1; result = lg_sql.Fetch(statement->handle), SQL_SUCCEEDED(result);) {
        int score = closeness(typed, cells[0], cells[1], lengths[2] > 0 && cells[2][0] == '1');
        if (score > best)
            g_ptr_array_set_size(closest, 0);
        if (score >= best)
            g_ptr_array_add(closest, table_new(odbc->dialect, cells[0], cells[1], true));
        best = MAX(best, score);
    }
    return lg_statement_check(statement, result, doing, error);
}

LgDbTable *lg_db_table_find(LgOdbc *odbc, const char *path, GError **error) {
    if (!lg_db_table_check_path(odbc->connection, path, error))
        return NULL;
    g_auto(GStrv) parts = g_strsplit(path, "/", 2);
    g_autoptr(LgDbTable) typed = table_new(odbc->dialect, parts[1] ? parts[0] : NULL, parts[parts[1] != NULL], false);
    g_autoptr(GPtrArray) closest = g_ptr_array_new_with_free_func((GDestroyNotify)lg_db_table_free);
    if (!list_closest(odbc, typed, closest, error))
        return NULL;
    if (closest->len <= 1)
        return closest->len ? g_ptr_array_steal_index(closest, 0) : g_steal_pointer(&typed);
    const LgDbTable *one = closest->pdata[0], *other = closest->pdata[1];
    (void)lg_fail(error, LG_ERROR_USAGE, "%s/%s could be %s/%s or %s/%s; spell it as one of them",
                  odbc->connection->name, path, one->schema, one->name, other->schema, other->name);
    return NULL;
}
