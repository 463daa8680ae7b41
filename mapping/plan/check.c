#include "mapping/plan/check.h"

#include "mapping/endpoints/target.h"
#include "mapping/plan/plan.h"

static void print_parameter(gpointer name, gpointer value, gpointer out) {
    fprintf(out, "parameter  %s = %s\n", (char *)name, (char *)value);
}

static void print_rename(gpointer from, gpointer to, gpointer out) {
    fprintf(out, "rename     \"%s\" -> %s\n", (char *)from, (char *)to);
}

static void print_fields(const LgSchema *schema, FILE *out) {
    glong width = 0;
    for (size_t i = 0; i < schema->count; i++)
        width = MAX(width, g_utf8_strlen(schema->fields[i].name, -1));
    for (size_t i = 0; i < schema->count; i++) {
        const LgField *field = &schema->fields[i];
        fprintf(out, "             %s%*s  %s\n", field->name, (int)(width - g_utf8_strlen(field->name, -1)), "",
                lg_type_name(field->type).text);
    }
}

static void print_target(const LgPlan *plan, const LgTarget *target, FILE *out) {
    const LgTargetSpec *spec = plan->spec->target;
    const char *fate = !target->existing                        ? "will be created"
                       : spec->if_exists == LG_IF_EXISTS_APPEND ? "will be appended to"
                                                                : "will be replaced";
    fprintf(out, "target     %s (%s, %s)\n", spec->place.location.shown, spec->place.format->name, fate);
    print_fields(plan->schema, out);
}

static gboolean print_plan(LgPlan *plan, void *out, GError **error) {
    g_autoptr(LgTarget) target = lg_target_open(plan->spec->target, plan->schema, plan->session, error);
    if (!target || !lg_plan_start(plan, target->writer->need, error))
        return FALSE;

    fprintf(out, "mapping    %s\n", plan->spec->name);
    if (lg_trigger_is_set(&plan->spec->trigger)) {
        g_autofree char *trigger = lg_trigger_describe(&plan->spec->trigger);
        fprintf(out, "trigger    %s\n", trigger);
    }
    lg_parameters_each(plan->spec->parameters, print_parameter, out);
    lg_source_describe(plan->source, out);
    print_fields(plan->source->reader->schema, out);
    lg_plan_each_rename(plan, print_rename, out);
    for (guint i = 0; i < plan->spec->steps->len; i++) {
        const LgStepSpec *step = &g_array_index(plan->spec->steps, LgStepSpec, i);
        fprintf(out, "step %-5u %s%s%s\n", i + 1, step->kind->name, step->name ? ": " : "",
                step->name ? step->name : "");
    }
    print_target(plan, target, out);
    return TRUE;
}

gboolean lg_check_spec(const LgSpec *spec, LgSession *session, FILE *out, GError **error) {
    return lg_plan_with(spec, spec->steps->len, session, print_plan, out, error);
}
