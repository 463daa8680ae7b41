/* Gives a tree its types before any row is read: finds fields and parameters, puts in conversions, chooses kernels and
 * works out constants. Errors: LG_ERROR_TYPE where other field types could have mended them, else LG_ERROR_USAGE. */
#pragma once
#include "mapping/column/schema.h"
#include "mapping/expr/exact.h"
#include "mapping/expr/functions.h"
#include "mapping/expr/scope.h"

struct LgChecker {
    const LgSchema *schema;
    const LgScope *scope;
    LgPool *pool;
    LgContext context; /* For working out constants. */
    GError *error;     /* Set by any call here, or binder, that gives FALSE. */
    const char *where; /* The text that `error` is about. */
};

void lg_checker_init(LgChecker *checker, const LgSchema *schema, const LgScope *scope);
void lg_checker_clear(LgChecker *checker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LgChecker, lg_checker_clear)

gboolean lg_check(LgChecker *checker, LgExpr *expr);

/* The rest is for binders, and takes checked trees. `slot` is where a tree hangs, so that it can be wrapped. */

#define lg_check_fail(checker, expr, code, ...)                                                                        \
    ((checker)->where = (expr)->start, lg_fail(&(checker)->error, code, __VA_ARGS__))

/* Works out a call whose arguments are constant, unless that fails: the rows that reach it must fail instead. */
void lg_check_fold(LgChecker *checker, LgExpr *call);

/* Makes a value into what one letter of LgFunction's `arguments` asks for. */
gboolean lg_check_as(LgChecker *checker, LgExpr **slot, char letter);

gboolean lg_check_convert(LgChecker *checker, LgExpr **slot, LgType type, LgRounding rounding);

/* Converts some values to the one type that holds them all: LG_CLAMPED to compare them, else LG_ROUNDED. */
gboolean lg_check_unify(LgChecker *checker, LgExpr **const *slots, size_t count, LgRounding rounding);

/* The same, for the two arguments of an operator. */
gboolean lg_check_unify_pair(LgChecker *checker, LgExpr *call, LgRounding rounding);

/* Fails unless the argument, which messages call `what`, is the same on every row and not NULL. */
gboolean lg_check_constant(LgChecker *checker, const LgExpr *arg, const char *what);

/* The most digits that an exact number can have before its point. */
unsigned lg_whole_digits(const LgExpr *expr);

/* Makes a field that `is_blank` the literal NULL. */
void lg_check_drop_blank(LgExpr *expr);
