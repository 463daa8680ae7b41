#include "connectors/odbc/dialect.h"

#include <string.h>

static const LgDialect dialects[] = {
    {.name = "Microsoft SQL Server", .quotes = "[]"},
    {.name = "PostgreSQL", .quotes = "\"\""},
    {.name = "MySQL", .quotes = "``"},
    {.name = "MariaDB", .quotes = "``"},
    {.name = "SQLite", .quotes = "``"}, /* It reads a misspelt name in double quotes as text. */
    {.name = "", .quotes = "\"\""},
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
