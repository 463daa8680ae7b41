/* What a condition lets a reader skip. */
#pragma once
#include "mapping/expr/tree.h"

/* As lg_expression_narrow(), for a checked tree. */
void lg_pushdown(const LgExpr *condition, GArray *tests);
