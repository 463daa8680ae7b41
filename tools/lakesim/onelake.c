#include "tools/lakesim/onelake.h"

#include "tools/lakesim/conditions.h"
#include "tools/lakesim/names.h"

SimFault sim_onelake_check_item(SimRequest *request, const char *path) {
    if (!sim_settings.onelake || sim_path_depth(path) < 2)
        return SIM_OK;
    g_auto(GStrv) segments = g_strsplit(path, "/", 3);
    if (g_uuid_string_is_valid(segments[0]) && !g_uuid_string_is_valid(segments[1]))
        return SIM_MIXED_NAME_AND_GUID;
    g_autofree char *item = g_build_filename(segments[0], segments[1], NULL);
    return sim_store_is_directory(item) ? SIM_OK : sim_refuse(request, SIM_NO_ITEM, item);
}

SimFault sim_onelake_check_writable(SimRequest *request, const char *path) {
    if (!sim_settings.onelake)
        return SIM_OK;
    unsigned depth = sim_path_depth(path);
    if (depth == 3 && sim_parameter_is(request, "resource", "directory")) {
        g_auto(SimNode) node = {0};
        if (!sim_store_stat(path, &node) && sim_check_conditions(request, &node, SIM_TO_CREATE) == SIM_PATH_EXISTS)
            return SIM_PATH_EXISTS;
    }
    if (depth < 4)
        return sim_refuse(request, SIM_MANAGED_PATH, "Fabric manages workspaces, items and their top folders");
    g_auto(GStrv) segments = g_strsplit(path, "/", 4);
    const char *type = strrchr(segments[1], '.');
    if (type && g_ascii_strcasecmp(type, ".Warehouse") == 0)
        return sim_refuse(request, SIM_MANAGED_PATH, "a Warehouse is read-only");
    g_autofree char *managed = g_build_filename(segments[0], segments[1], segments[2], NULL);
    return sim_store_is_directory(managed) ? SIM_OK
                                           : sim_refuse(request, SIM_MANAGED_PATH, "the item has no such top folder");
}

void sim_onelake_reply_rejected(SimRequest *request) {
    static const char *const ignored[] = {"x-ms-owner", "x-ms-group",          "x-ms-permissions",
                                          "x-ms-acl",   "x-ms-encryption-key", "x-ms-access-tier"};
    if (!sim_settings.onelake)
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        if (sim_header(request, ignored[i]))
            g_string_append_printf(names, "%s%s", names->len ? "," : "", ignored[i]);
    sim_reply_header(request, "x-ms-rejected-headers", names->str);
}
