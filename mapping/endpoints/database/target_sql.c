/* pre_sql and post_sql. */
#include "mapping/endpoints/database/target.h"

#define QUOTED "'[^']*+'|\"[^\"]*+\"|`[^`]*+`|--[^\\n]*+|/\\*(?!M?!)[\\s\\S]*?\\*/"

static gboolean bind_parameters(const LgParameters *parameters, const char *text, GString *sql, GStrvBuilder *values,
                                GError **error) {
    g_autoptr(GRegex) quoted = g_regex_new(QUOTED, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    for (int at = 0, quote_end = 0; text[at];) {
        g_autoptr(GMatchInfo) match = NULL;
        if (at >= quote_end && strchr("'\"`-/", text[at]) && g_regex_match_full(quoted, text, -1, at, 0, &match, NULL))
            g_match_info_fetch_pos(match, 0, NULL, &quote_end);
        g_autofree char *name = NULL;
        size_t length = lg_parameter_reference(text + at, &name);
        const char *value = length ? lg_parameters_get(parameters, name, at < quote_end ? NULL : error) : NULL;
        if (length && !value && at >= quote_end)
            return FALSE;
        if (value && at < quote_end)
            return lg_fail(error, LG_ERROR_USAGE, "the parameter %s is bound as a value, so take it out of quotes",
                           name);
        g_string_append_c(sql, value ? '?' : text[at]);
        if (value)
            g_strv_builder_add(values, value);
        at += value ? (int)length : 1;
    }
    return TRUE;
}

/* Nothing may end the transaction, or a load that then failed would stay half done. */
static gboolean check_statement(const LgWriteRules *rules, const char *sql, GError **error) {
    g_autoptr(GRegex) quoted = g_regex_new(QUOTED, G_REGEX_RAW, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(quoted, sql, -1, 0, " ", 0, NULL);
    GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_CASELESS;
    if (g_regex_match_simple(";\\s*\\S", bare, flags, 0))
        return lg_fail(error, LG_ERROR_USAGE, "this is more than one statement; give them as a list");
    if (g_regex_match_simple("^\\W*(commit|rollback|abort|begin|start|end|prepare)\\b|^\\W*set\\b.*autocommit", bare,
                             flags, 0))
        return lg_fail(error, LG_ERROR_USAGE, "the whole load is one transaction, which this would end; remove it");
    return !rules->commits_at_ddl ||
           g_regex_match_simple("^\\W*(insert|update|delete|replace|merge|select|with|set|call|do)\\b", bare, flags,
                                0) ||
           lg_fail(error, LG_ERROR_USAGE,
                   "this database commits at such a statement, so a load that failed could not be taken back\n"
                   "  use DELETE in place of TRUNCATE, and change tables outside the mapping");
}

gboolean lg_table_target_add_sql(LgTableTarget *target, GPtrArray *steps, const LgYaml *list, const char *key,
                                 GError **error) {
    g_autoptr(GPtrArray) nodes = list ? lg_keys_scalars(list, key, error) : g_ptr_array_new();
    for (guint i = 0; nodes && i < nodes->len; i++) {
        const LgYaml *node = nodes->pdata[i];
        g_autoptr(GString) sql = g_string_new(NULL);
        g_autoptr(GStrvBuilder) values = g_strv_builder_new();
        if (!bind_parameters(target->base.spec->scope->parameters, node->text, sql, values, error) ||
            !check_statement(target->load->rules, sql->str, error)) {
            lg_yaml_prefix_error(node, error);
            return FALSE;
        }
        lg_load_step_add(steps, g_strdup(sql->str), key)->values = g_strv_builder_end(values);
    }
    return nodes != NULL;
}
