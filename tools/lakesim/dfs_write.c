/* The DFS API's changes to the tree and to properties. */
#include "tools/lakesim/access.h"
#include "tools/lakesim/conditions.h"
#include "tools/lakesim/onelake.h"
#include "tools/lakesim/operations.h"
#include "tools/lakesim/properties.h"

#include <errno.h>
#include <stdio.h>

SimFault sim_create_file(SimRequest *request) {
    g_autoptr(GHashTable) attributes = NULL;
    g_autoptr(SimSpool) empty = NULL;
    SimFault fault;
    if ((fault = sim_take_attributes(request, false, &attributes)) || (fault = sim_spool_new(&empty)))
        return fault;
    return sim_store_publish(request->path, empty, attributes, &request->node);
}

SimFault sim_create_directory(SimRequest *request) {
    g_autoptr(GHashTable) attributes = NULL;
    SimFault fault = sim_take_attributes(request, true, &attributes);
    return fault ? fault : sim_store_make_directory(request->path, attributes, &request->node);
}

static SimFault check_destination(SimRequest *request, const char *from, const SimNode *source) {
    const char *to = request->path;
    if (g_str_has_prefix(to, from) && (to[strlen(from)] == '/' || to[strlen(from)] == '\0'))
        return SIM_RENAME_INTO_ITSELF;
    g_autofree char *parent = g_path_get_dirname(to);
    if (!sim_store_is_directory(parent))
        return SIM_NO_DESTINATION_PARENT;
    SimFault fault = sim_check_conditions(request, &request->node,
                                          sim_switch(SIM_RENAME_EXISTS_412) ? SIM_TO_CHANGE : SIM_TO_CREATE);
    if (!fault && request->node.exists && request->node.is_directory != source->is_directory)
        return SIM_RENAME_KINDS_DIFFER;
    return fault;
}

/* As `mv` does, aims inside a destination that is a directory. */
static SimFault aim_inside(SimRequest *request, const char *from) {
    g_autofree char *directory = request->path;
    request->path = g_strconcat(directory, strrchr(from, '/'), NULL);
    return sim_store_open(request->path, &request->node);
}

SimFault sim_rename(SimRequest *request) {
    bool legacy = sim_parameter_is(request, "mode", "legacy");
    if (!legacy && sim_parameter(request, "mode") && !sim_parameter_is(request, "mode", "posix"))
        return sim_refuse(request, SIM_BAD_PARAMETER, "mode");
    if (sim_parameter(request, "resource"))
        return sim_refuse(request, SIM_UNSUPPORTED_HEADER, "x-ms-rename-source");
    g_autofree char *from = NULL;
    g_auto(SimNode) source = {0};
    const char *header = sim_header(request, "x-ms-rename-source");
    g_autofree char *without_sas = g_strndup(header, strcspn(header, "?"));
    SimFault fault;
    if ((fault = sim_open_source(request, without_sas, &from, &source)) ||
        (fault = sim_onelake_check_writable(request, from)))
        return fault;
    if (!legacy && request->node.is_directory && (fault = aim_inside(request, from)))
        return fault;
    bool new_metadata = sim_header(request, "x-ms-properties") != NULL;
    if ((fault = check_destination(request, from, &source)) ||
        (new_metadata && (fault = sim_take_metadata(request, source.attributes))))
        return fault;

    if (rename(from, request->path) != 0)
        return errno == ENOTEMPTY && sim_switch(SIM_NONEMPTY_ALREADY_EXISTS) ? SIM_PATH_EXISTS
                                                                             : sim_fault_from_errno(errno);
    sim_store_discard(request->path, &request->node);
    bool new_version = sim_switch(SIM_RENAME_CHANGES_ETAG);
    if ((new_metadata || new_version) && (fault = sim_store_save(&source, new_version)))
        return fault;
    sim_reply_version(request, &source);
    return SIM_OK;
}

SimFault sim_delete_path(SimRequest *request) {
    return sim_store_remove(request->path, &request->node, sim_parameter_is(request, "recursive", "true"));
}

SimFault sim_set_properties(SimRequest *request) {
    sim_take_content_headers(request, request->node.attributes);
    return sim_set_metadata(request);
}

SimFault sim_set_access(SimRequest *request) {
    if (sim_settings.onelake)
        return sim_refuse(request, SIM_BAD_PARAMETER, "OneLake does not support setAccessControl");
    SimFault fault = sim_change_access(request);
    return fault ? fault : sim_store_save(&request->node, false);
}
