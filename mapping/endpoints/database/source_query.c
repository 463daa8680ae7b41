#include "mapping/endpoints/database/source_query.h"

typedef struct {
    LgOdbc *odbc;
    const LgParameters *parameters;
    GPtrArray *values;
    unsigned n_marks;
    GString *sql;
    bool streams;
} Query;

static size_t match_length(const GRegex *regex, const char *text, size_t length) {
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    if (g_regex_match_full(regex, text, (gssize)length, 0, G_REGEX_MATCH_ANCHORED, &match, NULL))
        g_match_info_fetch_pos(match, 0, NULL, &end);
    return end;
}

/* The length of a reference to a parameter that has a value, or 0. */
static size_t known_reference(const Query *query, const char *text) {
    g_autofree char *name = NULL;
    size_t length = *text == '$' ? lg_parameter_reference(text, &name) : 0;
    return length && lg_parameters_get(query->parameters, name, NULL) ? length : 0;
}

static gboolean copy_quoted(Query *query, const char *text, size_t length, GError **error) {
    for (size_t i = 1; i < length; i++) {
        g_autofree char *name = NULL;
        size_t reference = text[i] == '$' ? lg_parameter_reference(text + i, &name) : 0;
        bool is_all = *text == '\'' && i == 1 && reference == length - 2;
        if (reference && i + reference < length && (is_all || known_reference(query, text + i)))
            return lg_fail(error, LG_ERROR_USAGE,
                           "%.*s is inside quotes, where it cannot be bound; write it without them, and join it to any "
                           "other text in SQL",
                           (int)reference, text + i);
    }
    g_string_append_len(query->sql, text, (gssize)length);
    return TRUE;
}

/* SQLite's driver would hold the whole result of a statement with ? marks. */
static gboolean add_by_table(Query *query, const char *value, GError **error) {
    const char *doing = "cannot bind a parameter";
    g_string_append_printf(query->sql, "(SELECT value FROM temp.lakegate_parameters WHERE rowid = %u)",
                           ++query->n_marks);
    g_autoptr(LgStatement) statement = lg_statement_new(query->odbc, error);
    return statement &&
           lg_statement_execute(statement, "CREATE TEMP TABLE IF NOT EXISTS lakegate_parameters (value)", NULL, doing,
                                error) &&
           lg_statement_execute(statement, "INSERT INTO temp.lakegate_parameters VALUES (?)",
                                (const char *[]){value, NULL}, doing, error);
}

static gboolean add_mark(Query *query, const char *name, GError **error) {
    const char *value = lg_parameters_get(query->parameters, name, error);
    if (!value)
        return FALSE;
    if (query->streams && query->odbc->dialect->reading->is_loose)
        return add_by_table(query, value, error);
    g_ptr_array_add(query->values, (char *)value);
    g_string_append_c(query->sql, '?');
    return TRUE;
}

/* $tag$ opens a quote unless a parameter has that name. So does $$, unless such a name follows and no $ follows it. */
static size_t dollar_quote_length(const Query *query, const char *text) {
    size_t reference = known_reference(query, text);
    if (*text != '$' || !query->odbc->dialect->reading->has_dollar_quotes || (reference && text[reference] != '$'))
        return 0;
    size_t n_tag = 1;
    while (g_ascii_isalnum(text[n_tag]) || text[n_tag] == '_')
        n_tag++;
    g_autofree char *tag = g_strndup(text, n_tag + 1);
    const char *end = text[n_tag] == '$' ? strstr(text + n_tag + 1, tag) : NULL;
    return end ? end - text + n_tag + 1 : 0;
}

char *lg_db_query_bind(LgOdbc *odbc, const char *text, const LgParameters *parameters, bool streams, GPtrArray *values,
                       GError **error) {
    const LgReading *reading = odbc->dialect->reading;
    g_autoptr(GRegex) quoted = g_regex_new(reading->quoted ?: "'[^']*+'|\"[^\"]*+\"", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) comment = g_regex_new(reading->comment ?: "--.*|/\\*[\\s\\S]*?\\*/", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) word = g_regex_new("\\w[\\w$]*|[\\s\\S]", G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) sql = g_string_new(NULL);
    Query query = {odbc, parameters, values, .sql = sql, .streams = streams};
    gboolean is_sound = TRUE, has_ended = FALSE;
    for (size_t length = 0, left = strlen(text); is_sound && left; text += length, left -= length) {
        g_autofree char *name = NULL;
        if ((length = match_length(comment, text, left))) {
            bool is_hint = g_str_has_prefix(text, "/*+") || g_str_has_prefix(text, "/*!");
            g_string_append_len(sql, is_hint ? text : " ", is_hint ? (gssize)length : 1);
        } else if (*text == ';' || (has_ended && g_ascii_isspace(*text))) {
            has_ended = TRUE;
            length = 1;
        } else if (has_ended) {
            is_sound = lg_fail(error, LG_ERROR_USAGE, "the query goes on after a semicolon; give one statement");
        } else if (*text == '?') {
            is_sound =
                lg_fail(error, LG_ERROR_USAGE,
                        "ODBC takes the ? in the query for a value; write a parameter as $name$, and an operator "
                        "as its function");
        } else if ((length = match_length(quoted, text, left)) || (length = dollar_quote_length(&query, text))) {
            is_sound = copy_quoted(&query, text, length, error);
        } else if (*text == '$' && (length = lg_parameter_reference(text, &name))) {
            is_sound = add_mark(&query, name, error);
        } else {
            length = match_length(word, text, left);
            g_string_append_len(sql, text, (gssize)length);
        }
    }
    return is_sound ? g_strdup(g_strstrip(sql->str)) : NULL;
}

LgDbTable *lg_db_query_as_view(LgOdbc *odbc, const char *query, GError **error) {
    g_autofree char *sql = g_strconcat("CREATE TEMP VIEW lakegate_query AS ", query, NULL);
    g_autoptr(LgStatement) statement = lg_statement_new(odbc, error);
    if (!statement || !lg_statement_execute(statement, sql, NULL, "the query is refused", error))
        return NULL;
    LgDbTable *view = g_new(LgDbTable, 1);
    *view = (LgDbTable){NULL, g_strdup("lakegate_query"), g_strdup("temp.lakegate_query"), true};
    return view;
}
