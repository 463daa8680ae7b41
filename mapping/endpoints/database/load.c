#include "mapping/endpoints/database/load.h"

#include "common/log.h"

gboolean lg_load_run(const LgLoad *load, const char *sql, const char *const *values, const char *doing,
                     size_t *n_changed, GError **error) {
    g_autoptr(LgStatement) statement = lg_statement_new(load->odbc, error);
    if (!statement || !lg_statement_execute(statement, sql, values, doing, error))
        return FALSE;
    SQLLEN count = 0;
    if (n_changed && SQL_SUCCEEDED(lg_sql.RowCount(statement->handle, &count)))
        *n_changed += MAX(count, 0);
    return TRUE;
}

static gboolean commit(LgRowTransaction *self, gboolean *is_refused, GError **error) {
    LgLoad *load = (LgLoad *)self;
    load->odbc->cancel = NULL; /* It is too late. */
    g_autoptr(GError) failure = NULL;
    SQLRETURN result = lg_sql.EndTran(SQL_HANDLE_DBC, load->odbc->handle, SQL_COMMIT);
    if (!lg_odbc_check(load->odbc, result, "cannot commit", &failure))
        *is_refused = load->rules->is_embedded || lg_error_is(failure, LG_ERROR_DATA);
    load->is_settled = !*is_refused;
    if (load->is_settled)
        g_ptr_array_set_size(load->undo, 0);
    for (guint i = 0; !failure && i < load->after_commit->len; i++)
        if (!lg_load_run(load, load->after_commit->pdata[i], NULL, "cannot give the new table its name", NULL,
                         &failure))
            g_prefix_error(&failure, "the rows are committed, but this is still to be done: %s\n  ",
                           (char *)load->after_commit->pdata[i]);
    if (!failure)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

static void free_load(LgRowTransaction *self) {
    LgLoad *load = (LgLoad *)self;
    load->odbc->cancel = NULL;
    /* DDL would commit whatever was not rolled back. */
    bool can_undo = SQL_SUCCEEDED(lg_sql.EndTran(SQL_HANDLE_DBC, load->odbc->handle, SQL_ROLLBACK));
    for (guint i = load->undo->len; i-- > 0;)
        if (!can_undo || !lg_load_run(load, load->undo->pdata[i], NULL, "cannot undo", NULL, NULL))
            lg_log(LG_LOG_ERROR, "%s: this is still to be done: %s", self->connection->name,
                   (char *)load->undo->pdata[i]);
    lg_odbc_free(load->odbc);
    g_ptr_array_unref(load->tables);
    g_ptr_array_unref(load->after_commit);
    g_ptr_array_unref(load->undo);
    g_clear_error(&load->failure);
    g_mutex_clear(&load->lock);
    g_free(load);
}

static gboolean begin(LgLoad *load, LgPublication *publication, GError **error) {
    if (!load->rules)
        return lg_fail(error, LG_ERROR_USAGE,
                       "%s: lakegate writes only to PostgreSQL, MySQL, MariaDB, SQLite, SQL Server and Oracle",
                       load->base.connection->name);
    for (const char *const *setting = load->rules->settings; *setting; setting++)
        if (!lg_load_run(load, *setting, NULL, "cannot set up the session", NULL, error))
            return FALSE;
    return !publication ||
           (lg_odbc_begin(load->odbc, error) && lg_publication_set_transaction(publication, &load->base, error));
}

LgLoad *lg_load_join(const LgTarget *target, GError **error) {
    const LgConnection *connection = target->location.connection;
    LgLoad *load = target->publication ? (LgLoad *)lg_publication_transaction(target->publication, connection) : NULL;
    if (load)
        return load;
    LgOdbc *odbc = lg_odbc_connect(connection, target->session->cancel, error);
    if (!odbc)
        return NULL;
    load = g_new(LgLoad, 1);
    *load = (LgLoad){{connection, commit, free_load},
                     odbc,
                     odbc->dialect->write,
                     .tables = g_ptr_array_new_with_free_func(g_free),
                     .after_commit = g_ptr_array_new_with_free_func(g_free),
                     .undo = g_ptr_array_new_with_free_func(g_free)};
    g_mutex_init(&load->lock);
    if (begin(load, target->publication, error))
        return load;
    free_load(&load->base);
    return NULL;
}
