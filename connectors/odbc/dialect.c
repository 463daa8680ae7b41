#include "connectors/odbc/dialect.h"

#include <string.h>

#define MYSQL_FAMILY                                                                                                   \
    .quotes = "``", .find_id = "SELECT CONNECTION_ID()", .interrupt = "KILL QUERY", .needs_utf8mb4 = true,             \
    .find_tables = "SELECT table_schema, table_name, BINARY table_schema = DATABASE() "                                \
                   "FROM information_schema.tables WHERE LOWER(table_name) = LOWER(?)"

static const LgDialect dialects[] = {
    {
        .name = "Microsoft SQL Server",
        .write = &lg_sql_server_rules,
        .reading = &lg_reading_sql_server,
        .quotes = "[]",
        .find_tables = "SELECT SCHEMA_NAME(schema_id), name, IIF(object_id = OBJECT_ID(QUOTENAME(name)), 1, 0) "
                       "FROM sys.objects WHERE type IN ('U', 'V', 'SN') AND LOWER(name) = LOWER(?)",
    },
    {
        .name = "Oracle",
        .write = &lg_oracle_rules,
        .reading = &lg_reading_oracle,
        .quotes = "\"\"",
        .find_tables = "SELECT owner, object_name, DECODE(owner, SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'), 1, 0) "
                       "FROM all_objects WHERE object_type IN ('TABLE', 'VIEW', 'SYNONYM') "
                       "AND LOWER(object_name) = LOWER(?)",
    },
    {
        .name = "PostgreSQL",
        .write = &lg_postgresql_rules,
        .reading = &lg_reading_postgresql,
        .find_id = "SELECT pg_backend_pid()",
        .interrupt = "SELECT pg_cancel_backend",
        .quotes = "\"\"",
        .find_tables = "SELECT nspname, relname, CAST(pg_table_is_visible(c.oid) AS integer) "
                       "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
                       "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND lower(relname::text) = lower(?)",
    },
    {.name = "MySQL", .write = &lg_mysql_rules, .reading = &lg_reading_mysql, MYSQL_FAMILY},
    {.name = "MariaDB", .write = &lg_mariadb_rules, .reading = &lg_reading_mariadb, MYSQL_FAMILY},
    {
        .name = "SQLite",
        .write = &lg_sqlite_rules,
        .reading = &lg_reading_sqlite,
        .quotes = "\"\"", /* Its driver would take a quote or a ? between backticks for SQL. */
        .find_tables = "SELECT 'main', name, 1 FROM sqlite_master "
                       "WHERE type IN ('table', 'view') AND lower(name) = lower(?)",
    },
    {
        .name = "",
        .reading = &lg_reading_standard,
        .quotes = "\"\"",
        .find_tables = "SELECT table_schema, table_name, CASE WHEN table_schema = CURRENT_SCHEMA THEN 1 ELSE 0 END "
                       "FROM information_schema.tables WHERE LOWER(table_name) = LOWER(?)",
    },
};

const LgDialect *lg_dialect_find(const char *dbms_name) {
    const LgDialect *dialect = dialects;
    while (g_ascii_strncasecmp(dbms_name, dialect->name, strlen(dialect->name)) != 0)
        dialect++;
    return dialect;
}

void lg_dialect_quote(const LgDialect *dialect, GString *sql, const char *name) {
    g_string_append_c(sql, dialect->quotes[0]);
    for (; *name; name++) {
        if (*name == dialect->quotes[1])
            g_string_append_c(sql, *name);
        g_string_append_c(sql, *name);
    }
    g_string_append_c(sql, dialect->quotes[1]);
}
