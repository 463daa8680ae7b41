#include "connectors/odbc/secrets.h"

#include "connectors/setting.h"

static void add_value(GPtrArray *secrets, const char *value) {
    g_ptr_array_add(secrets, g_strstrip(g_strdup(value)));
    size_t length = strlen(value);
    if (value[0] != '{' || value[length - 1] != '}')
        return;
    GString *inner = g_string_new_len(value + 1, (gssize)length - 2);
    g_ptr_array_add(secrets, g_strdup(inner->str));
    g_string_replace(inner, "}}", "}", 0);
    g_ptr_array_add(secrets, g_string_free(inner, FALSE));
}

GPtrArray *lg_odbc_find_secrets(const char *connection_string) {
    GPtrArray *secrets = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(secrets, g_strdup(connection_string));
    g_autoptr(GRegex) attribute =
        g_regex_new("(?:([^=;]*)=)?\\s*(\\{(?:[^}]|\\}\\})*+\\}|[^;]+)?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(attribute, connection_string, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *value = g_match_info_fetch(match, 2);
        /* A value with no name is the rest of a password that has a semicolon. */
        if (value && *value && (!*name || lg_setting_sounds_secret(name)))
            add_value(secrets, value);
    }
    return secrets;
}
