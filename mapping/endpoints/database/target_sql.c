/* pre_sql and post_sql. */
#include "mapping/endpoints/database/source_query.h"
#include "mapping/endpoints/database/target.h"

/* Nothing may end the transaction, or a load that then failed would stay half done. */
static gboolean check_statement(const LgWriteRules *rules, const char *sql, GError **error) {
    GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOTALL;
    if (g_regex_match_simple("^\\W*(commit|rollback|abort|begin|start|end|prepare)\\b|^\\W*set\\b.*autocommit", sql,
                             flags, 0))
        return lg_fail(error, LG_ERROR_USAGE, "the whole load is one transaction, which this would end; remove it");
    return !rules->commits_at_ddl ||
           g_regex_match_simple("^\\W*(insert|update|delete|replace|merge|select|with|set|call|do)\\b", sql, flags,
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
        g_autoptr(GPtrArray) values = g_ptr_array_new();
        g_autofree char *sql = lg_db_query_bind(target->load->odbc, node->text, target->base.spec->scope->parameters,
                                                false, values, error);
        if (!sql || !check_statement(target->load->rules, sql, error)) {
            lg_yaml_prefix_error(node, error);
            return FALSE;
        }
        g_ptr_array_add(values, NULL);
        lg_load_step_add(steps, g_steal_pointer(&sql), key)->values = g_strdupv((GStrv)values->pdata);
    }
    return nodes != NULL;
}
