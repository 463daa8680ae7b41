/* Splits an expression into tokens. Errors: LG_ERROR_USAGE. */
#pragma once
#include "common/error.h"

typedef enum {
    LG_TOKEN_END,
    LG_TOKEN_NUMBER,
    LG_TOKEN_TEXT,        /* With its single quotes. */
    LG_TOKEN_QUOTED_NAME, /* With its double quotes. */
    LG_TOKEN_NAME,
    LG_TOKEN_PARAMETER,
    LG_TOKEN_SIGN,
} LgTokenKind;

typedef struct {
    LgTokenKind kind;
    const char *start, *end;
} LgToken;

typedef struct {
    const char *text;  /* UTF-8. */
    const char *lines; /* The same, but for a line break wherever YAML folded one into a space: comments end there. */
    LgToken token;
} LgLexer;

/* Moves on to the next token; the first, if `token` is zeroed. On failure `token.start` is where the trouble is. */
gboolean lg_lexer_next(LgLexer *lexer, GError **error);

/* Whether the token is that sign or bare word, case aside. */
bool lg_token_is(LgToken token, const char *text);

/* A name or text without its quotes, or a parameter without its $ signs. */
char *lg_token_content(LgToken token);
