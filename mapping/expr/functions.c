#include "mapping/expr/functions.h"

#include "common/suggest.h"
#include "mapping/expr/kernels.h"

const LgFunction lg_conversion = {"CAST", "a"};

/* clang-format off */
static const LgFunction operators[] = {
    {"OR",  "cc*", NULL, LG_BOOLEAN, lg_or,  .style = LG_LAZY | LG_TEST, .precedence = 1},
    {"AND", "cc*", NULL, LG_BOOLEAN, lg_and, .style = LG_LAZY | LG_TEST, .precedence = 2},
    {"=",   "aa",  NULL, LG_BOOLEAN, lg_compare, lg_bind_compare, LG_TEST, LG_EQUAL,              .precedence = 3},
    {"<>",  "aa",  NULL, LG_BOOLEAN, lg_compare, lg_bind_compare, LG_TEST, LG_LESS | LG_GREATER,  .precedence = 3},
    {"!=",  "aa",  NULL, LG_BOOLEAN, lg_compare, lg_bind_compare, LG_TEST, LG_LESS | LG_GREATER,  .precedence = 3},
    {"^=",  "aa",  NULL, LG_BOOLEAN, lg_compare, lg_bind_compare, LG_TEST, LG_LESS | LG_GREATER,  .precedence = 3},
    {"<",   "aa",  NULL, LG_BOOLEAN, lg_compare, lg_bind_compare, LG_TEST, LG_LESS,               .precedence = 4},
    {"<=",  "aa",  NULL, LG_BOOLEAN, lg_compare, lg_bind_compare, LG_TEST, LG_LESS | LG_EQUAL,    .precedence = 4},
    {">",   "aa",  NULL, LG_BOOLEAN, lg_compare, lg_bind_compare, LG_TEST, LG_GREATER,            .precedence = 4},
    {">=",  "aa",  NULL, LG_BOOLEAN, lg_compare, lg_bind_compare, LG_TEST, LG_GREATER | LG_EQUAL, .precedence = 4},
    {"||",  "tt*", NULL, LG_TEXT, lg_concat, .style = LG_LAZY,     .precedence = 5},
    {"+",   "nn",  .bind = lg_bind_sum, .setting = LG_ADD,         .precedence = 6},
    {"-",   "nn",  .bind = lg_bind_sum, .setting = LG_SUBTRACT,    .precedence = 6},
    {"*",   "nn",  .bind = lg_bind_product, .setting = LG_MULTIPLY, .precedence = 7},
    {"/",   "nn",  .bind = lg_bind_quotient,                       .precedence = 7},
    {"%",   "nn",  .bind = lg_bind_remainder,                      .precedence = 7},
    {"+",   "n",   .kernel = lg_same,   .bind = lg_bind_signed,    .precedence = LG_PRECEDENCE_PREFIX},
    {"-",   "n",   .kernel = lg_negate, .bind = lg_bind_signed,    .precedence = LG_PRECEDENCE_PREFIX},
    {"NOT", "c",   NULL, LG_BOOLEAN, lg_not, .style = LG_LAZY | LG_TEST, .precedence = LG_PRECEDENCE_PREFIX},
};

static const LgFunction functions[] = {
    {"ABORT",      "t",     "ABORT(message) fails the run", LG_NULL, lg_abort, .style = LG_LAZY},
    {"ABS",        "n",     "ABS(number) drops its sign", .kernel = lg_abs, .bind = lg_bind_signed},
    {"CONCAT",     "tt*",   "CONCAT(a, b, ...) joins texts, skipping NULL", LG_TEXT, lg_concat, .style = LG_LAZY},
    {"DECODE",     "aaa*",  "DECODE(value, search, result, ... [, default]) gives the result of the first match",
                            .kernel = lg_decode, .bind = lg_bind_decode, .style = LG_LAZY},
    {"ERROR",      "t",     "ERROR(message) rejects the row", LG_NULL, lg_reject, .style = LG_LAZY},
    {"IIF",        "ca|a",  "IIF(condition, a [, b]) gives a if the condition is true, else b",
                            .kernel = lg_iif, .bind = lg_bind_iif, .style = LG_LAZY},
    {"IN",         "aa*",   "IN(value, a, b, ... [, match_case]) tells whether the value is among the others",
                            LG_BOOLEAN, lg_in, lg_bind_in, LG_LAZY | LG_TEST},
    {"INSTR",      "tt|ii", "INSTR(text, search [, start [, occurrence]]) gives the position of a match, or 0",
                            LG_INT64, lg_instr},
    {"IS_DATE",    "a|t",   "IS_DATE(text [, format]) tells whether TO_DATE can read it",
                            LG_BOOLEAN, lg_is_date, lg_bind_is_date, LG_TEST},
    {"IS_NUMBER",  "a",     "IS_NUMBER(text) tells whether all of it is a number",
                            LG_BOOLEAN, lg_is_number, lg_bind_is_number, LG_TEST},
    {"ISNULL",     "a",     "ISNULL(value) tells whether it is NULL", LG_BOOLEAN, lg_isnull, .style = LG_LAZY | LG_TEST},
    {"LENGTH",     "t",     "LENGTH(text) counts characters", LG_INT64, lg_length},
    {"LOWER",      "t",     "LOWER(text) gives it in small letters", LG_TEXT, lg_change_case, .setting = LG_LOWER},
    {"LPAD",       "ti|t",  "LPAD(text, length [, pad]) pads on the left", LG_TEXT, lg_pad, .setting = LG_LEFT},
    {"LTRIM",      "t|t",   "LTRIM(text [, characters]) trims the left", LG_TEXT, lg_trim, .setting = LG_LEFT},
    {"ROUND",      "a|a",   "ROUND(number [, places]) or ROUND(date [, unit]) gives the nearest",
                            .bind = lg_bind_round, .setting = LG_ROUNDED},
    {"RPAD",       "ti|t",  "RPAD(text, length [, pad]) pads on the right", LG_TEXT, lg_pad, .setting = LG_RIGHT},
    {"RTRIM",      "t|t",   "RTRIM(text [, characters]) trims the right", LG_TEXT, lg_trim, .setting = LG_RIGHT},
    {"SIGN",       "n",     "SIGN(number) gives -1, 0 or 1", LG_INT32, lg_sign},
    {"SUBSTR",     "ti|i",  "SUBSTR(text, start [, length]) gives a part of it", LG_TEXT, lg_substr},
    {"TO_BIGINT",  "a|c",   "TO_BIGINT(value [, truncate]) gives an int64", LG_INT64, .bind = lg_bind_to_integer},
    {"TO_CHAR",    "a|t",   "TO_CHAR(value) or TO_CHAR(date, format) gives text", LG_TEXT, .bind = lg_bind_to_char},
    {"TO_DATE",    "a|t",   "TO_DATE(text [, format]) gives a date or a timestamp", .bind = lg_bind_to_date},
    {"TO_DECIMAL", "a|i",   "TO_DECIMAL(value [, scale]) gives a decimal", .bind = lg_bind_to_decimal},
    {"TO_FLOAT",   "a",     "TO_FLOAT(value) gives a double", LG_DOUBLE, .bind = lg_bind_conversion, .setting = LG_ROUNDED},
    {"TO_INTEGER", "a|c",   "TO_INTEGER(value [, truncate]) gives an int32", LG_INT32, .bind = lg_bind_to_integer},
    {"TRUNC",      "a|a",   "TRUNC(number [, places]) or TRUNC(date [, unit]) drops what is smaller",
                            .bind = lg_bind_round, .setting = LG_TRUNCATED},
    {"UPPER",      "t",     "UPPER(text) gives it in capitals", LG_TEXT, lg_change_case, .setting = LG_UPPER},
};
/* clang-format on */

const LgFunction *lg_function_find(const char *name, GError **error) {
    const char *known[G_N_ELEMENTS(functions) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (g_ascii_strcasecmp(name, functions[i].name) == 0)
            return &functions[i];
        known[i] = functions[i].name;
    }
    g_autofree char *hint = lg_suggest(name, known);
    g_set_error(error, LG_ERROR, LG_ERROR_USAGE, "no function named %s%s", name, hint);
    return NULL;
}

const LgFunction *lg_operator_find(LgToken token, bool prefix) {
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if ((operators[i].precedence == LG_PRECEDENCE_PREFIX) == prefix && lg_token_is(token, operators[i].name))
            return &operators[i];
    return NULL;
}
