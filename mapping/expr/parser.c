#include "mapping/expr/parser.h"

#include <string.h>

#include "mapping/expr/functions.h"
#include "mapping/expr/lexer.h"

typedef struct {
    LgLexer lexer;
    unsigned depth, n_calls;
    GError **error;
} Parser;

static LgExpr *parse_binary(Parser *parser, unsigned least_precedence);

static gboolean advance(Parser *parser) {
    return lg_lexer_next(&parser->lexer, parser->error);
}

static bool is_at(const Parser *parser, const char *text) {
    return lg_token_is(parser->lexer.token, text);
}

static const char *hint_for(LgToken token) {
    static const char *const hints[][2] = {
        {"==", "; equality is a single ="}, {"IS", "; write ISNULL(x) or NOT ISNULL(x)"},
        {"IN", "; write IN(x, a, b)"},      {"NOT", "; write NOT (condition), or NOT IN(x, a, b)"},
        {"LIKE", "; use INSTR or SUBSTR"},  {"BETWEEN", "; write x >= a AND x <= b"},
        {"WHEN", "; use IIF or DECODE"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        if (lg_token_is(token, hints[i][0]))
            return hints[i][1];
    return token.kind == LG_TOKEN_NAME ? "; a name with spaces goes in double quotes" : "";
}

static gboolean fail_expecting(Parser *parser, const char *wanted) {
    LgToken token = parser->lexer.token;
    if (token.kind == LG_TOKEN_END)
        return lg_fail(parser->error, LG_ERROR_USAGE, "expected %s, but the expression ends", wanted);
    return lg_fail(parser->error, LG_ERROR_USAGE, "expected %s, not %s%s", wanted,
                   lg_excerpt(token.start, token.end - token.start).text, hint_for(token));
}

static gboolean check_depth(Parser *parser, unsigned depth) {
    return depth <= LG_EXPR_MAX_DEPTH ||
           lg_fail(parser->error, LG_ERROR_USAGE,
                   "the expression is more than %d levels deep; split it over several fields", LG_EXPR_MAX_DEPTH);
}

static LgExpr *new_call(Parser *parser, const LgFunction *function, LgToken token) {
    if (++parser->n_calls <= LG_EXPR_MAX_CALLS)
        return lg_expr_new_call(function, token.start, token.end);
    g_set_error(parser->error, LG_ERROR, LG_ERROR_USAGE,
                "the expression has more than %d calls and operators; split it over several fields", LG_EXPR_MAX_CALLS);
    return NULL;
}

static gboolean parse_arg(Parser *parser, LgExpr *call, unsigned least_precedence) {
    LgExpr *arg = parse_binary(parser, least_precedence);
    if (arg)
        lg_expr_add_arg(call, arg);
    return arg && check_depth(parser, call->height);
}

static gboolean parse_closing(Parser *parser, LgExpr *expr, const char *wanted) {
    expr->end = parser->lexer.token.end;
    return is_at(parser, ")") ? advance(parser) : fail_expecting(parser, wanted);
}

/* COUNT(*) counts a value that is never NULL. */
static gboolean parse_call_arg(Parser *parser, LgExpr *call) {
    if (call->n_args || !is_at(parser, "*") || strcmp(call->function->name, "COUNT") != 0)
        return parse_arg(parser, call, 0);
    LgExpr *star = lg_expr_new(LG_EXPR_LITERAL, parser->lexer.token.start, parser->lexer.token.end);
    lg_expr_set_value(star, (LgType){LG_INT64}, &(int64_t){1});
    lg_expr_add_arg(call, star);
    return advance(parser);
}

/* The parser is at the bracket that follows `name`. */
static LgExpr *parse_call(Parser *parser, LgToken name) {
    g_autofree char *text = lg_token_content(name);
    const LgFunction *function = lg_function_find(text, parser->error);
    if (!function) {
        parser->lexer.token = name;
        return NULL;
    }
    g_autoptr(LgExpr) call = new_call(parser, function, name);
    if (!call || !advance(parser))
        return NULL;
    for (bool more = !is_at(parser, ")"); more;)
        if (!parse_call_arg(parser, call) || ((more = is_at(parser, ",")) && !advance(parser)))
            return NULL;
    return parse_closing(parser, call, "a comma or )") ? g_steal_pointer(&call) : NULL;
}

static LgExpr *parse_brackets(Parser *parser) {
    const char *start = parser->lexer.token.start;
    g_autoptr(LgExpr) inner = advance(parser) ? parse_binary(parser, 0) : NULL;
    if (!inner || !parse_closing(parser, inner, "an operator or )"))
        return NULL;
    inner->start = start;
    return g_steal_pointer(&inner);
}

static gboolean read_leaf(Parser *parser, LgExpr *leaf) {
    LgToken token = parser->lexer.token;
    size_t length = token.end - token.start;
    if (token.kind == LG_TOKEN_END || token.kind == LG_TOKEN_SIGN || is_at(parser, "AND") || is_at(parser, "OR"))
        return fail_expecting(parser, "a value");
    if (token.kind == LG_TOKEN_NUMBER)
        return lg_expr_set_number(leaf, token.start, length) ||
               lg_fail(parser->error, LG_ERROR_USAGE, "%s is out of range; a number has at most %d digits",
                       lg_excerpt(token.start, length).text, LG_MAX_PRECISION);

    if (is_at(parser, "NULL")) {
        lg_expr_set_null(leaf, (LgType){LG_NULL});
    } else if (is_at(parser, "TRUE") || is_at(parser, "FALSE")) {
        lg_expr_set_value(leaf, (LgType){LG_BOOLEAN}, &(int64_t){is_at(parser, "TRUE")});
    } else if (token.kind == LG_TOKEN_TEXT) {
        g_autofree char *text = lg_token_content(token);
        lg_expr_set_text(leaf, text, strlen(text));
    } else {
        leaf->kind = token.kind == LG_TOKEN_PARAMETER ? LG_EXPR_PARAMETER : LG_EXPR_FIELD;
        leaf->name = lg_token_content(token);
    }
    return TRUE;
}

static LgExpr *parse_operand(Parser *parser) {
    LgToken token = parser->lexer.token;
    if (is_at(parser, "("))
        return parse_brackets(parser);

    const LgFunction *prefix = lg_operator_find(token, true);
    if (prefix) {
        g_autoptr(LgExpr) call = new_call(parser, prefix, token);
        return call && advance(parser) && parse_arg(parser, call, LG_PRECEDENCE_PREFIX) ? g_steal_pointer(&call) : NULL;
    }

    g_autoptr(LgExpr) leaf = lg_expr_new(LG_EXPR_LITERAL, token.start, token.end);
    if (!read_leaf(parser, leaf) || !advance(parser))
        return NULL;
    return token.kind == LG_TOKEN_NAME && is_at(parser, "(") ? parse_call(parser, token) : g_steal_pointer(&leaf);
}

/* The parser is past the point. */
static gboolean parse_member_name(Parser *parser, LgExpr *call) {
    LgToken token = parser->lexer.token;
    if (token.kind != LG_TOKEN_NAME && token.kind != LG_TOKEN_QUOTED_NAME)
        return fail_expecting(parser, "the name of a member");
    g_autofree char *text = lg_token_content(token);
    LgExpr *name = lg_expr_new(LG_EXPR_LITERAL, token.start, token.end);
    lg_expr_set_text(name, text, strlen(text));
    lg_expr_add_arg(call, name);
    return check_depth(parser, call->height) && advance(parser);
}

static gboolean parse_subscript(Parser *parser, LgExpr *call) {
    if (!parse_arg(parser, call, 0))
        return FALSE;
    call->end = parser->lexer.token.end;
    return is_at(parser, "]") ? advance(parser) : fail_expecting(parser, "an operator or ]");
}

/* An operand, and the members that are picked from it. */
static LgExpr *parse_path(Parser *parser) {
    g_autoptr(LgExpr) whole = parse_operand(parser);
    while (whole && (is_at(parser, ".") || is_at(parser, "["))) {
        bool is_named = is_at(parser, ".");
        LgExpr *call = new_call(parser, &lg_member, parser->lexer.token);
        if (!call)
            return NULL;
        lg_expr_add_arg(call, whole);
        whole = call;
        if (!advance(parser) || !(is_named ? parse_member_name(parser, call) : parse_subscript(parser, call)))
            return NULL;
    }
    return g_steal_pointer(&whole);
}

static LgExpr *parse_binary(Parser *parser, unsigned least_precedence) {
    g_autoptr(LgExpr) left = check_depth(parser, ++parser->depth) ? parse_path(parser) : NULL;
    const LgFunction *infix;
    while (left && (infix = lg_operator_find(parser->lexer.token, false)) && infix->precedence >= least_precedence) {
        /* A chain of ||, AND or OR is one call, however long. */
        if (left->function != infix || !strchr(infix->arguments, '*')) {
            LgExpr *call = new_call(parser, infix, parser->lexer.token);
            if (!call)
                return NULL;
            lg_expr_add_arg(call, left);
            left = call;
        }
        if (!advance(parser) || !parse_arg(parser, left, infix->precedence + 1))
            return NULL;
    }
    parser->depth--;
    return g_steal_pointer(&left);
}

LgExpr *lg_expr_parse(const char *text, const char *lines, const char **where, GError **error) {
    *where = text;
    if (strlen(text) > LG_EXPR_MAX_BYTES) {
        g_set_error(error, LG_ERROR, LG_ERROR_USAGE,
                    "the expression is longer than %d KiB; split it over several fields", LG_EXPR_MAX_BYTES >> 10);
        return NULL;
    }
    Parser parser = {{text, lines}, .error = error};
    g_autoptr(LgExpr) root = advance(&parser) ? parse_binary(&parser, 0) : NULL;
    if (root && (parser.lexer.token.kind == LG_TOKEN_END || fail_expecting(&parser, "an operator")))
        return g_steal_pointer(&root);
    *where = parser.lexer.token.start;
    return NULL;
}
