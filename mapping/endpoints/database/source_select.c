/* MariaDB's driver holds each result whole. So a table with an integer key is read there in pages, and anything else
 * through a cursor in the server, which sends many small results of packed rows. */
#include "mapping/endpoints/database/source_select.h"

#include "common/units.h"
#include "mapping/endpoints/database/source_filter.h"

enum { FIRST_PAGE_ROWS = 16, MOST_PAGE_ROWS = 32768, PAGE_GROWTH = 4 };
#define PAGE_BYTES (2 * LG_MIB)

/* The driver frees a result only if a row of it is left unread, so each has a spare one. */
static const char cursor_loop[] =
    "BEGIN NOT ATOMIC DECLARE lakegate_pack LONGBLOB DEFAULT ''; FOR lakegate_row IN (%s) DO "
    "SET lakegate_pack = CONCAT(lakegate_pack, %s); "
    "IF IFNULL(LENGTH(lakegate_pack) > 16000, 1) THEN SELECT lakegate_pack UNION ALL SELECT ''; "
    "SET lakegate_pack = ''; END IF; "
    "END FOR; SELECT lakegate_pack; END";

static const LgDbColumn *column_at(const LgDbRelation *relation, guint index) {
    return &g_array_index(relation->columns, LgDbColumn, index);
}

static gboolean find_key(LgDbRelation *relation, GError **error) {
    const char *sql = relation->odbc->dialect->reading->find_key, *schema = relation->table->schema,
               *name = relation->table->name;
    if (!sql)
        return TRUE;
    g_auto(GStrv) cells =
        lg_db_fetch_all(relation->odbc, sql, (const char *[]){schema, name, schema, name, NULL}, error);
    if (!cells)
        return FALSE;
    for (char **part = cells; *part; part += 2)
        for (guint i = 0; i < relation->columns->len; i++)
            if (g_str_equal(column_at(relation, i)->name, part[0]) && *part[1] == '1')
                g_array_append_val(relation->key, i);
    if (relation->key->len * 2 != g_strv_length(cells))
        g_array_set_size(relation->key, 0);
    return TRUE;
}

static gboolean check_names(const LgDbRelation *relation, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < relation->columns->len; i++)
        if (!g_hash_table_add(seen, column_at(relation, i)->name))
            return lg_fail(error, LG_ERROR_USAGE, "the query has two columns named \"%s\"; rename one with AS",
                           column_at(relation, i)->name);
    return relation->columns->len || lg_fail(error, LG_ERROR_USAGE, "the query gives no columns; give one SELECT");
}

gboolean lg_db_relation_describe(LgDbRelation *relation, GError **error) {
    if (relation->table)
        return (relation->columns = lg_db_columns_of_table(relation->odbc, relation->table, error)) &&
               find_key(relation, error);
    const char *doing = "the query is refused";
    g_autoptr(LgStatement) statement = lg_statement_new(relation->odbc, error);
    if (!statement)
        return FALSE;
    g_autofree char *empty = g_strdup_printf("SELECT * FROM (%s) q WHERE 1 = 0", relation->query);
    gboolean is_ready =
        relation->odbc->dialect->reading->wraps_queries
            ? lg_statement_execute(statement, empty, (const char **)relation->values->pdata, doing, error)
            : lg_statement_check(statement, lg_sql.Prepare(statement->handle, (SQLCHAR *)relation->query, SQL_NTS),
                                 doing, error);
    return is_ready && (relation->columns = lg_db_columns_of_result(statement, error)) && check_names(relation, error);
}

static const char *find_cast(const LgReading *reading, const LgDbColumn *column) {
    if (column->type.id == LG_BOOLEAN && g_str_equal(column->type_name, "bit") && !reading->is_loose)
        return "@ + 0";
    for (const LgDbCast *cast = reading->casts; cast && cast->type_name; cast++)
        if (g_str_has_prefix(column->type_name, cast->type_name))
            return cast->sql;
    return "@";
}

static void add_cell(LgDbSelect *select, guint index, GString *names) {
    const LgDialect *dialect = select->relation->odbc->dialect;
    const LgDbColumn *column = column_at(select->relation, index);
    g_autoptr(GString) name = g_string_new(select->is_packed && !select->from ? "lakegate_row." : ""),
                       value = g_string_new(NULL);
    lg_dialect_quote(dialect, name, column->name);
    lg_dialect_quote(dialect, g_string_append(names, names->len ? ", " : ""), column->name);
    lg_db_fill_in(value, find_cast(dialect->reading, column), name->str);
    if (select->is_packed) {
        if (column->type.id != LG_BINARY)
            g_string_append(g_string_prepend(value, "CONVERT("), " USING utf8mb4)");
        lg_db_fill_in(g_string_append(select->list, select->list->len ? ", IF(" : "IF("), "@ IS NULL, '-', ",
                      name->str);
        lg_db_fill_in(select->list, "CONCAT(LENGTH(@), ':', BINARY @))", value->str);
    } else { /* An alias keeps ORDER BY on the columns themselves. */
        g_string_append_printf(select->list, "%s%s AS lakegate_%u", select->list->len ? ", " : "", value->str, index);
    }
    g_array_append_val(select->cells, index);
}

LgDbSelect *lg_db_select_new(const LgDbRelation *relation, const bool *wanted, const GArray *tests) {
    const LgDialect *dialect = relation->odbc->dialect;
    LgDbSelect *select = g_new(LgDbSelect, 1);
    *select = (LgDbSelect){.cells = g_array_new(FALSE, FALSE, sizeof(guint)),
                           .relation = relation,
                           .list = g_string_new(NULL),
                           .where = g_string_new(NULL),
                           .page_rows = FIRST_PAGE_ROWS,
                           .is_packed = dialect->reading->find_key && !relation->key->len};
    /* MariaDB drops a subquery's order. */
    bool is_as_written = relation->query && !dialect->reading->wraps_queries &&
                         (!select->is_packed || g_regex_match_simple("\\b(order|group)\\s+by\\b", relation->query,
                                                                     G_REGEX_CASELESS | G_REGEX_RAW, 0));
    if (!is_as_written)
        select->from = relation->query ? g_strdup_printf("(%s) q", relation->query) : g_strdup(relation->table->sql);
    g_autofree bool *rest = g_memdup2(wanted, relation->columns->len * sizeof *wanted);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < relation->key->len; i++) {
        add_cell(select, g_array_index(relation->key, guint, i), names);
        rest[g_array_index(relation->key, guint, i)] = false;
    }
    for (guint i = 0; i < relation->columns->len; i++)
        if (rest[i] || (is_as_written && !select->is_packed))
            add_cell(select, i, names);
    if (!select->cells->len) /* Only the number of rows is wanted. */
        add_cell(select, 0, names);
    if (is_as_written) {
        select->shown = g_strdup(relation->query);
        return select;
    }
    if (tests)
        lg_db_filter_append(select->where, dialect, relation->columns, tests);
    select->shown = g_strdup_printf("SELECT %s FROM %s%s%s", names->str, select->from,
                                    select->where->len ? " WHERE " : "", select->where->str);
    return select;
}

static char *spell(const LgDbSelect *select) {
    const LgDbRelation *relation = select->relation;
    if (!select->from)
        return select->is_packed ? g_strdup_printf(cursor_loop, relation->query, select->list->str)
                                 : g_strdup(relation->query);
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, select->is_packed ? "SELECT CONCAT(%s) AS packed FROM %s%s%s" : "SELECT %s FROM %s%s%s",
                    select->list->str, select->from, select->where->len ? " WHERE " : "", select->where->str);
    if (select->is_packed)
        return g_strdup_printf(cursor_loop, sql->str, "lakegate_row.packed");
    if (select->after)
        g_string_append_printf(sql, " %s (%s)", select->where->len ? "AND" : "WHERE", select->after);
    for (guint i = 0; i < relation->key->len; i++)
        lg_dialect_quote(relation->odbc->dialect, g_string_append(sql, i ? ", " : " ORDER BY "),
                         column_at(relation, g_array_index(relation->key, guint, i))->name);
    if (relation->key->len)
        g_string_append_printf(sql, " LIMIT %zu", select->page_rows);
    return g_strdup(sql->str);
}

/* The key's cells begin the last row of `rows`, at `cell`. */
static void note_last_key(LgDbSelect *select, const LgDbRows *rows, const char *cell) {
    const LgDbRelation *relation = select->relation;
    const uint32_t *lengths = (uint32_t *)rows->lengths.data + (rows->n_rows - 1) * select->cells->len;
    g_autoptr(GString) equal = g_string_new(NULL);
    GString *after = g_string_new(NULL);
    for (guint i = 0; i < relation->key->len; cell += lengths[i++]) {
        g_autofree char *number = g_strcanon(g_strndup(cell, lengths[i]), "-0123456789", ' ');
        lg_dialect_quote(relation->odbc->dialect, equal,
                         column_at(relation, g_array_index(relation->key, guint, i))->name);
        g_string_append_printf(after, "%s%s > %s", i ? " OR " : "", equal->str, number);
        g_string_append_printf(equal, " = %s AND ", number);
    }
    g_free(select->after);
    select->after = g_string_free(after, FALSE);
}

/* Rows come one at a time here. */
static void turn_page_if_full(LgDbSelect *select, const LgDbRows *rows, size_t row_start) {
    select->page_bytes += rows->bytes.length - row_start;
    if (++select->n_in_page < select->page_rows)
        return;
    note_last_key(select, rows, rows->bytes.data + row_start);
    size_t fitting = PAGE_BYTES * select->page_rows / select->page_bytes;
    select->page_rows = CLAMP(fitting, 1, MIN(select->page_rows * PAGE_GROWTH, MOST_PAGE_ROWS));
    select->n_in_page = select->page_bytes = 0;
    g_clear_pointer(&select->fetch, lg_db_fetch_free);
}

/* A cell is "-" for NULL, or its length, a colon and its bytes. */
static bool unpack(const LgDbRows *pack, size_t n_cells, LgDbRows *rows) {
    const char *at = pack->bytes.data, *end = at ? at + pack->bytes.length : NULL;
    size_t count = 0;
    for (; at != end; count++) {
        size_t length = 0;
        for (; at < end - 1 && g_ascii_isdigit(*at); at++)
            length = length * 10 + (*at - '0');
        char mark = *at++;
        if ((mark != '-' && mark != ':') || length > (size_t)(end - at))
            return false;
        lg_db_rows_add(rows, at, mark == '-' ? LG_DB_NULL : length);
        at += length;
    }
    rows->n_rows += count / n_cells;
    return count % n_cells == 0 && *(uint32_t *)pack->lengths.data != LG_DB_NULL;
}

static gboolean read_pack(LgDbSelect *select, LgDbRows *rows, GError **error) {
    g_auto(LgDbRows) pack = {{rows->bytes.pool}, {rows->bytes.pool}};
    if (!lg_db_fetch_more(select->fetch, &pack, error))
        return FALSE;
    lg_db_fetch_leave_result(select->fetch);
    select->is_over = !pack.n_rows;
    return select->is_over || unpack(&pack, select->cells->len, rows) ||
           lg_fail(error, LG_ERROR_DATA, "%s: a row is longer than the server's max_allowed_packet; raise that",
                   select->relation->odbc->connection->name);
}

static gboolean read_some(LgDbSelect *select, LgDbRows *rows, GError **error) {
    const LgDbRelation *relation = select->relation;
    if (!select->fetch) {
        g_autofree char *sql = spell(select);
        if (!(select->fetch = lg_db_fetch_open(relation->odbc, sql, (const char **)relation->values->pdata, error)))
            return FALSE;
    }
    if (select->is_packed)
        return read_pack(select, rows, error);
    size_t n_before = rows->n_rows, start = rows->bytes.length;
    if (!lg_db_fetch_more(select->fetch, rows, error))
        return FALSE;
    select->is_over = rows->n_rows == n_before;
    if (relation->key->len && !select->is_over)
        turn_page_if_full(select, rows, start);
    return TRUE;
}

gboolean lg_db_select_read(LgDbSelect *select, size_t n_bytes, LgDbRows *rows, GError **error) {
    while (!select->is_over && rows->bytes.length + rows->lengths.length < n_bytes)
        if (!read_some(select, rows, error))
            return FALSE;
    return TRUE;
}

void lg_db_select_free(LgDbSelect *select) {
    if (select->is_packed && select->fetch && !select->is_over) /* The driver would read on to the end. */
        lg_odbc_interrupt(select->relation->odbc);
    g_clear_pointer(&select->fetch, lg_db_fetch_free);
    g_array_unref(select->cells);
    g_string_free(select->list, TRUE);
    g_string_free(select->where, TRUE);
    g_free(select->from);
    g_free(select->shown);
    g_free(select->after);
    g_free(select);
}
