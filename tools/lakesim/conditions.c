#include "tools/lakesim/conditions.h"

static const char *condition(const SimRequest *request, SimPurpose purpose, const char *name) {
    char header[64];
    g_snprintf(header, sizeof header, "%sif-%s", purpose == SIM_AS_SOURCE ? "x-ms-source-" : "", name);
    return sim_header(request, header);
}

static bool matches(const char *etags, const SimNode *node) {
    g_auto(GStrv) each = g_strsplit_set(etags, "\", ", -1);
    return node->exists && (g_str_equal(etags, "*") || g_strv_contains((const char *const *)each, node->etag));
}

SimFault sim_check_conditions(SimRequest *request, const SimNode *node, SimPurpose purpose) {
    const char *match = condition(request, purpose, "match");
    const char *none_match = condition(request, purpose, "none-match");
    const char *modified = condition(request, purpose, "modified-since");
    const char *unmodified = condition(request, purpose, "unmodified-since");
    int64_t modified_since = 0, unmodified_since = 0, seconds = node->modified / 1000000000;
    if ((modified && !sim_parse_date(modified, &modified_since)) ||
        (unmodified && !sim_parse_date(unmodified, &unmodified_since)))
        return sim_refuse(request, SIM_BAD_HEADER, "the date of a condition");

    SimFault failed = purpose == SIM_AS_SOURCE ? SIM_SOURCE_CONDITION_NOT_MET : SIM_CONDITION_NOT_MET;
    if ((match && !matches(match, node)) || (unmodified && node->exists && seconds > unmodified_since))
        return failed;
    if (purpose == SIM_TO_CREATE && node->exists && none_match && g_str_equal(none_match, "*")) {
        sim_reply_header(request, "x-ms-existing-resource-type", node->is_directory ? "directory" : NULL);
        return SIM_PATH_EXISTS;
    }
    if ((none_match && matches(none_match, node)) || (modified && node->exists && seconds <= modified_since))
        return purpose == SIM_TO_READ ? SIM_NOT_MODIFIED : failed;
    return SIM_OK;
}
