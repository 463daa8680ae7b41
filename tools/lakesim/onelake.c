#include "tools/lakesim/onelake.h"

#include "tools/lakesim/conditions.h"
#include "tools/lakesim/names.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool mixes_name_and_guid(char *const *segments) {
    return g_uuid_string_is_valid(segments[0]) != g_uuid_string_is_valid(segments[1]);
}

void sim_onelake_match_type(char *path) {
    if (!sim_settings.onelake || sim_path_depth(path) < 2)
        return;
    g_auto(GStrv) segments = g_strsplit(path, "/", 3);
    const char *item = segments[1], *type = strrchr(item, '.');
    g_autoptr(GDir) items = type ? g_dir_open(segments[0], 0, NULL) : NULL;
    for (const char *name; items && (name = g_dir_read_name(items));)
        if (g_ascii_strcasecmp(name, item) == 0 && strncmp(name, item, type - item) == 0)
            for (char *at = strchr(path, '/') + 1; *name;)
                *at++ = *name++;
}

bool sim_onelake_hides(const char *path) {
    if (!sim_settings.onelake || sim_path_depth(path) != 2)
        return false;
    g_auto(GStrv) segments = g_strsplit(path, "/", 2);
    return g_str_equal(segments[0], ".") ? g_file_test(path, G_FILE_TEST_IS_SYMLINK) : mixes_name_and_guid(segments);
}

bool sim_is_shortcut(const char *path, const SimNode *node) {
    return sim_settings.onelake && node->is_directory && sim_path_depth(path) > 3 &&
           g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

static bool is_read_only(const char *workspace, const char *item) {
    g_autofree char *path = g_build_filename(workspace, item, NULL);
    g_autofree char *named = realpath(path, NULL);
    struct stat status;
    return named && (g_str_has_suffix(named, ".Warehouse") || g_str_has_suffix(named, ".warehouse") ||
                     (stat(named, &status) == 0 && !(status.st_mode & S_IWUSR)));
}

SimFault sim_onelake_check_item(SimRequest *request, const char *path) {
    if (!sim_settings.onelake || sim_path_depth(path) < 2)
        return SIM_OK;
    g_auto(GStrv) segments = g_strsplit(path, "/", 3);
    if (mixes_name_and_guid(segments))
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
    if (is_read_only(segments[0], segments[1]))
        return sim_refuse(request, SIM_MANAGED_PATH, "the item is read-only");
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
