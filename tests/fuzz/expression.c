/* Parses and checks an expression and, if it is sound, runs it on a few rows of extreme values. */
#include "mapping/expr/expression.h"

#include <math.h>

#include "tests/fuzz/fuzz.h"

enum { N_ROWS = 4 }; /* The last is NULL. */

static const char words[16 + LG_PADDING] = "-12.5 Tromsø";
static int64_t integers[N_ROWS] = {7, INT64_MIN, INT64_MAX}, amounts[N_ROWS] = {1999, -999999999999, 0};
static int64_t days[N_ROWS] = {20000, -719162, 2932896}, moments[N_ROWS] = {1, -62135596800000000, 253402300799999999};
static double reals[N_ROWS] = {0.1, -1e308, NAN};
static LgView texts[N_ROWS] = {{words, 5}, {words, 13}, {words, 0}, {words, 0}};
static uint64_t valid[LG_BATCH_ROWS / 64] = {7};

static const struct {
    const char *name;
    LgType type;
    void *values;
} fields[] = {
    {"n", {LG_INT64}, integers}, {"amount", {LG_DECIMAL, 12, 2}, amounts}, {"x", {LG_DOUBLE}, reals},
    {"s", {LG_TEXT}, texts},     {"at", {LG_TIMESTAMP}, moments},          {"day", {LG_DATE}, days},
};

static void evaluate(const LgExpression *expression) {
    LgColumn columns[G_N_ELEMENTS(fields)];
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        columns[i] = (LgColumn){fields[i].type, LG_FLAT, fields[i].values, valid};
    LgBatch batch = {N_ROWS, G_N_ELEMENTS(fields), columns, (const LgOrigin[N_ROWS]){1, 2, 3, 4}};

    g_autoptr(LgPool) pool = lg_pool_new(256 << 20);
    g_auto(LgContext) context;
    lg_context_init(&context, pool);
    LgColumn result = lg_expression_evaluate(expression, &context, &batch);
    lg_column_flatten(&context, &result, N_ROWS);
    if (!context.stop && !context.row_errors->len)
        fuzz_check_column(&result, N_ROWS);
}

uint64_t fuzz_expression(const uint8_t *data, size_t size) {
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size); /* As YAML would have it. */
    LgYaml node = {LG_YAML_SCALAR, (char *)"spec.yaml", 1, 1, text, LG_YAML_BLOCK};
    g_autoptr(LgSchema) schema = lg_schema_new();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        lg_schema_add(schema, fields[i].name, fields[i].name, fields[i].type);
    g_autoptr(LgParameters) parameters = lg_parameters_new();
    LgScope scope = {parameters};

    g_autoptr(GError) error = NULL;
    g_autoptr(LgExpression) expression = lg_expression_new(&node, "result", schema, &scope, &error);
    g_assert(!expression != !error);
    if (!expression)
        return 0;
    evaluate(expression);
    return N_ROWS;
}
