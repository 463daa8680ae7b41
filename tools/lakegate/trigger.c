#include "tools/lakegate/trigger.h"

LgMapping *lg_load_and_declare(const char *state_dir, const LgMappingRequest *request, GError **error) {
    g_autoptr(LgMapping) mapping = lg_mapping_load(request, error);
    /* A spec that could not be loaded for a passing reason may yet have a trigger. */
    if (!request->confined || (!mapping && !lg_error_is(*error, LG_ERROR_USAGE)))
        return g_steal_pointer(&mapping);

    const LgTrigger *trigger = mapping ? lg_mapping_trigger(mapping) : NULL;
    g_auto(GStrv) watched = trigger && trigger->on_arrival ? lg_mapping_watched_paths(mapping) : NULL;
    LgDeclaration declared = {.watched = (const char *const *)watched};
    if (trigger) {
        declared.trigger = *trigger;
        declared.mapping = lg_mapping_name(mapping);
    }
    if (!lg_active_declare(state_dir, request->label, request->path, trigger ? &declared : NULL,
                           mapping ? error : NULL))
        return NULL;
    return g_steal_pointer(&mapping);
}

LgLook lg_look_for_arrivals(const char *state_dir, const LgMappingRequest *request) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(LgMapping) mapping = lg_load_and_declare(state_dir, request, &failure);
    const LgTrigger *trigger = mapping ? lg_mapping_trigger(mapping) : NULL;
    gboolean found = FALSE;
    if (!mapping || (trigger && trigger->on_arrival && !lg_mapping_has_arrivals(mapping, &found, &failure)))
        return LG_LOOK_FAILED;
    return found ? LG_LOOK_ARRIVALS : LG_LOOK_NOTHING;
}
