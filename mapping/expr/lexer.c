#include "mapping/expr/lexer.h"

#include <string.h>

#include "mapping/spec/parameters.h"

#define DIGITS "0123456789"

static bool is_name_character(const char *at) {
    gunichar c = g_utf8_get_char(at);
    return g_unichar_isalnum(c) || g_unichar_ismark(c) || (c && g_utf8_strchr("_@$#·＠＄＿＃", -1, c));
}

static const char *skip_name(const char *at) {
    while (is_name_character(at))
        at = g_utf8_next_char(at);
    return at;
}

static const char *skip_blanks(const LgLexer *lexer, const char *at) {
    while (true) {
        if (g_unichar_isspace(g_utf8_get_char(at)))
            at = g_utf8_next_char(at);
        else if ((*at == '-' || *at == '/') && at[1] == *at)
            at += strcspn(lexer->lines + (at - lexer->text), "\n");
        else
            return at;
    }
}

static const char *skip_number(const char *at) {
    at += strspn(at, DIGITS);
    if (*at == '.')
        at += 1 + strspn(at + 1, DIGITS);
    if (*at != 'e' && *at != 'E')
        return at;
    const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
    return g_ascii_isdigit(*exponent) ? exponent + strspn(exponent, DIGITS) : at;
}

static bool looks_like_date(const char *at) {
    return strspn(at, DIGITS) == 4 && at[4] == '-' && strspn(at + 5, DIGITS) == 2 && at[7] == '-' &&
           strspn(at + 8, DIGITS) == 2;
}

static gboolean read_number(LgToken *token, GError **error) {
    if (looks_like_date(token->start))
        return lg_fail(error, LG_ERROR_USAGE, "%.10s would be a subtraction; for a date, write TO_DATE('%.10s')",
                       token->start, token->start);
    token->kind = LG_TOKEN_NUMBER;
    token->end = skip_number(token->start);
    if (skip_name(token->start) > token->end) /* Such as 2025_Sales. */
        *token = (LgToken){LG_TOKEN_NAME, token->start, skip_name(token->start)};
    return TRUE;
}

static gboolean read_quoted(LgToken *token, GError **error) {
    char quote = *token->start;
    token->kind = quote == '"' ? LG_TOKEN_QUOTED_NAME : LG_TOKEN_TEXT;
    token->end = token->start;
    while (*token->end == quote) { /* Twice round for each doubled quote. */
        const char *closing = strchr(token->end + 1, quote);
        if (!closing)
            return lg_fail(error, LG_ERROR_USAGE, "this %c is not closed", quote);
        token->end = closing + 1;
    }
    return TRUE;
}

static gboolean refuse_foreign(const char *at, GError **error) {
    static const char *const foreign[][2] = {
        {":LKP.", "an expression cannot call a lookup; put a lookup step above this one, and name the field it adds"},
        {"/*", "a comment starts with -- or //, and runs to the end of the line"},
        {"&", "& has no meaning here; write AND, or || to join text"},
        {";", "an expression has no ; in it or after it"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++)
        if (g_ascii_strncasecmp(at, foreign[i][0], strlen(foreign[i][0])) == 0)
            return lg_fail(error, LG_ERROR_USAGE, "%s", foreign[i][1]);
    return TRUE;
}

static gboolean read_sign(LgToken *token, GError **error) {
    static const char *const signs[] = {"||", "<=", ">=", "<>", "!=", "^=", "==", "<", ">", "=", "+",
                                        "-",  "*",  "/",  "%",  "(",  ")",  ",",  ".", "[", "]"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (strncmp(token->start, signs[i], strlen(signs[i])) == 0) {
            *token = (LgToken){LG_TOKEN_SIGN, token->start, token->start + strlen(signs[i])};
            return TRUE;
        }
    }
    return lg_fail(
        error, LG_ERROR_USAGE,
        "%.*s has no meaning here; text goes in 'single quotes', and a field's name may go in \"double\" ones",
        (int)(g_utf8_next_char(token->start) - token->start), token->start);
}

gboolean lg_lexer_next(LgLexer *lexer, GError **error) {
    LgToken *token = &lexer->token;
    const char *at = skip_blanks(lexer, token->end ? token->end : lexer->text);
    *token = (LgToken){LG_TOKEN_END, at, at};
    if (g_ascii_isdigit(*at) || (*at == '.' && g_ascii_isdigit(at[1])))
        return read_number(token, error);
    if (*at == '\'' || *at == '"')
        return read_quoted(token, error);

    g_autofree char *parameter = NULL;
    size_t length = lg_parameter_reference(at, &parameter);
    if (length)
        *token = (LgToken){LG_TOKEN_PARAMETER, at, at + length};
    else if (is_name_character(at))
        *token = (LgToken){LG_TOKEN_NAME, at, skip_name(at)};
    else if (*at)
        return refuse_foreign(at, error) && read_sign(token, error);
    return TRUE;
}

bool lg_token_is(LgToken token, const char *text) {
    size_t length = token.end - token.start;
    return length == strlen(text) && g_ascii_strncasecmp(token.start, text, length) == 0;
}

char *lg_token_content(LgToken token) {
    char *content = NULL;
    if (token.kind == LG_TOKEN_PARAMETER) {
        lg_parameter_reference(token.start, &content);
        return content;
    }
    if (token.kind == LG_TOKEN_NAME)
        return g_strndup(token.start, token.end - token.start);

    char *out = content = g_malloc0(token.end - token.start);
    for (const char *at = token.start + 1; at < token.end - 1; at += *at == *token.start ? 2 : 1)
        *out++ = *at;
    return content;
}
