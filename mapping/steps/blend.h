/* One field that takes its values from several. Their types are widened, and no value changes. */
#pragma once
#include "mapping/expr/expression.h"

/* Widens `*type` to take the values of `other` too. False if no type does. */
bool lg_blend_widen(LgType *type, LgType other);

/* One of the fields that feed it. Zeroed, it gives NULLs. */
typedef struct {
    bool has_values;
    size_t field;
    LgExpression *cast; /* Or NULL. */
} LgTributary;

gboolean lg_tributary_init(LgTributary *tributary, const LgSchema *schema, size_t field, LgType type, LgZone *zone,
                           GError **error);

/* `need` is that of the blended field. */
void lg_tributary_need(const LgTributary *tributary, LgType type, LgNeed need, LgNeed *input);

/* Fields may spell their numbers and dates differently, so only text stays as it was typed. Rows may fail. */
LgColumn lg_tributary_take(const LgTributary *tributary, LgType type, LgContext *context, LgBatch *batch);

void lg_tributary_clear(LgTributary *tributary);
