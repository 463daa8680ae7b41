/* How one database's SQL differs from another's. */
#pragma once
#include "connectors/odbc/write_rules.h"

#include "connectors/odbc/reading.h"

typedef struct {
    const char *name;          /* How the driver's SQL_DBMS_NAME begins. "" for standard SQL. */
    char quotes[3];            /* What opens and what closes an identifier. */
    const LgWriteRules *write; /* NULL if lakegate cannot write to it. */
    /* A query for the tables and views named ?, case aside: schema, name, and 1 if the name alone would find it. */
    const char *find_tables;
    const LgReading *reading;
    /* Where SQLCancel() misses a fetch, or frees what is being fetched: a query for the session's number, and what
     * another session sends before that number in brackets to end its statement. */
    const char *find_id, *interrupt;
    bool needs_utf8mb4; /* The connection string may have chosen another character set. */
} LgDialect;

/* Standard SQL if it knows no better. */
const LgDialect *lg_dialect_find(const char *dbms_name);

/* Appends `name` as one quoted identifier, whatever it holds. */
void lg_dialect_quote(const LgDialect *dialect, GString *sql, const char *name);
