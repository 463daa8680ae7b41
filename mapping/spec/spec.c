#include "mapping/spec/spec.h"

#include <string.h>

#include "common/suggest.h"
#include "common/units.h"

typedef struct {
    const char *name;
    LgNameMode field_names;
    uint64_t memory;
    LgYaml *parameters, *source, *steps, *target;
    const LgYaml *trigger;
    const LgYaml *parameter_file, *time_zone; /* The outline has read them. */
} Top;

static const char *const name_modes[] = {"sanitize", "preserve", "keep", NULL};

static const LgKey top_keys[] = {
    {"name", LG_KEY_TEXT, offsetof(Top, name), "what the mapping's lock and saved values go by"},
    {"parameters", LG_KEY_NODE, offsetof(Top, parameters), "defaults for parameters"},
    {"parameter_file", LG_KEY_NODE, offsetof(Top, parameter_file), "a file of values for parameters"},
    {"time_zone", LG_KEY_NODE, offsetof(Top, time_zone), "the zone of times that name none"},
    {"field_names", LG_KEY_CHOICE, offsetof(Top, field_names), "how field names are cleaned", .choices = name_modes},
    {"memory", LG_KEY_SIZE, offsetof(Top, memory), "the run's memory budget", .least = LG_MIB},
    {"trigger", LG_KEY_NODE, offsetof(Top, trigger), "when the mount runs it again"},
    {"source", LG_KEY_NODE, offsetof(Top, source), "what to read", .required = TRUE},
    {"steps", LG_KEY_NODE, offsetof(Top, steps), "what to do to the rows, in order"},
    {"target", LG_KEY_NODE, offsetof(Top, target), "where to write them"},
    {NULL},
};

static gboolean is_blank(const LgYaml *node) {
    return !node || (node->kind == LG_YAML_SCALAR && !*node->text);
}

static const LgStepKind *find_kind(const LgYaml *key, GError **error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const LgStepKind *kind = lg_step_kinds; kind->name; kind++) {
        if (g_str_equal(kind->name, key->text))
            return kind;
        g_ptr_array_add(known, (char *)kind->name);
    }
    g_ptr_array_add(known, "name");
    g_ptr_array_add(known, NULL);
    g_autofree char *hint = lg_suggest(key->text, (const char *const *)known->pdata);
    (void)lg_yaml_fail(key, error, "unknown key \"%s\" in a step%s", key->text, hint);
    return NULL;
}

static gboolean read_step_name(const LgSpec *spec, const LgYaml *name, LgStepSpec *step, GError **error) {
    if (!lg_yaml_expect(name, LG_YAML_SCALAR, "a step's name", error))
        return FALSE;
    for (guint i = 0; i < spec->steps->len; i++)
        if (g_strcmp0(g_array_index(spec->steps, LgStepSpec, i).name, name->text) == 0)
            return lg_yaml_fail(name, error, "step %u is also named \"%s\"; rename one", i + 1, name->text);
    step->name = name->text;
    return TRUE;
}

static gboolean read_step(LgSpec *spec, LgYaml *node, GError **error) {
    LgStepSpec step = {NULL};
    if (!lg_yaml_expect(node, LG_YAML_MAP, "a step", error))
        return FALSE;
    for (size_t i = 0; i < node->count; i++) {
        if (g_str_equal(node->keys[i]->text, "name")) {
            if (!read_step_name(spec, node->items[i], &step, error))
                return FALSE;
            continue;
        }
        const LgStepKind *kind = find_kind(node->keys[i], error);
        if (!kind || (!kind->holds_expressions && !lg_parameters_expand(spec->parameters, node->items[i], error)))
            return FALSE;
        if (step.kind)
            return lg_yaml_fail(node->keys[i], error,
                                "this step is already a %s; put \"- \" before %s to start the next", step.kind->name,
                                kind->name);
        step.kind = kind;
        step.body = node->items[i];
    }
    if (!step.kind)
        return lg_yaml_fail(node, error, "this step does nothing; give it a key such as filter or expression");
    g_array_append_val(spec->steps, step);
    return TRUE;
}

static gboolean read_steps(LgSpec *spec, LgYaml *steps, GError **error) {
    if (is_blank(steps))
        return TRUE;
    if (steps->kind != LG_YAML_LIST)
        return lg_yaml_fail(steps, error, "steps must be a list: put \"- \" before each step");
    if (steps->count > LG_MAX_STEPS)
        return lg_yaml_fail(steps, error, "a mapping has at most %d steps", LG_MAX_STEPS);
    for (size_t i = 0; i < steps->count; i++)
        if (!read_step(spec, steps->items[i], error))
            return FALSE;
    return TRUE;
}

LgSpec *lg_spec_new(const char *label) {
    LgSpec *spec = g_new0(LgSpec, 1);
    spec->name = g_path_get_basename(label);
    char *dot = strrchr(spec->name, '.');
    if (dot && dot > spec->name) {
        spec->scope.is_json = g_ascii_strcasecmp(dot, ".json") == 0;
        *dot = '\0';
    }
    spec->memory = LG_GIB;
    spec->steps = g_array_new(FALSE, FALSE, sizeof(LgStepSpec));
    return spec;
}

gboolean lg_spec_read(LgSpec *spec, const LgReach *reach, GError **error) {
    Top top = {.memory = spec->memory};
    if (!lg_keys_read(spec->document, top_keys, "a spec", &top, error))
        return FALSE;

    if (top.name) {
        g_free(spec->name);
        spec->name = g_strdup(top.name);
    }
    if (top.trigger && !lg_trigger_read(top.trigger, spec->name, &spec->trigger, error))
        return FALSE;
    spec->memory = top.memory;
    spec->scope.names = top.field_names;
    spec->target = top.target ? g_new0(LgTargetSpec, 1) : NULL;
    return lg_source_spec_read(top.source, reach, &spec->source, error) && read_steps(spec, top.steps, error) &&
           (!top.target || lg_target_spec_read(top.target, reach, &spec->scope, spec->target, error));
}

LgSpec *lg_spec_for_data(const char *path, const LgReach *reach, GError **error) {
    g_autoptr(LgSpec) spec = lg_spec_new(path);
    return lg_source_spec_for_path(path, reach, &spec->source, error) ? g_steal_pointer(&spec) : NULL;
}

gboolean lg_spec_find_step(const LgSpec *spec, const char *name, size_t *n_steps, GError **error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_ptr_array_add(known, "source");
    size_t n_of_kind = 0;
    for (guint i = 0; i < spec->steps->len; i++) {
        const LgStepSpec *step = &g_array_index(spec->steps, LgStepSpec, i);
        gboolean named = g_strcmp0(step->name, name) == 0, of_kind = g_str_equal(step->kind->name, name);
        if (named || of_kind)
            *n_steps = i + 1;
        if (named)
            return TRUE;
        n_of_kind += of_kind;
        g_ptr_array_add(known, (char *)(step->name ? step->name : step->kind->name));
    }
    if (n_of_kind)
        return n_of_kind == 1 || lg_fail(error, LG_ERROR_USAGE,
                                         "there are %zu %s steps; give the step's number or name", n_of_kind, name);

    guint64 number = 0;
    if (g_str_equal(name, "source") || g_ascii_string_to_unsigned(name, 10, 0, spec->steps->len, &number, NULL)) {
        *n_steps = number;
        return TRUE;
    }
    g_ptr_array_add(known, NULL);
    g_autofree char *hint = lg_suggest(name, (const char *const *)known->pdata);
    return lg_fail(error, LG_ERROR_USAGE, "no step named \"%s\"%s", name, hint);
}

void lg_spec_free(LgSpec *spec) {
    lg_source_spec_clear(&spec->source);
    if (spec->target)
        lg_location_clear(&spec->target->place.location);
    g_free(spec->target);
    g_array_unref(spec->steps);
    g_clear_pointer(&spec->document, lg_yaml_free);
    g_clear_pointer(&spec->parameters, lg_parameters_free);
    g_clear_pointer(&spec->scope.zone, lg_zone_free);
    g_free(spec->name);
    g_free(spec);
}
