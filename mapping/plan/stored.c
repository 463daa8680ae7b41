#include "mapping/plan/stored.h"

bool lg_plan_keeps_stored(const LgPlan *plan, const LgPlanNode *target) {
    const LgPlanNode *node = target;
    while (!node->source) {
        if (node->links->len != 1 || (node->step && !node->step->keeps_rows))
            return false;
        node = lg_plan_input(node, 0);
        if (node->feeds->len != 1 || node->writer || node->spec->tracing == LG_TRACING_VERBOSE_DATA)
            return false;
    }
    return !plan->spec->max_errors && !target->feeds->len && !node->source->table &&
           node->source->format == target->spec->target->place.format;
}
