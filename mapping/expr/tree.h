/* An expression as a tree. The parser gives its shape; the checker adds types, conversions and kernels, after which it
 * is only read. A call whose value is known keeps its arguments, so the tree always says what was written. */
#pragma once
#include "mapping/column/column.h"

typedef struct LgCall LgCall;
typedef struct LgFunction LgFunction;

typedef enum { LG_EXPR_LITERAL, LG_EXPR_PARAMETER, LG_EXPR_FIELD, LG_EXPR_CALL } LgExprKind;

/* How the evaluator runs a kernel: a set of bits. */
typedef enum {
    LG_STRICT = 0,      /* Its arguments are evaluated for it, and it is spared the rows where one is NULL. */
    LG_LAZY = 1,        /* It evaluates the arguments that it needs, and sees to NULL itself. */
    LG_TEST = 2,        /* It gives sets of rows, not a column. */
    LG_SEES_NULLS = 64, /* As strict, but it is given the rows with NULL arguments too. */
    LG_VOLATILE = 128,  /* The same arguments may give another result, so it is never worked out beforehand. */
    LG_COSTLY = 256,    /* Strict, and worth running once for rows that share a dictionary's entry. */
} LgKernelStyle;

typedef void LgKernel(LgCall *call);

typedef struct LgExpr LgExpr;
struct LgExpr {
    LgExprKind kind;
    const char *start, *end; /* Its text, borrowed. */
    unsigned height;
    LgType type;

    bool is_blank; /* A field of nothing but blank text, which is NULL where text will not do. */
    bool is_constant, is_null;
    LgScalar value;
    char *bytes; /* What `value.view` shows. */

    char *name;   /* Fields and parameters. */
    size_t field; /* Its position in the schema. */

    const LgFunction *function;
    size_t n_args;
    LgExpr **args;
    LgKernel *kernel;
    LgKernelStyle style;
    int64_t setting; /* For the kernel, as is `state`. */
    void *state;
    GDestroyNotify free_state; /* NULL if `state` is borrowed. */
};

LgExpr *lg_expr_new(LgExprKind kind, const char *start, const char *end);
LgExpr *lg_expr_new_call(const LgFunction *function, const char *start, const char *end);
void lg_expr_free(LgExpr *expr);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgExpr, lg_expr_free)

/* Takes `arg`, and stretches the call's text over it. */
void lg_expr_add_arg(LgExpr *call, LgExpr *arg);

/* Each makes `expr` a constant. */
void lg_expr_set_null(LgExpr *expr, LgType type);
void lg_expr_set_value(LgExpr *expr, LgType type, const void *value); /* Copies an entry of a column, with its text. */
void lg_expr_set_text(LgExpr *expr, const char *text, size_t length);

/* An int64 for digits alone, a decimal with a point, a double with an exponent. False if it is none or too large. */
bool lg_expr_set_number(LgExpr *expr, const char *text, size_t length);

/* A constant as an LG_CONSTANT column, which borrows from it. */
LgColumn lg_expr_column(const LgExpr *expr);

bool lg_expr_has_parameter(const LgExpr *expr);

/* A parameter whose place has not yet given it a type other than text. */
static inline bool lg_expr_is_untyped(const LgExpr *expr) {
    return expr->kind == LG_EXPR_PARAMETER && expr->type.id == LG_TEXT;
}

/* Some UTF-8 on one line and cut short for a message, held by value: lg_excerpt(text, length).text */
typedef struct {
    char text[104];
} LgExcerpt;

LgExcerpt lg_excerpt(const char *text, size_t length);

static inline LgExcerpt lg_expr_excerpt(const LgExpr *expr) {
    return lg_excerpt(expr->start, expr->end - expr->start);
}
