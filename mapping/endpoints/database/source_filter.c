#include "mapping/endpoints/database/source_filter.h"

#include "mapping/formats/condition.h"
#include "mapping/text/print.h"

enum { MOST_CONSTANTS = 1000 }; /* Oracle's limit for IN. */

void lg_db_fill_in(GString *sql, const char *pattern, const char *text) {
    g_auto(GStrv) parts = g_strsplit(pattern, "@", -1);
    g_autofree char *filled = g_strjoinv(text, parts);
    g_string_append(sql, filled);
}

/* Text is left out for its collations and padding, and floats for NaN and their rounding. */
static const char *literal_pattern(const LgReading *reading, const LgDbColumn *column) {
    if (column->is_open)
        return NULL;
    switch (column->type.id) {
    case LG_DECIMAL:
        return reading->is_loose ? NULL : "@";
    case LG_DATE:
        return reading->date;
    case LG_TIMESTAMP:
        return column->type.local ? reading->wall_clock : reading->instant;
    default:
        return lg_type_is_integer(column->type) ? "@" : NULL;
    }
}

/* Only digits and their punctuation, printed from a number, reach the statement. */
static bool append_constant(GString *sql, const char *pattern, LgType type, const LgScalar *constant) {
    char text[LG_PRINT_MAX + 1];
    type.local = type.id == LG_TIMESTAMP;
    text[lg_print_value(type, constant, text)] = '\0';
    lg_db_fill_in(sql, pattern, g_strdelimit(text, "T", ' '));
    return !lg_type_is_moment(type) || (g_ascii_isdigit(*text) && !g_str_has_prefix(text, "0000"));
}

static bool spell_test(GString *sql, const LgDialect *dialect, const LgDbColumn *column, const LgFieldTest *test) {
    static const char *const operators[] = {
        [LG_TEST_IN] = " IN (",         [LG_TEST_NOT_EQUAL] = " NOT IN (",
        [LG_TEST_LESS] = " < ",         [LG_TEST_AT_MOST] = " <= ",
        [LG_TEST_GREATER] = " > ",      [LG_TEST_AT_LEAST] = " >= ",
        [LG_TEST_IS_NULL] = " IS NULL", [LG_TEST_IS_NOT_NULL] = " IS NOT NULL",
    };
    const char *pattern = literal_pattern(dialect->reading, column);
    bool is_list = test->kind == LG_TEST_IN || test->kind == LG_TEST_NOT_EQUAL;
    if (!pattern || !lg_type_equal(test->type, column->type) || test->n_constants > MOST_CONSTANTS ||
        (is_list && !test->n_constants))
        return false;
    g_string_append(sql, test->or_null ? "(" : "");
    lg_dialect_quote(dialect, sql, column->name);
    g_string_append(sql, operators[test->kind]);
    for (size_t i = 0; i < test->n_constants; i++)
        if (!append_constant(g_string_append(sql, i ? ", " : ""), pattern, test->type, &test->constants[i]))
            return false;
    g_string_append(sql, is_list ? ")" : "");
    if (test->or_null) {
        lg_dialect_quote(dialect, g_string_append(sql, " OR "), column->name);
        g_string_append(sql, " IS NULL)");
    }
    return true;
}

void lg_db_filter_append(GString *where, const LgDialect *dialect, const GArray *columns, const GArray *tests) {
    for (guint i = 0; i < tests->len; i++) {
        const LgFieldTest *test = &g_array_index(tests, LgFieldTest, i);
        g_autoptr(GString) sql = g_string_new(where->len ? " AND " : "");
        if (spell_test(sql, dialect, &g_array_index(columns, LgDbColumn, test->field), test))
            g_string_append(where, sql->str);
    }
}
