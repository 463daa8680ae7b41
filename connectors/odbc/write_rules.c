#include "connectors/odbc/write_rules.h"

#include <string.h>

#define UPDATE_FROM "UPDATE {table} SET {set} FROM {other} WHERE {on} AND {where}"
#define TEMPORARY_TABLE "CREATE TEMPORARY TABLE {stage} AS SELECT {columns} FROM {from}"

const LgWriteRules lg_sql_server_rules = {
    .types = {"bit", "smallint", "smallint", "int", "bigint", "real", "float", "decimal", "nvarchar(max)",
              "nvarchar(255) COLLATE Latin1_General_100_BIN2", "varbinary(max)", "varbinary(255)", "date", "time(6)",
              "datetime2(6)", "datetimeoffset(6)"},
    .describe =
        "SELECT name, TYPE_NAME(system_type_id), 1 - is_nullable, "
        "IIF(default_object_id <> 0 OR is_identity = 1 OR is_computed = 1 OR system_type_id = 189, 1, 0), "
        "IIF(system_type_id IN (35, 99), 0, COLUMNPROPERTY(object_id, name, 'charmaxlen')), "
        "CASE TYPE_NAME(system_type_id) WHEN 'smalldatetime' THEN 60000000 WHEN 'datetime' THEN 10000 "
        "ELSE POWER(10, 6 - IIF(scale > 6, 6, scale)) END, "
        "IIF(TYPE_NAME(system_type_id) IN ('char', 'varchar', 'text') AND collation_name NOT LIKE '%UTF8', 1, 0), scale "
        "FROM sys.columns WHERE object_id = OBJECT_ID(QUOTENAME(?) + '.' + QUOTENAME(?))",
    .settings = {"SET ANSI_WARNINGS ON", "SET DATEFORMAT ymd", "SET LOCK_TIMEOUT 600000"},
    .lock = "SELECT TOP 1 1 FROM {table} WITH (TABLOCKX, HOLDLOCK)",
    .most_markers = 1000,
    .binds_wide_text = true,
    .has_nul = true,
    .stage_prefix = "#",
    .create_stage = "SELECT {columns} INTO {stage} FROM {from}",
    .update = UPDATE_FROM,
    .as_bytes = "CAST({text} AS varbinary(max))",
};

const LgWriteRules lg_oracle_rules = {
    .types = {"NUMBER(1)", "NUMBER(3)", "NUMBER(5)", "NUMBER(10)", "NUMBER(19)", "BINARY_FLOAT", "BINARY_DOUBLE",
              "NUMBER", "VARCHAR2(4000 CHAR)", "VARCHAR2(255 CHAR)", "BLOB", "RAW(255)", "DATE", "VARCHAR2(18)",
              "TIMESTAMP(6)", "TIMESTAMP(6) WITH TIME ZONE"},
    .describe =
        "SELECT column_name, data_type, DECODE(nullable, 'N', 1, 0), NVL2(default_length, 1, 0), char_length, "
        "POWER(10, 6 - NVL(data_scale, 0)), CASE WHEN character_set_name = 'CHAR_CS' AND NOT EXISTS (SELECT 1 "
        "FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET' AND value LIKE '%UTF8') THEN 1 END, data_scale "
        "FROM all_tab_columns WHERE owner = ? AND table_name = ?",
    .settings = {"ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,' NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS' "
                 "NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF' "
                 "NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FFTZH:TZM'"},
    .lock = "LOCK TABLE {table} IN EXCLUSIVE MODE WAIT 600",
    .commits_at_ddl = true,
    .renames_in_place = true,
    .binds_arrays = true,
    .binds_wide_text = true,
    .has_nan = true,
    .has_nul = true,
    .empty_is_null = true,
    .stage_prefix = "ORA$PTT_",
    .create_stage = "CREATE PRIVATE TEMPORARY TABLE {stage} ON COMMIT PRESERVE DEFINITION AS "
                    "SELECT {columns} FROM {from}",
    .update = "MERGE INTO {table} USING {other} ON ({on}) WHEN MATCHED THEN UPDATE SET {set} WHERE {where}",
    .as_bytes = "{text}",
};

const LgWriteRules lg_postgresql_rules = {
    .types = {"boolean", "smallint", "smallint", "integer", "bigint", "real", "double precision", "numeric", "text",
              "text", "bytea", "bytea", "date", "time", "timestamp", "timestamptz"},
    .longest_name = 63,
    .describe = "SELECT column_name, data_type, (is_nullable = 'NO')::int, (column_default IS NOT NULL OR "
                "is_identity = 'YES' OR is_generated = 'ALWAYS')::int, "
                "CASE data_type WHEN 'name' THEN 63 ELSE character_maximum_length::int END, "
                "10 ^ (6 - datetime_precision), 0, numeric_scale "
                "FROM information_schema.columns WHERE table_schema = ? AND table_name = ?",
    .settings = {"SET client_encoding = 'UTF8'", "SET lock_timeout = '10min'"},
    .lock = "LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE",
    .before_alter = "SET lock_timeout = '15s'",
    .most_markers = 4000,
    .has_nan = true,
    .create_stage = TEMPORARY_TABLE,
    .index_stage = "ANALYZE {stage}",
    .update = UPDATE_FROM,
    .as_bytes = "CAST({text} AS text) COLLATE \"C\"",
};

/* clang-format off */
#define MYSQL_FAMILY(exact_collation) \
    .types = {"boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "decimal", \
              "longtext CHARACTER SET utf8mb4", "varchar(255) COLLATE " exact_collation, "longblob", \
              "varbinary(255)", "date", "time(6)", "datetime(6)"}, \
    .table_options = " ENGINE=InnoDB", \
    .describe = "SELECT column_name, column_type, is_nullable = 'NO', " \
                "COALESCE(column_default, 'NULL') <> 'NULL' OR extra <> '', character_maximum_length, " \
                "POW(10, 6 - datetime_precision), 0, numeric_scale " \
                "FROM information_schema.columns WHERE table_schema = ? AND table_name = ?", \
    .find_no_rollback = "SELECT COALESCE(t.engine, 'a view') FROM information_schema.tables t " \
                        "LEFT JOIN information_schema.engines e ON e.engine = t.engine " \
                        "WHERE table_schema = ? AND table_name = ? AND NOT e.transactions <=> 'YES'", \
    .settings = {"SET character_set_client = utf8mb4, character_set_connection = utf8mb4, " \
                 "character_set_results = utf8mb4", \
                 "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', " \
                 "lock_wait_timeout = 15"}, \
    .use_utc = "SET time_zone = '+00:00'", \
    .commits_at_ddl = true, \
    .claim = "SELECT GET_LOCK(?, 5)", \
    .has_nul = true, \
    .strips_char = true, \
    .create_stage = "CREATE TEMPORARY TABLE {stage} (KEY ({keys})) ENGINE=InnoDB SELECT {columns} FROM {from}", \
    .indexes_prefixes = true, \
    .update = "UPDATE {table}, {other} SET {set} WHERE {on} AND {where}", \
    .as_bytes = "CAST({text} AS BINARY)"
/* clang-format on */

const LgWriteRules lg_mysql_rules = {MYSQL_FAMILY("utf8mb4_0900_bin"), .most_markers = 1000};
const LgWriteRules lg_mariadb_rules = {MYSQL_FAMILY("utf8mb4_nopad_bin"), .binds_arrays = true};

const LgWriteRules lg_sqlite_rules = {
    /* The word TEXT keeps a decimal from being turned into a double. */
    .types = {"BOOLEAN", "INT", "INT", "INT", "BIGINT", "DOUBLE", "DOUBLE", "DECIMAL TEXT", "TEXT", "TEXT", "BLOB",
              "BLOB", "DATE", "TIME", "TIMESTAMP"},
    .describe = "SELECT name, type, `notnull` AND NOT (pk AND type LIKE 'integer'), "
                "dflt_value IS NOT NULL OR hidden OR (pk AND type LIKE 'integer'), 0, 1, 0, NULL "
                "FROM pragma_table_xinfo(?2, ?1)",
    /* To spill changed pages it would need the file to itself, which a source in the same file does not allow. */
    .settings = {"PRAGMA cache_spill = OFF"},
    .most_markers = 400,
    .after_error = "SAVEPOINT lakegate",
    .has_affinity = true,
    .is_embedded = true,
    .create_stage = TEMPORARY_TABLE,
    .index_stage = "CREATE INDEX {stage}_keys ON {stage} ({keys})",
    .update = UPDATE_FROM,
    .as_bytes = "{text} COLLATE BINARY",
};

static const char *find_piece(const char *name, size_t length, va_list pieces) {
    for (const char *key; (key = va_arg(pieces, const char *));) {
        const char *piece = va_arg(pieces, const char *);
        if (strlen(key) == length && !memcmp(key, name, length))
            return piece;
    }
    g_assert_not_reached();
}

char *lg_sql_fill(const char *template, ...) {
    GString *sql = g_string_new(NULL);
    const char *at = template;
    for (const char *open; (open = strchr(at, '{'));) {
        size_t length = strcspn(open + 1, "}");
        va_list pieces;
        va_start(pieces, template);
        g_string_append(g_string_append_len(sql, at, open - at), find_piece(open + 1, length, pieces));
        va_end(pieces);
        at = open + length + 2;
    }
    return g_string_free(g_string_append(sql, at), FALSE);
}
