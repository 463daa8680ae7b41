#include "mapping/steps/grouped.h"

#include "common/keys.h"
#include "mapping/column/keys.h"

void lg_grouped_init(LgGrouped *self, const LgStepOps *ops, LgSchema *schema, const LgStepRequest *request) {
    *self = (LgGrouped){{ops, schema}, request, g_array_new(FALSE, FALSE, sizeof(LgKeyField))};
}

void lg_grouped_add_key(LgGrouped *self, size_t field) {
    g_array_append_vals(self->keys, &(LgKeyField){field, self->request->inputs[0]->fields[field].type}, 1);
}

gboolean lg_grouped_read_keys(LgGrouped *self, const LgYaml *by, GError **error) {
    const LgSchema *input = self->request->inputs[0];
    g_autoptr(GPtrArray) items = lg_keys_scalars(by, "by", error);
    if (!items)
        return FALSE;
    g_autofree bool *is_key = g_new0(bool, input->count);
    for (guint i = 0; i < items->len; i++) {
        const LgYaml *item = items->pdata[i];
        gssize field = lg_schema_resolve(input, item->text, error);
        if (field < 0) {
            lg_yaml_prefix_error(item, error);
            return FALSE;
        }
        if (is_key[field])
            return lg_yaml_fail(item, error, "by names \"%s\" twice", input->fields[field].name);
        is_key[field] = true;
        lg_grouped_add_key(self, field);
    }
    return TRUE;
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
