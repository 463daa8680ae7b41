/* The rows of a merge, on their way into its stage. */
#include "mapping/endpoints/database/target_values.h"

/* A row that the table cannot take fails the run: to leave it out would keep a stored row that is out of date. */
void lg_table_stage_screen(const LgMergeWriter *merge, LgContext *context, LgBatch *batch) {
    const LgMergeColumns *columns = &merge->columns;
    for (size_t i = 0; i < batch->n_columns && !context->stop; i++)
        lg_batch_values(context, batch, i);
    if (context->stop)
        return;
    lg_batch_drop_failed(context, batch);
    lg_table_values_screen((const LgTableTarget *)columns->target, context, batch,
                           columns->deletes < 0 ? NULL : lg_batch_values(context, batch, columns->deletes));
    if (context->stop || !context->row_errors->len)
        return;
    const LgRowError *first = &g_array_index(context->row_errors, LgRowError, 0);
    lg_context_stop(context, LG_ERROR_DATA, "cannot merge into %s: %s", columns->target->location.shown,
                    first->message);
    context->stop_origin = batch->origins[first->row];
}

static LgColumn filled(LgContext *context, LgType type, int64_t value, size_t n_rows) {
    LgColumn column = lg_column_new(context, type, n_rows);
    for (size_t row = 0; row < n_rows; row++)
        ((int64_t *)column.values)[row] = value;
    return column;
}

static LgColumn run_start(const LgTableTarget *target, LgContext *context, size_t n_rows) {
    const LgTableColumn *from = target->written->pdata[target->merge->columns.from];
    int64_t start = target->base.spec->scope->started +
                    (from->type.local ? g_date_time_get_utc_offset(target->base.session->started) : 0);
    return filled(context, from->type, start - start % from->tick, n_rows);
}

static gboolean send_changes(LgTableTarget *target, LgContext *context, LgChange *const *changes, size_t n_rows,
                             GError **error) {
    const LgMergeColumns *columns = &target->merge->columns;
    LgColumn *all = lg_arena_new(&context->arena, LgColumn, target->written->len);
    LgColumn *staged = lg_arena_new(&context->arena, LgColumn, target->bindings->len);
    LgOrigin *origins = lg_arena_new(&context->arena, LgOrigin, n_rows);
    lg_changes_unpack(columns, context, changes, n_rows, columns->n_fed, all);
    size_t count = 0;
    staged[count++] = filled(context, (LgType){LG_INT32}, 0, n_rows);
    staged[count++] = filled(context, (LgType){LG_INT32}, 0, n_rows);
    for (size_t row = 0; row < n_rows; row++) {
        ((int64_t *)staged[1].values)[row] = changes[row]->deletes;
        origins[row] = changes[row]->origin;
    }
    for (size_t i = 0; i < columns->n_fed; i++)
        staged[count++] = all[columns->fed[i]];
    if (count < target->bindings->len)
        staged[count++] = run_start(target, context, n_rows);
    g_auto(LgBuffer) rows = {target->base.session->pool};
    lg_table_values_pack(target, staged, count, n_rows, &rows);
    return lg_table_target_send(target, &rows, origins, n_rows, error);
}

/* A collation may take for one key what lakegate takes for two, and then either row might win. */
static gboolean check_keys(const LgTableTarget *target, GError **error) {
    const LgMergeColumns *columns = &target->merge->columns;
    g_autoptr(GString) keys = g_string_new(NULL);
    bool has_text = false;
    for (size_t i = 0; i < columns->n_keys; i++) {
        lg_sql_list_add(keys, ", ", LG_STAGED "%zu", i);
        has_text |= columns->keys[i].type.id == LG_TEXT;
    }
    if (!has_text)
        return TRUE;
    g_autofree char *sql =
        g_strdup_printf("SELECT %s FROM %s GROUP BY %s HAVING COUNT(*) > 1", keys->str, target->stage, keys->str);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&target->load->lock);
    g_auto(GStrv) rows = lg_db_fetch_all(target->load->odbc, sql, NULL, error);
    const char *key = rows ? *rows : NULL;
    return rows &&
           (!key || lg_fail(error, LG_ERROR_DATA,
                            "cannot merge into %s: rows spell a key with \"%s\" in ways that the table takes for "
                            "the same\n  make them agree, as with UPPER() or RTRIM()",
                            target->base.location.shown, key));
}

gboolean lg_table_stage_fill(LgMergeWriter *merge, GError **error) {
    LgTableTarget *target = (LgTableTarget *)merge->columns.target;
    g_auto(LgContext) context;
    lg_context_init(&context, target->base.session->pool);
    for (size_t first = 0; first < merge->changes.count; first += LG_BATCH_ROWS) {
        lg_arena_reset(&context.arena);
        if (!send_changes(target, &context, merge->changes.all + first,
                          MIN(LG_BATCH_ROWS, merge->changes.count - first), error))
            return FALSE;
    }
    return !merge->changes.count || check_keys(target, error);
}
