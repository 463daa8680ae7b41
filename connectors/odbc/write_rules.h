/* The part of a dialect that a load needs. A statement is a template, in which {name} stands for a piece of SQL.
 * A member that is NULL is a step that this database can do without. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* What a new column is declared as. `decimal` is followed by (precision,scale). */
typedef struct {
    const char *boolean, *int8, *int16, *int32, *int64, *float32, *float64, *decimal;
    const char *text, *key_text, *binary, *key_binary, *date, *time, *wall_clock;
    const char *instant; /* Or NULL: such values become readings of the spec's clock. */
} LgTypeNames;

typedef struct {
    LgTypeNames types;
    const char *table_options; /* Follows CREATE TABLE (...). */
    size_t longest_name;       /* In bytes, where the database would cut a longer one. Else 0. */

    /* A row for each column of the table whose schema and name are ? and ?: its name; its declared type; 1 if it allows
     * no NULL; 1 if it fills itself; its most characters; the microseconds that it rounds to; 1 if it alters text that
     * is not ASCII; its scale. */
    const char *describe;
    const char *find_no_rollback; /* The same parameters. Gives a row if the table cannot take changes back. */

    const char *settings[4]; /* For the session. */
    const char *use_utc;     /* For the session, where an instant cannot be written with +00:00. */
    const char *lock;        /* {table}: keeps other writers out until COMMIT. */

    const char *before_alter; /* Limits the wait for readers, who may be this very run, and behind whom others queue. */
    const char *after_error;  /* Begins a transaction, where an error can end one without the driver's knowing. */
    bool commits_at_ddl;
    bool renames_in_place; /* RENAME TO takes no schema. */
    const char *claim;     /* Gives 1 if the session now holds the name ?, which no other can until it ends. */

    bool binds_arrays;     /* One row of markers takes many rows. Else INSERT lists them. */
    size_t most_markers;   /* In a statement that lists rows. */
    bool binds_wide_text;  /* Else the driver would pass text through a code page. */
    bool has_affinity;     /* A declared type only says what values are turned into, as in SQLite. */
    bool is_embedded;      /* So the answer to COMMIT cannot be lost. */
    bool has_nan, has_nul; /* NaN and infinity; the character U+0000. */
    bool strips_char;      /* A char(n) gives no spaces back at its end. */
    bool empty_is_null;

    /* A merge. The stage is the session's own table, of {columns} from {from}; it is to be searched by {keys}. */
    const char *stage_prefix, *create_stage, *index_stage;
    bool indexes_prefixes; /* An index takes only the start of long text. */
    const char *update;    /* {set} in {table}, from the rows of {other} that match {on} and meet {where}. */
    const char *as_bytes;  /* {text}, to be compared whatever its collation. */
} LgWriteRules;

extern const LgWriteRules lg_sql_server_rules, lg_oracle_rules, lg_postgresql_rules, lg_mysql_rules, lg_mariadb_rules,
    lg_sqlite_rules;

/* `template` with each {name} replaced. The arguments are names, each followed by its piece, which is not expanded. */
char *lg_sql_fill(const char *template, ...) G_GNUC_NULL_TERMINATED;
