#include "mapping/steps/blend.h"

#include "mapping/column/widen.h"

static bool is_empty(LgType type) {
    return type.id == LG_NULL || type.emptiness != LG_NOT_EMPTY;
}

bool lg_blend_widen(LgType *type, LgType other) {
    if (is_empty(*type) && is_empty(other)) {
        bool has_blanks = type->emptiness == LG_ONLY_BLANKS || other.emptiness == LG_ONLY_BLANKS;
        if (type->id != LG_NULL || other.id != LG_NULL)
            *type = (LgType){LG_TEXT, .emptiness = has_blanks ? LG_ONLY_BLANKS : LG_ONLY_NULLS};
        return true;
    }
    LgType wide = is_empty(*type) ? other : *type;
    if (!is_empty(*type) && !is_empty(other) && !lg_type_widen(*type, other, &wide))
        return false;
    *type = wide;
    return true;
}

gboolean lg_tributary_init(LgTributary *tributary, const LgSchema *schema, size_t field, LgType type, LgZone *zone,
                           GError **error) {
    LgType own = schema->fields[field].type;
    bool is_same = lg_type_equal(own, type);
    *tributary = (LgTributary){is_same || !is_empty(own), field};
    return is_same || !tributary->has_values ||
           (tributary->cast = lg_expression_new_conversion(schema, field, type, zone, error));
}

void lg_tributary_need(const LgTributary *tributary, LgType type, LgNeed need, LgNeed *input) {
    if (need && tributary->cast)
        lg_expression_need(tributary->cast, input);
    else if (need && tributary->has_values)
        input[tributary->field] |= type.id == LG_TEXT ? need : LG_NEED_VALUES;
}

LgColumn lg_tributary_take(const LgTributary *tributary, LgType type, LgContext *context, LgBatch *batch) {
    if (!tributary->has_values)
        return lg_column_null_constant(context, type);
    if (tributary->cast)
        return lg_expression_evaluate(tributary->cast, context, batch);
    LgColumn column = batch->columns[tributary->field];
    if (type.id != LG_TEXT && column.raw) {
        column = *lg_batch_values(context, batch, tributary->field);
        column.raw = NULL;
    }
    column.type = type;
    return column;
}

void lg_tributary_clear(LgTributary *tributary) {
    g_clear_pointer(&tributary->cast, lg_expression_free);
}
