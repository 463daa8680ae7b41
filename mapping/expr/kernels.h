/* What the table in functions.c names, file by file. */
#pragma once
#include "mapping/expr/check.h"
#include "mapping/expr/eval.h"

/* arithmetic.c */
typedef enum { LG_ADD, LG_SUBTRACT, LG_MULTIPLY } LgOperation;
LgBinder lg_bind_sum, lg_bind_product;

/* divide.c */
LgBinder lg_bind_quotient, lg_bind_remainder;

/* If `expr` divides exact numbers, makes it a decimal that can be rounded or truncated to `places` without error. */
void lg_divide_exactly(LgChecker *checker, LgExpr *expr, int64_t places);

/* compare.c */
typedef enum { LG_LESS = 1, LG_EQUAL = 2, LG_GREATER = 4 } LgOrder;
LgKernel lg_compare;
LgBinder lg_bind_compare;

/* Those of `rows` where a column stands in one of the `wanted` LgOrders to another of its type. Blind to NULL. */
LgRows lg_rows_in_order(const LgCall *call, LgColumn left, LgColumn right, unsigned wanted, const LgRows *rows);

/* choose.c */
LgKernel lg_iif, lg_decode, lg_in;
LgBinder lg_bind_iif, lg_bind_decode, lg_bind_in;

/* logic.c */
LgKernel lg_and, lg_or, lg_not, lg_isnull, lg_reject, lg_abort;

/* numbers.c */
LgKernel lg_negate, lg_abs, lg_sign, lg_is_number;
LgBinder lg_bind_signed, lg_bind_round, lg_bind_is_number, lg_bind_to_integer, lg_bind_to_decimal;

/* convert.c */
LgKernel lg_same;
LgBinder lg_bind_conversion; /* From the first argument's type to the call's, with `setting` as the LgRounding. */

/* Whether a call takes its one argument, a field, as the source had it typed. */
bool lg_reads_as_typed(const LgExpr *call);

/* convert_nested.c */
LgBinder lg_bind_nested_conversion;

/* convert_number.c */
LgKernel lg_exact_to_exact, lg_real_to_exact, lg_text_to_exact, lg_number_to_real, lg_text_to_real;

/* dates.c */
LgKernel lg_text_to_moment, lg_text_to_time, lg_moment_to_moment, lg_is_date;
LgBinder lg_bind_to_char, lg_bind_to_date, lg_bind_is_date, lg_bind_round_date;

/* strings.c */
typedef enum { LG_LEFT, LG_RIGHT } LgSide;
typedef enum { LG_LOWER, LG_UPPER } LgCase;
LgKernel lg_concat, lg_length, lg_substr, lg_instr, lg_trim, lg_pad, lg_change_case;

/* ISO 8601 on the clocks of `zone`, with their offset. Gives the length. */
size_t lg_print_in_zone(LgZone *zone, LgType type, int64_t value, char *out);

/* Where the digits of a second start that are finer than microseconds, in ISO 8601 text; or NULL. */
const char *lg_find_nanos(LgView text);
