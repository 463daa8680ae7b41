#include "connectors/onelake.h"

char *lg_onelake_endpoint(const char *api, const char *region, const char *workspace_id) {
    if (!workspace_id)
        return g_strdup_printf("https://%s%sonelake.%s." LG_ONELAKE_DOMAIN, region ? region : "", region ? "-" : "",
                               api);
    g_autoptr(GString) id = g_string_ascii_down(g_string_new(workspace_id));
    g_string_replace(id, "-", "", 0);
    return g_strdup_printf("https://%s.z%.2s.%s." LG_ONELAKE_DOMAIN, id->str, id->str, api);
}

char *lg_onelake_complete(const char *location) {
    g_auto(GStrv) parts = g_strsplit(location, "/", 3);
    if (g_strv_length(parts) < 2 || strchr(parts[1], '.') || g_uuid_string_is_valid(parts[1]))
        return g_strdup(location);
    return g_strconcat(parts[0], "/", parts[1], ".Lakehouse", parts[2] ? "/" : NULL, parts[2], NULL);
}

const char *lg_onelake_flaw(const char *location) {
    g_auto(GStrv) parts = g_strsplit(location, "/", 3);
    if (g_strv_length(parts) < 2)
        return NULL;
    gboolean by_guid = g_uuid_string_is_valid(parts[0]);
    if (by_guid != g_uuid_string_is_valid(parts[1]))
        return "give workspace and item both by name, or both by GUID with no type after it";
    const char *type = strrchr(parts[1], '.');
    return by_guid || (type && type != parts[1]) ? NULL : "an item's name ends with its type, as in Main.Lakehouse";
}
