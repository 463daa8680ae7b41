#include "mapping/plan/narrow.h"

static GArray *tests_on_input(const LgLink *link) {
    const LgPlanNode *node = link->to;
    if (link->input || !node->step || !node->step->ops->narrow)
        return lg_tests_new();
    GArray *tests = lg_plan_find_tests(node);
    node->step->ops->narrow(node->step, tests);
    return tests;
}

GArray *lg_plan_find_tests(const LgPlanNode *node) {
    if (node->writer || !node->feeds->len || node->spec->tracing == LG_TRACING_VERBOSE_DATA)
        return lg_tests_new();
    GArray *tests = tests_on_input(node->feeds->pdata[0]);
    for (guint i = 1; i < node->feeds->len; i++) {
        g_autoptr(GArray) others = tests_on_input(node->feeds->pdata[i]);
        lg_tests_keep_shared(tests, others);
    }
    return tests;
}
