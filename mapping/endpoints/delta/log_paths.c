/* From the URIs in a log to paths in the table's store. */
#include "mapping/endpoints/delta/log.h"

static bool is_absolute(const char *uri) {
    return *uri == '/' || g_uri_peek_scheme(uri);
}

/* One spelling for an absolute URI, decoded: /path for a local file, else //host/filesystem/path. NULL if malformed. */
static char *place_of(const char *uri) {
    const char *rest = *uri == '/' ? uri : strchr(uri, ':') + 1;
    if (g_str_has_prefix(rest, "///"))
        rest += 2;
    if (!g_str_has_prefix(rest, "//"))
        return g_uri_unescape_string(rest, NULL);

    const char *authority = rest + 2, *path = strchrnul(authority, '/');
    const char *at = memchr(authority, '@', path - authority), *host = at ? at + 1 : authority;
    g_autoptr(GString) place = g_string_append_len(g_string_new("//"), host, path - host);
    g_string_replace(g_string_ascii_down(place), ".blob.", ".dfs.", 1);
    if (at)
        g_string_append_len(g_string_append_c(place, '/'), authority, at - authority);
    return g_uri_unescape_string(g_string_append(place, path)->str, NULL);
}

/* The path of `place` if it lies below `folder`, else NULL. */
static char *path_below(LgStore *store, const char *folder, const char *place) {
    g_autofree char *url = lg_store_url(store, folder);
    g_autofree char *base = url ? place_of(url) : NULL;
    if (!base)
        return NULL;
    size_t length = strlen(base) - (g_str_has_suffix(base, "/") ? 1 : 0);
    return strncmp(place, base, length) == 0 && place[length] == '/' ? lg_store_join(folder, place + length + 1) : NULL;
}

/* A path in the store or, starting with a slash, a place outside it. */
static char *locate(const LgDeltaTable *table, const char *uri, GError **error) {
    while (g_str_has_prefix(uri, "./"))
        uri += 2;
    g_autofree char *decoded = is_absolute(uri) ? place_of(uri) : g_uri_unescape_string(uri, NULL);
    if (!decoded || !*decoded) {
        g_set_error(error, LG_ERROR, LG_ERROR_DATA, "%s: the log is damaged: \"%.*s\" is not a valid path", table->name,
                    (int)strcspn(uri, "?"), uri);
        return NULL;
    }
    if (!is_absolute(uri))
        return lg_store_join(table->root, decoded);
    char *path = path_below(table->store, table->root, decoded);
    path = path ? path : path_below(table->store, "", decoded);
    return path ? path : g_strconcat("/", decoded, NULL);
}

char *lg_delta_resolve(const LgDeltaTable *table, const char *uri, GError **error) {
    g_autofree char *path = locate(table, uri, error);
    if (!path || lg_store_path_is_valid(path))
        return g_steal_pointer(&path);
    g_set_error(error, LG_ERROR, LG_ERROR_DATA,
                "%s: the log names %.*s, which is not a plain path inside the table's connection\n"
                "  if the table is a shallow clone, read the original or make a deep clone",
                table->name, (int)strcspn(uri, "?"), uri);
    return NULL;
}

char *lg_delta_file_key(const LgDeltaTable *table, const json_t *body, GError **error) {
    const char *uri = lg_delta_text(body, "path");
    bool is_whole = uri && strlen(uri) == json_string_length(json_object_get(body, "path"));
    g_autofree char *place = locate(table, is_whole ? uri : "", error);
    const json_t *vector = json_object_get(body, "deletionVector");
    const char *storage = lg_delta_text(vector, "storageType"), *where = lg_delta_text(vector, "pathOrInlineDv");
    if (!place || !storage || !where)
        return g_steal_pointer(&place);
    return g_strdup_printf("%s//%s%s@%" G_GINT64_FORMAT, place, storage, where, lg_delta_number(vector, "offset"));
}
