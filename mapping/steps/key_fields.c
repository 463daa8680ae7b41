#include "mapping/steps/key_fields.h"

#include "common/keys.h"
#include "mapping/column/keys.h"

/* `text` without a last word of asc or desc. */
static char *strip_direction(const char *text, bool *descending) {
    const char *space = strrchr(text, ' ');
    *descending = space && g_ascii_strcasecmp(space, " desc") == 0;
    bool has_direction = *descending || (space && g_ascii_strcasecmp(space, " asc") == 0);
    return has_direction ? g_strchomp(g_strndup(text, space - text)) : g_strdup(text);
}

gboolean lg_key_fields_read(const LgYaml *node, const char *what, LgKeyList list, const LgSchema *input, GArray *keys,
                            GError **error) {
    g_autoptr(GPtrArray) items = lg_keys_scalars(node, what, error);
    if (!items)
        return FALSE;
    if (list == LG_KEYS_DIRECTED && (!items->len || !*((const LgYaml *)items->pdata[0])->text))
        return lg_yaml_fail(node, error, "%s needs a field or a list of them, such as [Region, Revenue desc]", what);
    g_autofree bool *is_key = g_new0(bool, input->count);
    for (guint i = 0; i < items->len; i++) {
        const LgYaml *item = items->pdata[i];
        LgKeyField key = {0};
        bool is_name = list != LG_KEYS_DIRECTED || lg_schema_resolve(input, item->text, NULL) >= 0;
        g_autofree char *name = is_name ? g_strdup(item->text) : strip_direction(item->text, &key.descending);
        gssize column = lg_schema_resolve(input, name, error);
        if (column < 0) {
            lg_yaml_prefix_error(item, error);
            return FALSE;
        }
        if (list == LG_KEYS_UNIQUE && is_key[column])
            return lg_yaml_fail(item, error, "%s names \"%s\" twice", what, input->fields[column].name);
        is_key[column] = true;
        key.column = column;
        key.type = input->fields[column].type;
        g_array_append_val(keys, key);
    }
    return TRUE;
}
