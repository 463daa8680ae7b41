/* A merge. The winning rows go into a stage, a temporary table with the table's own types, and a few statements do the
 * rest. The stage's columns have names that the table's lack, so none needs a table's name in front. */
#include "mapping/endpoints/database/target_values.h"

#define DELETES LG_STAGED "deletes"
#define BEGINS LG_STAGED "begins"
#define MET LG_STAGED "met" /* 0 for a new key, 1 for a stored one, and 2 if it begins another version of that. */

enum { INDEXED_PREFIX = 100 };

static const char doing[] = "cannot merge";

typedef struct {
    LgTableTarget *target;
    const LgMergeColumns *columns;
    GPtrArray *staged; /* LgTableColumn: those that are fed, then those that a new version takes from the old. */
    GPtrArray *texts;  /* Owns the pieces of SQL. */
    const char *stage, *on;
} Plan;

static const char *keep(const Plan *plan, char *text) {
    g_ptr_array_add(plan->texts, text);
    return text;
}

#define SQL(...) keep(plan, g_strdup_printf(__VA_ARGS__))

static const LgTableColumn *column_at(const Plan *plan, gssize position) {
    return plan->target->written->pdata[position];
}

static const LgTableColumn *staged(const Plan *plan, size_t i) {
    return plan->staged->pdata[i];
}

/* A stored value, or the incoming one, in a form that compares as lakegate's values do. */
static const char *comparable(const Plan *plan, size_t i, bool is_incoming) {
    const LgWriteRules *rules = plan->target->load->rules;
    const char *name = is_incoming ? SQL(LG_STAGED "%zu", i) : staged(plan, i)->sql;
    if (staged(plan, i)->type.id == LG_TEXT)
        return keep(plan, lg_sql_fill(rules->as_bytes, "text", name, NULL));
    bool is_order = i >= plan->columns->n_compared;
    return is_order && rules->has_affinity && staged(plan, i)->type.id == LG_DECIMAL ? SQL("%s + 0", name) : name;
}

/* Whether the incoming newest_by stands in that relation to the stored one. A stored NULL is oldest. */
static const char *is_newer(const Plan *plan, const char *relation, const char *without) {
    size_t i = plan->columns->n_compared;
    if (plan->columns->newest_by < 0)
        return without;
    return SQL("(%s IS NULL OR %s %s %s)", staged(plan, i)->sql, comparable(plan, i, true), relation,
               comparable(plan, i, false));
}

static const char *differs(const Plan *plan) {
    GString *list = g_string_new(NULL);
    for (size_t i = plan->columns->n_keys; i < plan->columns->n_compared; i++) {
        const char *name = staged(plan, i)->sql;
        lg_sql_list_add(list, " OR ",
                        "(%s <> %s OR %s IS NULL AND " LG_STAGED "%zu IS NOT NULL OR %s IS NOT NULL AND " LG_STAGED
                        "%zu IS NULL)",
                        comparable(plan, i, false), comparable(plan, i, true), name, i, name, i);
    }
    return keep(plan, g_string_free(list->len ? list : g_string_append(list, "1 = 0"), FALSE));
}

/* Sets the table's columns from the stage's, or the other way. */
static const char *assignments(const Plan *plan, size_t first, size_t end, bool to_stage) {
    GString *list = g_string_new(NULL);
    for (size_t i = first; i < end; i++)
        if (to_stage)
            g_string_append_printf(list, ", " LG_STAGED "%zu = %s", i, staged(plan, i)->sql);
        else
            lg_sql_list_add(list, ", ", "%s = " LG_STAGED "%zu", staged(plan, i)->sql, i);
    return keep(plan, g_string_free(list, FALSE));
}

static void update(const Plan *plan, bool of_stage, const char *set, const char *where, size_t *n_changed) {
    LgTableTarget *target = plan->target;
    char *sql = lg_sql_fill(target->load->rules->update, "table", of_stage ? plan->stage : target->sql, "other",
                            of_stage ? target->sql : plan->stage, "set", set, "on", plan->on, "where", where, NULL);
    lg_load_step_add(target->after, sql, doing)->n_changed = n_changed;
}

static void plan_replacing(const Plan *plan) {
    LgTableTarget *target = plan->target;
    const LgMergeColumns *columns = plan->columns;
    const char *in_time = is_newer(plan, ">=", "1 = 1");
    update(plan, true, MET " = 1", DELETES " = 0", NULL);
    if (columns->deletes >= 0)
        lg_load_step_add(target->after,
                         g_strdup_printf("DELETE FROM %s WHERE EXISTS (SELECT 1 FROM %s WHERE %s AND " DELETES
                                         " = 1 AND %s)",
                                         target->sql, plan->stage, plan->on, in_time),
                         doing)
            ->n_changed = &target->n_deleted;
    if (columns->n_fed > columns->n_keys)
        update(plan, false, assignments(plan, columns->n_keys, columns->n_fed, false),
               SQL(DELETES " = 0 AND %s AND (%s OR %s)", in_time, is_newer(plan, ">", "1 = 0"), differs(plan)),
               &target->n_updated);
}

static const char *beginning(const Plan *plan) {
    return plan->columns->is_dated ? SQL(LG_STAGED "%zu", plan->columns->n_compared) : BEGINS;
}

static void plan_history(const Plan *plan) {
    const LgMergeColumns *columns = plan->columns;
    const char *to = column_at(plan, columns->to)->sql;
    const char *flag = columns->current < 0 ? NULL : column_at(plan, columns->current)->sql;
    const char *is_current =
        flag ? SQL("(%s = '1' OR %s IS NULL AND %s IS NULL)", flag, flag, to) : SQL("%s IS NULL", to);
    const char *wins = SQL("%s AND %s", is_current, is_newer(plan, ">=", "1 = 1"));
    const char *end = SQL("%s = %s%s", to, beginning(plan), flag ? SQL(", %s = '0'", flag) : "");

    /* A late row does not bring a deleted key back. */
    update(plan, true, MET " = 1",
           SQL("(%s OR NOT %s%s)", is_current, is_newer(plan, ">", "1 = 1"),
               columns->is_dated ? SQL(" OR %s < %s", beginning(plan), to) : ""),
           NULL);
    update(plan, true, SQL(MET " = 2%s", assignments(plan, columns->n_fed, plan->staged->len, true)),
           SQL(DELETES " = 0 AND %s AND (%s)", wins, differs(plan)), NULL);
    update(plan, false, end, SQL(MET " = 2 AND %s", wins), &plan->target->n_updated);
    if (columns->deletes >= 0)
        update(plan, false, end, SQL(DELETES " = 1 AND %s", wins), &plan->target->n_deleted);
    if (columns->newest_by >= 0)
        update(plan, false, assignments(plan, columns->n_compared, columns->n_fed, false),
               SQL(DELETES " = 0 AND %s AND %s", is_current, is_newer(plan, ">", NULL)), &plan->target->n_updated);
}

static void plan_insert(const Plan *plan, int met, size_t *n_changed) {
    const LgMergeColumns *columns = plan->columns;
    g_autoptr(GString) names = g_string_new(NULL), values = g_string_new(NULL);
    for (size_t i = 0; i < plan->staged->len; i++) {
        lg_sql_list_add(names, ", ", "%s", staged(plan, i)->sql);
        lg_sql_list_add(values, ", ", LG_STAGED "%zu", i);
    }
    const gssize kept[] = {columns->from, columns->to, columns->current};
    const char *begun[] = {beginning(plan), "NULL", "'1'"};
    for (size_t i = 0; i < G_N_ELEMENTS(kept) && kept[i] >= 0; i++) {
        lg_sql_list_add(names, ", ", "%s", column_at(plan, kept[i])->sql);
        lg_sql_list_add(values, ", ", "%s", begun[i]);
    }
    char *sql = g_strdup_printf("INSERT INTO %s (%s) SELECT %s FROM %s WHERE " MET " = %d AND " DELETES " = 0",
                                plan->target->sql, names->str, values->str, plan->stage, met);
    lg_load_step_add(plan->target->after, sql, doing)->n_changed = n_changed;
}

static const char *indexed_keys(const Plan *plan) {
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < plan->columns->n_keys; i++) {
        const LgTableColumn *key = staged(plan, i);
        lg_sql_list_add(list, ", ", LG_STAGED "%zu", i);
        if (plan->target->load->rules->indexes_prefixes && lg_type_storage(key->type) == LG_STORAGE_VIEW &&
            key->most_length > INDEXED_PREFIX)
            g_string_append_printf(list, "(%d)", INDEXED_PREFIX);
    }
    return keep(plan, g_string_free(list, FALSE));
}

static bool begins_at_start(const LgMergeColumns *columns) {
    return columns->from >= 0 && !columns->is_dated;
}

static void plan_stage(const Plan *plan) {
    LgTableTarget *target = plan->target;
    const LgWriteRules *rules = target->load->rules;
    g_autoptr(GString) selected = g_string_new("0 AS " MET ", 0 AS " DELETES), names = g_string_new(MET ", " DELETES);
    lg_table_values_bind(target, (LgType){LG_INT32});
    lg_table_values_bind(target, (LgType){LG_INT32});
    for (size_t i = 0; i < plan->staged->len; i++) {
        g_string_append_printf(selected, ", %s AS " LG_STAGED "%zu", staged(plan, i)->sql, i);
        if (i >= plan->columns->n_fed)
            continue;
        g_string_append_printf(names, ", " LG_STAGED "%zu", i);
        lg_table_values_bind(target, staged(plan, i)->type);
    }
    if (begins_at_start(plan->columns)) {
        g_string_append_printf(selected, ", %s AS " BEGINS, column_at(plan, plan->columns->from)->sql);
        g_string_append(names, ", " BEGINS);
        lg_table_values_bind(target, (LgType){LG_TIMESTAMP});
    }
    /* The outer join takes NOT NULL and identity off the columns. */
    const char *from = SQL("(SELECT COUNT(*) AS " LG_STAGED "none FROM %s WHERE 1 = 0) " LG_STAGED
                           "none LEFT JOIN %s ON 1 = 0 WHERE 1 = 0",
                           target->sql, target->sql);
    const char *keys = indexed_keys(plan);
    lg_load_step_add(target->setup,
                     lg_sql_fill(rules->create_stage, "stage", plan->stage, "columns", selected->str, "from", from,
                                 "keys", keys, NULL),
                     "cannot make a temporary table to merge from");
    if (rules->index_stage)
        lg_load_step_add(target->after, lg_sql_fill(rules->index_stage, "stage", plan->stage, "keys", keys, NULL),
                         doing);
    target->insert_head = g_strdup_printf("INSERT INTO %s (%s) VALUES ", plan->stage, names->str);
}

static void list_staged(Plan *plan) {
    const LgMergeColumns *columns = plan->columns;
    GString *on = g_string_new(NULL);
    for (size_t i = 0; i < columns->n_fed; i++)
        g_ptr_array_add(plan->staged, (void *)column_at(plan, (gssize)columns->fed[i]));
    for (size_t i = 0; i < columns->n_keys; i++)
        lg_sql_list_add(on, " AND ", "%s = " LG_STAGED "%zu", staged(plan, i)->sql, i);
    plan->on = keep(plan, g_string_free(on, FALSE));
    for (guint i = 0; columns->from >= 0 && i < plan->target->all->len; i++) {
        LgTableColumn *column = plan->target->all->pdata[i];
        guint at;
        bool is_history = g_ptr_array_find(plan->target->written, column, &at) &&
                          (at == columns->from || at == columns->to || at == columns->current);
        if (!column->fills_itself && !is_history && !g_ptr_array_find(plan->staged, column, NULL))
            g_ptr_array_add(plan->staged, column);
    }
}

static void plan_steps(Plan *plan) {
    LgTableTarget *target = plan->target;
    const char *prefix = target->load->rules->stage_prefix;
    plan->stage = SQL("%slakegate_stage_%u", prefix ? prefix : "", target->load->tables->len);
    list_staged(plan);
    plan_stage(plan);
    (plan->columns->from >= 0 ? plan_history : plan_replacing)(plan);
    if (plan->columns->from >= 0)
        plan_insert(plan, 2, NULL);
    plan_insert(plan, 0, &target->n_inserted);
}

LgWriter *lg_table_merge_new(LgTableTarget *target, GError **error) {
    for (guint i = 0; i < target->all->len; i++) {
        const char *name = ((LgTableColumn *)target->all->pdata[i])->name;
        if (g_ascii_strncasecmp(name, LG_STAGED, strlen(LG_STAGED)) == 0) {
            (void)lg_fail(error, LG_ERROR_USAGE, "a merge keeps names like \"%s\" for itself; rename that column",
                          name);
            return NULL;
        }
    }
    LgMergeWriter *merge = lg_merge_writer_new(&target->base, target->shape, lg_table_stage_fill, error);
    if (!merge)
        return NULL;
    merge->screen = lg_table_stage_screen;
    g_autoptr(GPtrArray) columns = g_ptr_array_new(), texts = g_ptr_array_new_with_free_func(g_free);
    Plan plan = {target, &merge->columns, columns, texts};
    plan_steps(&plan);
    target->merge = merge;
    target->stage = g_strdup(plan.stage);
    return &merge->base;
}
