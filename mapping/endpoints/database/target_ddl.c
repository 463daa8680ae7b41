/* Creating a table, and adding columns to one. */
#include "mapping/endpoints/database/target.h"

static gboolean check_length(const LgTableTarget *target, const char *name, GError **error) {
    size_t most = target->load->rules->longest_name;
    return !most || strlen(name) <= most ||
           lg_yaml_fail(target->base.spec->node, error,
                        "this database would cut the name \"%s\" to %zu bytes; shorten it", name, most);
}

static char *quote_beside(const LgTableTarget *target, const char *schema, const char *name) {
    GString *sql = g_string_new(NULL);
    if (schema) {
        lg_dialect_quote(target->load->odbc->dialect, sql, schema);
        g_string_append_c(sql, '.');
    }
    lg_dialect_quote(target->load->odbc->dialect, sql, name);
    return g_string_free(sql, FALSE);
}

gboolean lg_table_target_choose_name(LgTableTarget *target, GError **error) {
    const LgDbTable *table = target->table;
    for (guint i = 0; i < target->all->len; i++) {
        const LgTableColumn *column = target->all->pdata[i];
        if (column->is_new && !check_length(target, column->name, error))
            return FALSE;
    }
    if (table->exists || !target->load->rules->commits_at_ddl) {
        target->sql = g_strdup(table->sql);
        return table->exists || check_length(target, table->name, error);
    }
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, table->name, -1);
    target->work_name = g_strdup_printf("lakegate_new_%.16s", hash);
    target->sql = quote_beside(target, table->schema, target->work_name);
    g_autofree char *name =
        quote_beside(target, target->load->rules->renames_in_place ? NULL : table->schema, table->name);
    target->rename = g_strdup_printf("ALTER TABLE %s RENAME TO %s", target->sql, name);
    return TRUE;
}

static void add_first(LgTableTarget *target, char *sql, const char *doing, char *undo) {
    lg_load_step_add(target->setup, sql, doing)->undo = undo;
    g_ptr_array_insert(target->setup, 0, g_ptr_array_steal_index(target->setup, target->setup->len - 1));
}

static void plan_create(LgTableTarget *target) {
    const LgWriteRules *rules = target->load->rules;
    g_autoptr(GString) columns = g_string_new(NULL), keys = g_string_new(NULL);
    for (guint i = 0; i < target->all->len; i++) {
        const LgTableColumn *column = target->all->pdata[i];
        lg_sql_list_add(columns, ", ", "%s %s", column->sql, column->declared);
    }
    const LgMergeColumns *merge = target->merge ? &target->merge->columns : NULL;
    for (size_t i = 0; merge && merge->from < 0 && i < merge->n_keys; i++)
        lg_sql_list_add(keys, ", ", "%s", ((LgTableColumn *)target->written->pdata[merge->fed[i]])->sql);
    if (keys->len)
        g_string_append_printf(columns, ", PRIMARY KEY (%s)", keys->str);
    add_first(target,
              g_strdup_printf("CREATE TABLE %s (%s)%s", target->sql, columns->str,
                              rules->table_options ? rules->table_options : ""),
              "cannot create the table", g_strdup_printf("DROP TABLE %s", target->sql));
    if (target->work_name && rules->claim) /* A run that was killed leaves it, empty. */
        add_first(target, g_strdup_printf("DROP TABLE IF EXISTS %s", target->sql), "cannot create the table", NULL);
}

static void plan_alter(LgTableTarget *target) {
    const char *doing = "cannot add a column (that needs the table to itself, so this run cannot also read it)";
    guint n_steps = target->setup->len;
    for (guint i = target->all->len; i-- > 0;) {
        const LgTableColumn *column = target->all->pdata[i];
        if (column->is_new)
            add_first(target, g_strdup_printf("ALTER TABLE %s ADD %s %s", target->sql, column->sql, column->declared),
                      doing, g_strdup_printf("ALTER TABLE %s DROP COLUMN %s", target->sql, column->sql));
    }
    if (target->setup->len > n_steps && target->load->rules->before_alter)
        add_first(target, g_strdup(target->load->rules->before_alter), doing, NULL);
}

void lg_table_target_plan_ddl(LgTableTarget *target) {
    if (target->table->exists)
        plan_alter(target);
    else if (target->all->len)
        plan_create(target);
}
