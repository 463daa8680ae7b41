#include "mapping/mapping.h"

#include <stdlib.h>

#include "mapping/exec/preview.h"
#include "mapping/exec/run.h"
#include "mapping/plan/check.h"

struct LgMapping {
    LgSpec *spec;
    char *label;
    const LgConfig *config;
    GCancellable *cancel;
};

static LgMapping *mapping_new(LgSpec *spec, const char *label, const LgMappingRequest *request) {
    if (!spec)
        return NULL;
    LgMapping *mapping = g_new(LgMapping, 1);
    *mapping = (LgMapping){spec, g_strdup(label), request->config, request->cancel};
    return mapping;
}

LgMapping *lg_mapping_load(const LgMappingRequest *request, GError **error) {
    g_autofree char *folder = g_path_get_dirname(request->path);
    g_autofree char *real_folder = realpath(folder, NULL); /* So that ../ means what it does in a shell. */
    LgReach reach = {request->config, request->confined ? NULL : real_folder};
    return mapping_new(lg_spec_load(request->path, request->label, &reach, request->parameters, error), request->label,
                       request);
}

LgMapping *lg_mapping_for_data(const LgMappingRequest *request, GError **error) {
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *local = realpath(request->path, NULL);
    LgReach reach = {request->config, folder};
    return mapping_new(lg_spec_for_data(local ? local : request->path, &reach, error), request->path, request);
}

const char *lg_mapping_name(const LgMapping *mapping) {
    return mapping->spec->name;
}

const LgTrigger *lg_mapping_trigger(const LgMapping *mapping) {
    return lg_trigger_is_set(&mapping->spec->trigger) ? &mapping->spec->trigger : NULL;
}

static LgSession *open_session(const LgMapping *mapping, LgRun *run) {
    return lg_session_new(mapping->config, run, mapping->spec->memory, mapping->cancel);
}

static gboolean require_target(const LgMapping *mapping, GError **error) {
    return mapping->spec->target ||
           lg_fail(error, LG_ERROR_USAGE, "%s:1:1: a spec needs \"target\": where to write the rows", mapping->label);
}

gboolean lg_mapping_check(LgMapping *mapping, FILE *out, GError **error) {
    g_autoptr(LgSession) session = open_session(mapping, NULL);
    return require_target(mapping, error) && lg_check_spec(mapping->spec, session, out, error);
}

gboolean lg_mapping_preview(LgMapping *mapping, const char *step, uint64_t n_rows, LgPreviewFormat format, FILE *out,
                            GError **error) {
    g_autoptr(LgSession) session = open_session(mapping, NULL);
    size_t n_steps = mapping->spec->steps->len;
    return (!step || lg_spec_find_step(mapping->spec, step, &n_steps, error)) &&
           lg_preview(mapping->spec, n_steps, n_rows, format, session, out, error);
}

gboolean lg_mapping_run(LgMapping *mapping, LgRun *run, GError **error) {
    g_autoptr(LgSession) session = open_session(mapping, run);
    return require_target(mapping, error) && lg_run_spec(mapping->spec, session, error);
}

void lg_mapping_free(LgMapping *mapping) {
    lg_spec_free(mapping->spec);
    g_free(mapping->label);
    g_free(mapping);
}
