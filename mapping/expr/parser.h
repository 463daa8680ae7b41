/* Text to a tree that has no types yet. */
#pragma once
#include "mapping/expr/tree.h"

#define LG_EXPR_MAX_BYTES (256 << 10)
#define LG_EXPR_MAX_DEPTH 500   /* Bounds the stack. */
#define LG_EXPR_MAX_CALLS 10000 /* Bounds a worker's arena. Operators count. */

/* The tree borrows `text`; `lines` is as in LgLexer. Fails with LG_ERROR_USAGE, and points `*where` into `text`. */
LgExpr *lg_expr_parse(const char *text, const char *lines, const char **where, GError **error);
