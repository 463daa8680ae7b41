#include "mapping/spec/parameters.h"

#include <string.h>

#include "common/suggest.h"

struct LgParameters {
    GPtrArray *names;   /* As first spelt. */
    GHashTable *values; /* By case-folded name. */
};

LgParameters *lg_parameters_new(void) {
    LgParameters *parameters = g_new(LgParameters, 1);
    parameters->names = g_ptr_array_new_with_free_func(g_free);
    parameters->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return parameters;
}

void lg_parameters_free(LgParameters *parameters) {
    g_ptr_array_unref(parameters->names);
    g_hash_table_unref(parameters->values);
    g_free(parameters);
}

/* A name is letters, digits and _, and does not start with a digit: "$5$" is money. */
static size_t name_length(const char *text) {
    const char *at = text;
    while (*at == '_' || g_unichar_isalpha(g_utf8_get_char(at)) || (at > text && g_ascii_isdigit(*at)))
        at = g_utf8_next_char(at);
    return at - text;
}

size_t lg_parameter_reference(const char *text, char **name) {
    static const struct {
        const char *before, *after;
    } spellings[] = {{"${$$", "}"}, {"${$", "}"}, {"$$", ""}, {"$", "$"}};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        size_t before = strlen(spellings[i].before), after = strlen(spellings[i].after);
        size_t length = strncmp(text, spellings[i].before, before) == 0 ? name_length(text + before) : 0;
        if (length && strncmp(text + before + length, spellings[i].after, after) == 0) {
            *name = g_strndup(text + before, length);
            return before + length + after;
        }
    }
    return 0;
}

static const char *find(const LgParameters *parameters, const char *name) {
    g_autofree char *folded = g_utf8_casefold(name, -1);
    return g_hash_table_lookup(parameters->values, folded);
}

gboolean lg_parameters_offer(LgParameters *parameters, const char *name, const char *value, GError **error) {
    if (!g_utf8_validate(name, -1, NULL) || !g_utf8_validate(value, -1, NULL))
        return lg_fail(error, LG_ERROR_USAGE, "a parameter must be UTF-8 text");
    const char *start = name + strspn(name, "$");
    size_t length = name_length(start);
    if (!length || (start[length] && !g_str_equal(start + length, "$")))
        return lg_fail(error, LG_ERROR_USAGE,
                       "\"%s\" cannot name a parameter; use letters, digits and _, with no digit first", name);

    g_autofree char *bare = g_strndup(start, length);
    if (!find(parameters, bare)) {
        g_hash_table_insert(parameters->values, g_utf8_casefold(bare, -1), g_strdup(value));
        g_ptr_array_add(parameters->names, g_steal_pointer(&bare));
    }
    return TRUE;
}

const char *lg_parameters_get(const LgParameters *parameters, const char *name, GError **error) {
    const char *value = find(parameters, name);
    if (value)
        return value;

    g_autofree const char **known = g_new0(const char *, parameters->names->len + 1);
    for (guint i = 0; i < parameters->names->len; i++)
        known[i] = parameters->names->pdata[i];
    g_autofree char *hint = lg_suggest(name, known);
    g_set_error(
        error, LG_ERROR, LG_ERROR_USAGE,
        "the parameter \"%s\" has no value%s\n  give it a default under parameters:, or pass --param %s=VALUE; for a plain $ write ${$}",
        name, hint, name);
    return NULL;
}

static char *expand_text(const LgParameters *parameters, const char *text, GError **error) {
    g_autoptr(GString) expanded = g_string_new(NULL);
    while (*text) {
        g_autofree char *name = NULL;
        size_t length = *text == '$' ? lg_parameter_reference(text, &name) : 0;
        const char *value = length ? lg_parameters_get(parameters, name, error) : NULL;
        if (length && !value)
            return NULL;
        if (value) {
            g_string_append(expanded, value);
        } else {
            g_string_append_c(expanded, *text);
            length = strncmp(text, "${$}", 4) == 0 ? 4 : 1;
        }
        text += length;
        if (expanded->len > LG_YAML_MAX_BYTES) {
            g_set_error(error, LG_ERROR, LG_ERROR_USAGE, "with its parameters this value is past the limit of 4 MiB");
            return NULL;
        }
    }
    return g_string_free(g_steal_pointer(&expanded), FALSE);
}

gboolean lg_parameters_expand(const LgParameters *parameters, LgYaml *node, GError **error) {
    for (size_t i = 0; i < node->count; i++)
        if (!lg_parameters_expand(parameters, node->items[i], error))
            return FALSE;
    if (node->kind != LG_YAML_SCALAR)
        return TRUE;

    char *expanded = expand_text(parameters, node->text, error);
    if (!expanded) {
        lg_yaml_prefix_error(node, error);
        return FALSE;
    }
    if (!*expanded && *node->text)
        node->style = LG_YAML_DOUBLE_QUOTED; /* An empty parameter is empty text, not a forgotten value. */
    g_free(node->text);
    node->text = expanded;
    return TRUE;
}

void lg_parameters_each(const LgParameters *parameters, GHFunc visit, void *data) {
    for (guint i = 0; i < parameters->names->len; i++)
        visit(parameters->names->pdata[i], (char *)find(parameters, parameters->names->pdata[i]), data);
}
