/* Reads the `variables` of an expression step, and works out their types. */
#pragma once
#include "mapping/expr/expression.h"

/* Adds a field for each to `schema`, and gives their LgExpressions, each of its field's type. */
GPtrArray *lg_variables_compile(const LgYaml *body, LgSchema *schema, const LgScope *scope, GError **error);
