#include "mapping/plan/check.h"

#include "mapping/endpoints/target.h"
#include "mapping/plan/plan.h"

static void print_parameter(gpointer name, gpointer value, gpointer out) {
    fprintf(out, "parameter  %s = %s\n", (char *)name, (char *)value);
}

static void print_rename(gpointer from, gpointer to, gpointer out) {
    fprintf(out, "rename     \"%s\" -> %s\n", (char *)from, (char *)to);
}

static gboolean print_plan(LgPlan *plan, void *out, GError **error) {
    g_autoptr(LgTarget) target = lg_target_open(plan->spec->target, plan->schema, plan->session, NULL, error);
    if (!target || !lg_plan_start(plan, target->writer->need, error))
        return FALSE;

    fprintf(out, "mapping    %s\n", plan->spec->name);
    if (lg_trigger_is_set(&plan->spec->trigger)) {
        g_autofree char *trigger = lg_trigger_describe(&plan->spec->trigger);
        fprintf(out, "trigger    %s\n", trigger);
    }
    lg_parameters_each(plan->spec->parameters, print_parameter, out);
    lg_source_describe(plan->source, out);
    lg_schema_print(plan->source->reader->schema, out);
    lg_plan_each_rename(plan, print_rename, out);
    for (guint i = 0; i < plan->spec->steps->len; i++) {
        const LgStepSpec *step = &g_array_index(plan->spec->steps, LgStepSpec, i);
        fprintf(out, "step %-5u %s%s%s\n", i + 1, step->kind->name, step->name ? ": " : "",
                step->name ? step->name : "");
    }
    lg_target_describe(target, out);
    return TRUE;
}

gboolean lg_check_spec(const LgSpec *spec, LgSession *session, FILE *out, GError **error) {
    return lg_plan_with(spec, spec->steps->len, session, print_plan, out, error);
}
