#include "mapping/expr/source.h"

#include <string.h>

#include "mapping/expr/lexer.h"
#include "mapping/expr/parser.h"

#define BLOCK_HINT "to keep YAML from altering an expression, write >- and put it on the next line, indented"

static bool is_quoted(const LgYaml *node) {
    return node->style == LG_YAML_SINGLE_QUOTED || node->style == LG_YAML_DOUBLE_QUOTED;
}

/* Follows a scalar's text through the lines that spell it. Blanks aside, it is those lines with some bytes left out. */
typedef struct {
    const char *at; /* NULL: the scalar is on one line, or an escape has thrown us off. */
    unsigned line, column;
} Cursor;

static void step(Cursor *cursor) {
    char byte = *cursor->at++;
    cursor->line += byte == '\n';
    cursor->column = byte == '\n' ? 1 : cursor->column + ((*cursor->at & 0xc0) != 0x80);
}

static Cursor cursor_at_start(const LgYaml *node) {
    Cursor cursor = {node->lines, node->line, 1};
    while (cursor.at && *cursor.at && cursor.line == node->line &&
           (node->style == LG_YAML_BLOCK || cursor.column < node->column + is_quoted(node)))
        step(&cursor);
    return cursor;
}

/* Moves to the next place that has `byte`, and gives where that is. */
static Cursor pass(Cursor *cursor, char byte) {
    if (cursor->at && !strchr(cursor->at, byte))
        cursor->at = NULL;
    while (cursor->at && *cursor->at != byte)
        step(cursor);
    Cursor found = *cursor;
    if (cursor->at)
        step(cursor);
    return found;
}

/* The text with the line breaks that YAML folded into spaces, so that a comment does not swallow the next line. */
static char *unfold(const LgYaml *node) {
    char *lines = g_strdup(node->text);
    Cursor cursor = cursor_at_start(node);
    for (char *at = lines; cursor.at && *at; at++) {
        unsigned line = cursor.line;
        if (!g_ascii_isspace(*at) && pass(&cursor, *at).line > line && at > lines && at[-1] == ' ')
            at[-1] = '\n';
    }
    return lines;
}

static Cursor locate(const LgYaml *node, const char *where) {
    if (!node->lines)
        return (Cursor){NULL, node->line, node->column + is_quoted(node) + g_utf8_pointer_to_offset(node->text, where)};
    Cursor cursor = cursor_at_start(node), found = cursor;
    for (const char *at = node->text; at <= where && *at; at++)
        if (!g_ascii_isspace(*at))
            found = pass(&cursor, *at);
    return found;
}

static void add_line(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void add_line(GError **error, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments), *message = (*error)->message;
    va_end(arguments);
    (*error)->message = g_strconcat(message, "\n  ", line, NULL);
}

static char *doubling(const char *text, const char *quotes) {
    GString *doubled = g_string_new(NULL);
    for (; *text; text++) {
        if (strchr(quotes, *text))
            g_string_append_c(doubled, *text);
        g_string_append_c(doubled, *text);
    }
    return g_string_free(doubled, FALSE);
}

static void add_spellings(const LgYaml *node, GError **error) {
    LgExcerpt text = lg_excerpt(node->text, strlen(node->text));
    g_autofree char *as_name = doubling(text.text, "'\""), *inner = doubling(text.text, "'\\");
    g_autoptr(GString) as_text = g_string_new(inner);
    g_string_replace(as_text, "\"", "\\\"", 0);
    add_line(error, "YAML removes the outer quotes: for the text write \"'%s'\", and for the field '\"%s\"'",
             as_text->str, as_name);
}

void lg_source_explain(const LgYaml *node, const char *where, const LgScope *scope, GError **error) {
    Cursor place = locate(node, where);
    g_prefix_error(error, "%s:%u:%u: ", node->file, place.line, place.column);
    if (is_quoted(node) && !scope->is_json && !strpbrk(node->text, "'\"(=<>"))
        add_spellings(node, error);
}

static bool has_only_numbers(const LgExpr *expr) {
    for (size_t i = 0; i < expr->n_args; i++)
        if (!has_only_numbers(expr->args[i]))
            return false;
    return expr->kind == LG_EXPR_CALL || (expr->kind == LG_EXPR_LITERAL && expr->type.id != LG_TEXT);
}

/* Whether quotes around it could have been meant for the expression: 'Oslo', "Unit Price", '007', '555-0100'. */
static bool is_ambiguous(const char *text, const LgExpr *root, const LgSchema *schema) {
    if (!*text || lg_schema_resolve(schema, text, NULL) >= 0)
        return true;
    if (!root || strpbrk(text, "\" ("))
        return false;
    return root->kind == LG_EXPR_FIELD || has_only_numbers(root);
}

/* The name of a field that the expression and the comment after it spell together, or NULL. */
static const char *field_cut_short(const LgYaml *node, const LgSchema *schema) {
    const char *comment = node->comment + strspn(node->comment, " \t");
    size_t length = strlen(node->text);
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = schema->fields[i].original, *cut = strstr(name, " #");
        size_t before = cut ? (size_t)(cut - name) : 0;
        if (before && before <= length && g_ascii_strncasecmp(node->text + length - before, name, before) == 0 &&
            g_ascii_strncasecmp(comment, cut + 1, strlen(cut + 1)) == 0)
            return name;
    }
    return NULL;
}

static void explain_syntax(const LgYaml *node, const char *where, const LgScope *scope, GError **error) {
    lg_source_explain(node, where, scope, error);
    if (node->comment)
        add_line(error, "YAML cut the expression short, taking \"%s\" for a comment",
                 lg_excerpt(node->comment, strlen(node->comment)).text);
    else if (node->style == LG_YAML_PLAIN && !*where && strchr(node->text, '('))
        add_line(error, "between { and }, YAML ends a value at a comma; put each field on a line of its own");
    if (node->style != LG_YAML_BLOCK && !scope->is_json)
        add_line(error, BLOCK_HINT);
}

LgExpr *lg_source_parse(const LgYaml *node, const LgSchema *schema, const LgScope *scope, GError **error) {
    if (!lg_yaml_expect(node, LG_YAML_SCALAR, "an expression", error)) {
        add_line(error, BLOCK_HINT);
        return NULL;
    }
    const char *where, *name;
    g_autofree char *lines = unfold(node);
    g_autoptr(GError) problem = NULL;
    g_autoptr(LgExpr) root = lg_expr_parse(node->text, lines, &where, &problem);

    if (is_quoted(node) && !scope->is_json && strlen(node->text) <= LG_EXPR_MAX_BYTES &&
        is_ambiguous(node->text, root, schema)) {
        (void)lg_yaml_fail(node, error,
                           "this quoted expression could be text or a field; a number or a plain name needs no quotes");
        add_spellings(node, error);
        return NULL;
    }
    if (root && node->comment && (name = field_cut_short(node, schema))) {
        where = node->text;
        g_set_error(&problem, LG_ERROR, LG_ERROR_USAGE,
                    "this may have meant the field \"%s\", which needs its double quotes", name);
    }
    if (!problem)
        return g_steal_pointer(&root);
    g_propagate_error(error, g_steal_pointer(&problem));
    explain_syntax(node, where, scope, error);
    return NULL;
}
