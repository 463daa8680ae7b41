#include "tools/lakesim/names.h"

#include "tools/lakesim/onelake.h"

#define LONGEST_NAME 1024 /* UTF-16 units. */
#define DEEPEST_NAME 61

static bool is_filesystem_name(const char *name) {
    if (sim_settings.onelake)
        return name[0] != '.';
    size_t length = strlen(name);
    if (g_str_equal(name, "$web") || g_str_equal(name, "$logs"))
        return true;
    return length >= 3 && length <= 63 && strspn(name, G_CSET_a_2_z G_CSET_DIGITS "-") == length && name[0] != '-' &&
           name[length - 1] != '-' && !strstr(name, "--");
}

static size_t utf16_length(const char *text) {
    size_t units = 0;
    for (; *text; text = g_utf8_next_char(text))
        units += g_utf8_get_char(text) > 0xFFFF ? 2 : 1;
    return units;
}

SimFault sim_path_clean(const char *text, char **path) {
    if (!g_utf8_validate(text, -1, NULL))
        return SIM_BAD_URI;
    for (const char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at))
            return SIM_BAD_URI;

    g_auto(GStrv) segments = g_strsplit_set(text, "/\\", -1);
    g_autoptr(GString) clean = g_string_new(NULL);
    for (char **segment = segments; *segment; segment++) {
        size_t length = strlen(*segment);
        if (length == 0)
            continue;
        if (clean->len == 0 && !is_filesystem_name(*segment))
            return SIM_BAD_NAME;
        while (length > 0 && (*segment)[length - 1] == '.')
            length--;
        if (length == 0)
            return SIM_BAD_URI;
        if (clean->len > 0)
            g_string_append_c(clean, '/');
        g_string_append_len(clean, *segment, length);
    }
    if (utf16_length(sim_path_name(clean->str)) > LONGEST_NAME || sim_path_depth(clean->str) > DEEPEST_NAME + 1)
        return SIM_OUT_OF_RANGE;
    *path = g_strdup(clean->len ? clean->str : ".");
    sim_onelake_match_type(*path);
    return SIM_OK;
}

SimFault sim_path_from_url(const char *encoded, bool account_optional, char **path) {
    g_autofree char *text = g_uri_unescape_segment(encoded, strchrnul(encoded, '?'), NULL);
    if (!text || text[0] != '/')
        return SIM_BAD_URI;
    const char *rest = strchrnul(text + 1, '/');
    g_autofree char *first = g_strndup(text + 1, rest - (text + 1));
    bool has_account = g_str_equal(first, sim_settings.account);
    if (account_optional && (!has_account || sim_store_is_directory(first)))
        return sim_path_clean(text, path);
    return has_account ? sim_path_clean(rest, path) : SIM_BAD_URI;
}

SimFault sim_path_below(const SimRequest *request, const char *name, char **path) {
    g_autofree char *joined = g_strconcat(request->path, "/", name, NULL);
    return sim_path_clean(joined, path);
}

unsigned sim_path_depth(const char *path) {
    unsigned depth = !g_str_equal(path, ".");
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

const char *sim_path_name(const char *path) {
    const char *slash = strchrnul(path, '/');
    return *slash ? slash + 1 : slash;
}
