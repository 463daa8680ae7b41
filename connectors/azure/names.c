/* Where a path lies in the lake, and what may be done there. No requests. */
#include "connectors/azure/lake.h"
#include "connectors/onelake.h"

#define MAX_PATH_UNITS 1024

gboolean lg_lake_is_onelake(const LgLake *lake) {
    return lake->connection->type == LG_CONNECTION_ONELAKE;
}

char *lg_lake_location(const LgLake *lake, const char *path) {
    return lg_store_join(lake->connection->root, path);
}

unsigned lg_lake_count_parts(const char *location) {
    unsigned parts = *location != '\0';
    for (; *location; location++)
        parts += *location == '/';
    return parts;
}

unsigned lg_lake_depth(const LgLake *lake, const char *path) {
    return lg_lake_count_parts(lake->connection->root) + lg_lake_count_parts(path);
}

char *lg_lake_head(const char *location, unsigned depth) {
    const char *end = location;
    for (; depth && *end; depth--)
        end += 1 + strcspn(end + 1, "/");
    return g_strndup(location, end - location);
}

gboolean lg_lake_check_name(const LgLake *lake, const char *path, GError **error) {
    g_autofree char *location = lg_lake_location(lake, path);
    if (!g_utf8_validate(location, -1, NULL))
        return lg_fail(error, LG_ERROR_INVALID, "a name in a lake must be UTF-8");
    const char *flaw = lg_lake_is_onelake(lake) ? lg_onelake_flaw(location) : NULL;
    if (flaw)
        return lg_fail(error, LG_ERROR_INVALID, "%s", flaw);
    const char *inside = location + strcspn(location, "/");
    unsigned units = 0; /* Of UTF-16, in which the service counts. */
    for (const char *at = location; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (g_unichar_iscntrl(c) || c == 0xFFFE || c == 0xFFFF)
            return lg_fail(error, LG_ERROR_INVALID, "a name in a lake cannot hold control characters");
        if (c == '\\')
            return lg_fail(error, LG_ERROR_INVALID, "a name in a lake cannot hold a backslash");
        if (c == '.' && at > inside && (at[1] == '/' || !at[1]))
            return lg_fail(error, LG_ERROR_INVALID, "a name in a lake cannot end with a dot");
        if (at > inside)
            units += c > 0xFFFF ? 2 : 1;
    }
    return units <= MAX_PATH_UNITS ||
           lg_fail(error, LG_ERROR_TOO_LONG, "a path in a lake can have at most %d characters", MAX_PATH_UNITS);
}

static gboolean check_item_takes_writes(const LgLake *lake, const char *path, GError **error) {
    g_autofree char *location = lg_lake_location(lake, path);
    g_autofree char *item = lg_lake_head(location, 2);
    const char *type = strrchr(strchr(item, '/'), '.');
    return !type || (g_ascii_strcasecmp(type, ".Warehouse") != 0 && g_ascii_strcasecmp(type, ".DataWarehouse") != 0) ||
           lg_fail(error, LG_ERROR_READ_ONLY, "a Warehouse takes writes only through SQL");
}

gboolean lg_lake_check_writable(LgStore *store, const char *path, LgObjectKind kind, GError **error) {
    LgLake *lake = (LgLake *)store;
    unsigned depth = lg_lake_depth(lake, path);
    if (lg_lake_is_onelake(lake) && depth <= LG_ONELAKE_MANAGED_DEPTH)
        return lg_fail(error, LG_ERROR_FORBIDDEN,
                       "Fabric manages workspaces, items and their top folders; write below one, such as "
                       "<workspace>/<item>.Lakehouse/Files/");
    if (!lg_lake_check_name(lake, path, error))
        return FALSE;
    if (depth > LG_LAKE_MAX_DEPTH)
        return lg_fail(error, LG_ERROR_TOO_LONG, "a path in a lake can have at most %d parts", LG_LAKE_MAX_DEPTH);
    if (lg_lake_is_onelake(lake))
        return check_item_takes_writes(lake, path, error);
    return depth > 1 || lg_fail(error, LG_ERROR_FORBIDDEN,
                                "only filesystems are at this level, and they are made and removed in Azure; "
                                "write inside one");
}

char *lg_lake_url(LgStore *store, const char *path) {
    LgLake *lake = (LgLake *)store;
    g_autofree char *location = lg_lake_location(lake, path);
    g_autofree char *encoded = lg_url_encode(location);
    const char *endpoint = lake->connection->dfs_endpoint, *host = strstr(endpoint, "://") + strlen("://");
    int filesystem = (int)strcspn(encoded, "/");
    return g_strdup_printf("%s://%.*s%s%s%s", g_str_has_prefix(endpoint, "https") ? "abfss" : "abfs", filesystem,
                           encoded, filesystem ? "@" : "", host, encoded[filesystem] ? encoded + filesystem : "/");
}
