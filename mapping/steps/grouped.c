#include "mapping/steps/grouped.h"

#include "mapping/column/keys.h"
#include "mapping/steps/key_fields.h"

void lg_grouped_init(LgGrouped *self, const LgStepOps *ops, LgSchema *schema, const LgStepRequest *request) {
    *self = (LgGrouped){{ops, schema}, request, g_array_new(FALSE, FALSE, sizeof(LgKeyField))};
}

void lg_grouped_add_key(LgGrouped *self, size_t field) {
    g_array_append_vals(self->keys, &(LgKeyField){field, self->request->inputs[0]->fields[field].type}, 1);
}

gboolean lg_grouped_read_keys(LgGrouped *self, const LgYaml *by, GError **error) {
    return lg_key_fields_read(by, "by", LG_KEYS_UNIQUE, self->request->inputs[0], self->keys, error);
}

LgWriter *lg_grouped_intake(LgStep *step, size_t input) {
    return lg_grouping_intake(((LgGrouped *)step)->grouping);
}

LgReader *lg_grouped_reader(LgStep *step) {
    return lg_grouping_reader(((LgGrouped *)step)->grouping);
}

gboolean lg_grouped_finish(LgStep *step, GError **error) {
    g_clear_pointer(&((LgGrouped *)step)->grouping, lg_grouping_free);
    return TRUE;
}

void lg_grouped_free(LgStep *step) {
    lg_grouped_finish(step, NULL);
    g_array_unref(((LgGrouped *)step)->keys);
    lg_schema_free(step->schema);
    g_free(step);
}
