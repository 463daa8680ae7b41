/* The part of parameters.h that rewrites a spec's tree. */
#include <string.h>

#include "mapping/spec/parameters.h"

/* What a key's value may be: a set of bits. The key decides and not the value, so that a prefix "[x]" stays text. */
typedef enum {
    TEXT = 0,
    PATH = 1,
    NESTED = 2, /* A list or map, in YAML's brackets. */
    NAMES = 4,  /* Also a list with only commas. */
    PLACES = 8, /* Each of its values is a source or a target. */
} Shape;

static Shape shape_of(const char *key) {
    static const struct {
        Shape shape;
        const char *keys[8];
    } shapes[] = {
        {PATH, {"path", "move_to", "filesystem", "workspace", "lakehouse", "directory", "file"}},
        {PATH | NESTED, {"source", "target"}},
        {PLACES, {"sources", "targets"}},
        {NESTED, {"rename", "cast", "override", "null_values", "after_load"}},
        {NESTED | NAMES, {"include", "exclude", "columns", "partition_by", "sanitize_values"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        if (g_strv_contains(shapes[i].keys, key))
            return shapes[i].shape;
    return TEXT;
}

static bool is_one_reference(const LgYaml *node) {
    g_autofree char *name = NULL;
    return *node->text == '$' && lg_parameter_reference(node->text, &name) == strlen(node->text);
}

/* So that messages point into the spec. */
static void place_at(LgYaml *node, const LgYaml *place) {
    g_ref_string_release(node->file);
    node->file = g_ref_string_acquire(place->file);
    node->line = place->line;
    node->column = place->column;
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == LG_YAML_MAP)
            place_at(node->keys[i], place);
        place_at(node->items[i], place);
    }
}

static gboolean become_tree(LgYaml *node, const char *yaml, GError **error) {
    g_autoptr(LgYaml) tree = lg_yaml_parse(yaml, strlen(yaml), node->text, error);
    if (!tree)
        return FALSE;
    place_at(tree, node);
    LgYaml reference = *node;
    *node = *tree;
    *tree = reference;
    return TRUE;
}

static char *names_as_yaml(const char *text) {
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    GString *yaml = g_string_new("[");
    for (char **name = names; *name; name++) {
        g_autoptr(GString) quoted = g_string_new(g_strstrip(*name));
        g_string_replace(quoted, "'", "''", 0);
        if (quoted->len)
            g_string_append_printf(yaml, "'%s',", quoted->str);
    }
    return g_string_free(g_string_append_c(yaml, ']'), FALSE);
}

static gboolean replace(const LgParameters *parameters, LgYaml *node, Shape shape, GError **error) {
    g_autofree char *text = lg_parameters_expand_text(parameters, node->text, shape & PATH, error);
    if (!text)
        return FALSE;
    if (shape & NESTED && is_one_reference(node) && (*text == '[' || *text == '{'))
        return become_tree(node, text, error);
    if (shape & NAMES && is_one_reference(node)) {
        g_autofree char *yaml = names_as_yaml(text);
        return become_tree(node, yaml, error);
    }
    if (!*text && *node->text)
        node->style = LG_YAML_DOUBLE_QUOTED; /* An empty parameter is empty text, not a forgotten value. */
    g_free(node->text);
    node->text = g_steal_pointer(&text);
    return TRUE;
}

static gboolean expand_scalar(const LgParameters *parameters, LgYaml *node, Shape shape, GError **error) {
    if (replace(parameters, node, shape, error))
        return TRUE;
    lg_yaml_prefix_error(node, error);
    return FALSE;
}

/* Keys are mostly the names of fields, in which $a$ may be only text. */
static bool has_reference(const LgYaml *key) {
    return is_one_reference(key) || strstr(key->text, "$$") || strstr(key->text, "${$");
}

gboolean lg_parameters_expand_keys(const LgParameters *parameters, LgYaml *map, GError **error) {
    if (map->kind != LG_YAML_MAP)
        return TRUE;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < map->count; i++) {
        LgYaml *key = map->keys[i];
        if (has_reference(key) && !expand_scalar(parameters, key, TEXT, error))
            return FALSE;
        if (!g_hash_table_add(seen, key->text))
            return lg_yaml_fail(key, error, "with its parameters this map has the key \"%s\" twice", key->text);
    }
    return TRUE;
}

static gboolean expand(const LgParameters *parameters, LgYaml *node, Shape shape, GError **error) {
    if (node->kind == LG_YAML_SCALAR)
        return expand_scalar(parameters, node, shape, error);
    if (!lg_parameters_expand_keys(parameters, node, error))
        return FALSE;
    for (size_t i = 0; i < node->count; i++) {
        /* In SQL a parameter is a value to bind, and not text. */
        if (shape == (PATH | NESTED) && node->kind == LG_YAML_MAP &&
            g_strv_contains((const char *[]){"query", "pre_sql", "post_sql", NULL}, node->keys[i]->text))
            continue;
        Shape inner = shape & PLACES ? PATH | NESTED : node->kind == LG_YAML_MAP ? shape_of(node->keys[i]->text) : TEXT;
        if (!expand(parameters, node->items[i], inner, error))
            return FALSE;
    }
    return TRUE;
}

gboolean lg_parameters_expand(const LgParameters *parameters, LgYaml *node, GError **error) {
    return expand(parameters, node, NESTED, error);
}

gboolean lg_parameters_expand_value(const LgParameters *parameters, const char *key, LgYaml *node, GError **error) {
    return expand(parameters, node, shape_of(key), error);
}
