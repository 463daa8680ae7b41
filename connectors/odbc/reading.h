/* The part of a dialect that is for reading rows. Drivers round, clamp and cut values that they convert, so the server
 * is asked to spell those as text. */
#pragma once
#include <stdbool.h>

typedef struct {
    const char *type_name; /* How the driver's name for the type begins, in lower case. NULL ends a list. */
    const char *sql;       /* @ stands for the column. */
} LgDbCast;

typedef struct {
    const char *setup[5];   /* Makes the session one that cannot write, with one view of the data. */
    const LgDbCast *casts;  /* The first that matches is used. */
    const char *zoned_type; /* Matches the names of the timestamp types that are instants. */
    bool wraps_queries;     /* A query means the same, in the same order, as a subquery. */

    /* SQLite. Any value may be in any column, so the casts put a letter first: i for an integer, r for a real, t for
     * text, h for text in hex and b for bytes in hex. Its driver streams only outside a transaction, and only a
     * statement with no ? marks. */
    bool is_loose;

    /* MariaDB, whose driver holds a whole result. A query for the primary key of the table ?.?: each column's name,
     * and 1 if it is an integer. */
    const char *find_key;

    /* Regular expressions for what is in quotes, and for a comment. NULL: as in standard SQL. */
    const char *quoted, *comment;
    bool has_dollar_quotes;

    /* Literals, with @ for the ISO text. NULL where comparing with one may not mean what it does in lakegate. */
    const char *date, *wall_clock, *instant;
} LgReading;

extern const LgReading lg_reading_standard, lg_reading_postgresql, lg_reading_mysql, lg_reading_mariadb,
    lg_reading_sqlite, lg_reading_sql_server, lg_reading_oracle;
