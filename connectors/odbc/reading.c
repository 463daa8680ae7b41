#include "connectors/odbc/reading.h"

#include <stddef.h>

#define NESTED_COMMENT "--.*|(/\\*(?:[^*/]++|\\*(?!/)|/(?!\\*)|(?1))*+\\*/)"
#define POSTGRESQL_INSTANT "CASE WHEN isfinite(@) THEN (@ AT TIME ZONE 'UTC')::text || 'Z' ELSE @::text END"
#define STANDARD_LITERALS .date = "DATE '@'", .wall_clock = "TIMESTAMP '@'"

const LgReading lg_reading_standard = {.setup = {NULL}};

const LgReading lg_reading_postgresql = {
    .setup = {"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY", "SET client_encoding = 'UTF8'",
              "SET LOCAL extra_float_digits = 3", "SET LOCAL cursor_tuple_fraction = 1"},
    .casts = (const LgDbCast[]){{"timestamptz", POSTGRESQL_INSTANT},
                                {"timestamp with time zone", POSTGRESQL_INSTANT},
                                {"time", "@::text"},
                                {"date", "@::text"},
                                {"uuid", "@::text"},
                                {"bool", "@::integer"},
                                {"money", "@::numeric"},
                                {NULL}},
    .zoned_type = "^timestamp(tz| with time zone)",
    .wraps_queries = true,
    .quoted = "[eE]'(?:[^'\\\\]++|\\\\[\\s\\S]|'')*+'|'[^']*+'|\"[^\"]*+\"",
    .comment = NESTED_COMMENT,
    .has_dollar_quotes = true,
    STANDARD_LITERALS,
    .instant = "TIMESTAMP WITH TIME ZONE '@+00'",
};

static const LgDbCast mysql_casts[] = {
    {"timestamp",
     "IF(@ = 0, CONCAT(@), CONCAT(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP(@) SECOND, 'Z'))"},
    {"time", "CONCAT(@)"},
    {"date", "CONCAT(@)"},
    {"float", "CONCAT(@ + 0e0)"},
    {"double", "CONCAT(@ + 0e0)"},
    {NULL},
};

#define MYSQL_SETUP                                                                                                    \
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY", "SET net_write_timeout = 86400"
#define MYSQL_FAMILY                                                                                                   \
    .casts = mysql_casts, .zoned_type = "^timestamp", STANDARD_LITERALS,                                               \
    .quoted = "'(?:[^'\\\\]++|\\\\[\\s\\S])*+'|\"(?:[^\"\\\\]++|\\\\[\\s\\S])*+\"|`[^`]*+`",                           \
    .comment = "(?:#|--(?!\\S)).*|/\\*[\\s\\S]*?\\*/"

const LgReading lg_reading_mysql = {.setup = {MYSQL_SETUP, "SET time_zone = '+00:00'"}, MYSQL_FAMILY};

const LgReading lg_reading_mariadb = {
    .setup = {MYSQL_SETUP},
    MYSQL_FAMILY,
    .find_key = "SELECT s.column_name, c.data_type LIKE '%int' FROM information_schema.statistics s "
                "JOIN information_schema.columns c ON c.column_name = s.column_name "
                "WHERE s.table_schema = ? AND s.table_name = ? AND c.table_schema = ? AND c.table_name = ? "
                "AND s.index_name = 'PRIMARY' ORDER BY s.seq_in_index",
};

const LgReading lg_reading_sqlite = {
    .setup = {"PRAGMA query_only = 1"},
    .casts =
        (const LgDbCast[]){{"",
                            "CASE typeof(@) WHEN 'integer' THEN 'i' || @ WHEN 'real' THEN 'r' || printf('%!.20e', @) "
                            "WHEN 'blob' THEN 'b' || hex(@) "
                            "ELSE CASE WHEN instr(@, char(0)) THEN 'h' || hex(@) ELSE 't' || @ END END"},
                           {NULL}},
    .wraps_queries = true,
    .zoned_type = "^timestamp(tz| with time zone)",
    .is_loose = true,
    .quoted = "'[^']*+'|\"[^\"]*+\"|`[^`]*+`|\\[[^]]*+]",
};

const LgReading lg_reading_sql_server = {
    .zoned_type = "^datetimeoffset",
    .quoted = "'[^']*+'|\"[^\"]*+\"|\\[(?:[^]]|]])*+]",
    .comment = NESTED_COMMENT,
    .date = "CAST('@' AS date)",
};

const LgReading lg_reading_oracle = {
    .setup = {"ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,'", "SET TRANSACTION READ ONLY"},
    .casts = (const LgDbCast[]){{"timestamp with", "TO_CHAR(SYS_EXTRACT_UTC(@), 'SYYYY-MM-DD HH24:MI:SS.FF9\"Z\"')"},
                                {"timestamp", "TO_CHAR(@, 'SYYYY-MM-DD HH24:MI:SS.FF9')"},
                                {"date", "TO_CHAR(@, 'SYYYY-MM-DD HH24:MI:SS')"},
                                {"number", "TO_CHAR(@, 'TM9')"},
                                {NULL}},
    .zoned_type = "^timestamp.* with ",
    .wraps_queries = true,
    .quoted =
        "[qQ]'(?:\\[[\\s\\S]*?]|\\{[\\s\\S]*?}|\\([\\s\\S]*?\\)|<[\\s\\S]*?>|(\\S)[\\s\\S]*?\\1)'|'[^']*+'|\"[^\"]*+\"",
    STANDARD_LITERALS,
};
