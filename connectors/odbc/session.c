#include "connectors/odbc/session.h"

#include "connectors/odbc/fetch.h"
#include "connectors/odbc/secrets.h"

enum { MOST_DIAGNOSTICS = 4, LONGEST_DIAGNOSTIC = 4096 };

/* A driver ignores the keys of other drivers. Debian has PostgreSQL's log statements and values to a file in /tmp that
 * all may read, and without NumericAs that driver makes up a scale for a NUMERIC that has none. */
#define SESSION_KEYS "CommLog=0", "NumericAs=-1"
static const char *const session_keys[] = {SESSION_KEYS, NULL};
static const char *const reading_keys[] = {SESSION_KEYS, "UseDeclareFetch=1", "Fetch=4096", "NO_CACHE=1",
                                           "StepAPI=1",  "NoCreat=1",         NULL};

static LgErrorCode classify(const char *state) {
    static const struct {
        const char *prefix;
        LgErrorCode code;
    } classes[] = {
        {"08", LG_ERROR_UNAVAILABLE},  {"HYT", LG_ERROR_UNAVAILABLE}, {"40003", LG_ERROR_UNAVAILABLE},
        {"57P", LG_ERROR_UNAVAILABLE}, {"28", LG_ERROR_DENIED},       {"42501", LG_ERROR_DENIED},
        {"42S02", LG_ERROR_NOT_FOUND}, {"42P01", LG_ERROR_NOT_FOUND}, {"22", LG_ERROR_DATA},
        {"23", LG_ERROR_DATA},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        if (g_str_has_prefix(state, classes[i].prefix))
            return classes[i].code;
    return LG_ERROR_FAILED;
}

static gboolean check(const LgOdbc *odbc, SQLSMALLINT type, SQLHANDLE handle, SQLRETURN result, const char *doing,
                      GError **error) {
    if (SQL_SUCCEEDED(result) || result == SQL_NO_DATA)
        return TRUE;
    g_autoptr(GString) words = g_string_new(NULL);
    LgErrorCode code = LG_ERROR_FAILED;
    char state[SQL_SQLSTATE_SIZE + 1] = "", text[LONGEST_DIAGNOSTIC] = "";
    SQLINTEGER native;
    SQLSMALLINT length;
    for (int i = 1; i <= MOST_DIAGNOSTICS; i++) {
        SQLRETURN found =
            lg_sql.GetDiagRec(type, handle, i, (SQLCHAR *)state, &native, (SQLCHAR *)text, sizeof text, &length);
        if (!SQL_SUCCEEDED(found))
            break;
        code = code == LG_ERROR_FAILED ? classify(state) : code;
        g_string_append_printf(words, "%s%s (%s)", i > 1 ? "\n  " : "", g_strchomp(text), state);
    }
    g_autofree char *clean = lg_secrets_scrub(odbc->secrets, words->len ? words->str : "the driver gave no reason");
    return lg_fail(error, code, "%s: %s: %s", odbc->connection->name, doing, clean);
}

gboolean lg_odbc_check(const LgOdbc *odbc, SQLRETURN result, const char *doing, GError **error) {
    return check(odbc, SQL_HANDLE_DBC, odbc->handle, result, doing, error);
}

static gboolean allocate(LgOdbc *odbc, GError **error) {
    return (SQL_SUCCEEDED(lg_sql.AllocHandle(SQL_HANDLE_ENV, NULL, &odbc->environment)) &&
            SQL_SUCCEEDED(lg_sql.SetEnvAttr(odbc->environment, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0)) &&
            SQL_SUCCEEDED(lg_sql.AllocHandle(SQL_HANDLE_DBC, odbc->environment, &odbc->handle))) ||
           lg_fail(error, LG_ERROR_FAILED, "%s: unixODBC cannot start", odbc->connection->name);
}

static gboolean sign_in(LgOdbc *odbc, char *connection_string, GError **error) {
    uintptr_t seconds = (odbc->connection->connect_timeout + G_TIME_SPAN_SECOND - 1) / G_TIME_SPAN_SECOND;
    lg_sql.SetConnectAttr(odbc->handle, SQL_ATTR_LOGIN_TIMEOUT, (SQLPOINTER)seconds, 0);
    SQLRETURN result = lg_sql.DriverConnect(odbc->handle, NULL, (SQLCHAR *)connection_string, SQL_NTS, NULL, 0, NULL,
                                            SQL_DRIVER_NOPROMPT);
    if (!lg_odbc_check(odbc, result, "cannot connect", error))
        return FALSE;
    if (odbc->connection->read_only) /* Only a hint, which a driver may not know. */
        lg_sql.SetConnectAttr(odbc->handle, SQL_ATTR_ACCESS_MODE, (SQLPOINTER)SQL_MODE_READ_ONLY, 0);
    char name[128] = "";
    result = lg_sql.GetInfo(odbc->handle, SQL_DBMS_NAME, name, sizeof name, NULL);
    odbc->dialect = lg_dialect_find(name);
    return lg_odbc_check(odbc, result, "cannot tell which database this is", error);
}

/* The user's own keys stand. Ours go first, where a stray brace cannot make them part of a password. */
static char *add_keys(const char *connection_string, const char *const *keys) {
    GString *all = g_string_new(NULL);
    for (; *keys; keys++) {
        g_autofree char *pattern = g_strdup_printf("(^|;)\\s*%.*s\\s*=", (int)strcspn(*keys, "="), *keys);
        if (!g_regex_match_simple(pattern, connection_string, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            g_string_append_printf(all, "%s;", *keys);
    }
    return g_string_free(g_string_append(all, connection_string), FALSE);
}

gboolean lg_odbc_find_id(LgOdbc *odbc, GError **error) {
    if (!odbc->dialect->find_id)
        return TRUE;
    g_auto(GStrv) cells = lg_db_fetch_all(odbc, odbc->dialect->find_id, NULL, error);
    odbc->id = cells && *cells ? g_ascii_strtoull(*cells, NULL, 10) : 0;
    return cells != NULL;
}

/* The driver takes a character set only as it connects, and the last that it is given. */
static gboolean insist_on_utf8mb4(LgOdbc *odbc, const char *connection_string, GError **error) {
    g_auto(GStrv) cells = lg_db_fetch_all(odbc, "SELECT @@character_set_results", NULL, error);
    if (!cells || !g_strcmp0(*cells, "utf8mb4"))
        return cells != NULL;
    lg_sql.Disconnect(odbc->handle);
    g_autofree char *amended = g_strconcat(connection_string, ";CHARSET=utf8mb4", NULL);
    return sign_in(odbc, amended, error);
}

static LgOdbc *open_session(const LgConnection *connection, const char *const *keys, GCancellable *cancel,
                            GError **error) {
    g_autofree char *connection_string = lg_secret_read(&connection->connection_string, error);
    if (!connection_string || !lg_sql_load(error)) {
        g_prefix_error(error, "%s: ", connection->name);
        return NULL;
    }
    g_autoptr(LgOdbc) odbc = g_new(LgOdbc, 1);
    *odbc = (LgOdbc){.connection = connection, .cancel = cancel, .secrets = lg_odbc_find_secrets(connection_string)};
    g_autofree char *complete = add_keys(connection_string, keys);
    if (!allocate(odbc, error) || !sign_in(odbc, complete, error))
        return NULL;
    /* That driver's own cancel is never safe. */
    if (odbc->dialect->needs_utf8mb4 && !(insist_on_utf8mb4(odbc, complete, error) && lg_odbc_find_id(odbc, error)))
        return NULL;
    return g_steal_pointer(&odbc);
}

LgOdbc *lg_odbc_connect(const LgConnection *connection, GCancellable *cancel, GError **error) {
    return open_session(connection, session_keys, cancel, error);
}

LgOdbc *lg_odbc_connect_to_read(const LgConnection *connection, GCancellable *cancel, GError **error) {
    return open_session(connection, reading_keys, cancel, error);
}

void lg_odbc_interrupt(const LgOdbc *odbc) {
    g_autoptr(LgOdbc) other = odbc->id ? lg_odbc_connect(odbc->connection, NULL, NULL) : NULL;
    g_autoptr(LgStatement) statement = other ? lg_statement_new(other, NULL) : NULL;
    g_autofree char *sql = g_strdup_printf("%s (%" G_GUINT64_FORMAT ")", odbc->dialect->interrupt ?: "", odbc->id);
    if (statement)
        lg_statement_execute(statement, sql, NULL, "cannot interrupt", NULL);
}

gboolean lg_odbc_begin(LgOdbc *odbc, GError **error) {
    SQLRETURN result = lg_sql.SetConnectAttr(odbc->handle, SQL_ATTR_AUTOCOMMIT, (SQLPOINTER)SQL_AUTOCOMMIT_OFF, 0);
    return lg_odbc_check(odbc, result, "cannot begin a transaction", error);
}

gboolean lg_odbc_probe(const LgConnection *connection, GError **error) {
    g_autoptr(LgOdbc) odbc = lg_odbc_connect(connection, NULL, error);
    return odbc != NULL;
}

void lg_odbc_free(LgOdbc *odbc) {
    if (odbc->dialect) {
        lg_sql.EndTran(SQL_HANDLE_DBC, odbc->handle, SQL_ROLLBACK);
        lg_sql.Disconnect(odbc->handle);
    }
    if (odbc->handle)
        lg_sql.FreeHandle(SQL_HANDLE_DBC, odbc->handle);
    if (odbc->environment)
        lg_sql.FreeHandle(SQL_HANDLE_ENV, odbc->environment);
    g_ptr_array_unref(odbc->secrets);
    g_free(odbc);
}

static void interrupt(GCancellable *cancel, void *data) {
    const LgStatement *statement = data;
    if (statement->odbc->id)
        lg_odbc_interrupt(statement->odbc);
    else
        lg_sql.Cancel(statement->handle);
}

LgStatement *lg_statement_new(LgOdbc *odbc, GError **error) {
    SQLHSTMT handle;
    if (!lg_odbc_check(odbc, lg_sql.AllocHandle(SQL_HANDLE_STMT, odbc->handle, &handle), "cannot make a statement",
                       error))
        return NULL;
    LgStatement *statement = g_new(LgStatement, 1);
    *statement = (LgStatement){handle, odbc};
    if (odbc->cancel)
        statement->cancel_handler = g_cancellable_connect(odbc->cancel, G_CALLBACK(interrupt), statement, NULL);
    return statement;
}

gboolean lg_statement_check(const LgStatement *statement, SQLRETURN result, const char *doing, GError **error) {
    return lg_check_cancel(statement->odbc->cancel, error) &&
           check(statement->odbc, SQL_HANDLE_STMT, statement->handle, result, doing, error);
}

gboolean lg_statement_execute(LgStatement *statement, const char *sql, const char *const *values, const char *doing,
                              GError **error) {
    SQLRETURN result = SQL_SUCCESS;
    for (int i = 0; SQL_SUCCEEDED(result) && values && values[i]; i++)
        result = lg_sql.BindParameter(statement->handle, i + 1, SQL_PARAM_INPUT, SQL_C_CHAR, SQL_VARCHAR,
                                      MAX(strlen(values[i]), 1), 0, (SQLPOINTER)values[i], 0, NULL);
    gboolean done =
        lg_statement_check(statement, result, doing, error) &&
        lg_statement_check(statement, lg_sql.ExecDirect(statement->handle, (SQLCHAR *)sql, SQL_NTS), doing, error);
    lg_sql.FreeStmt(statement->handle, SQL_RESET_PARAMS);
    return done;
}

void lg_statement_free(LgStatement *statement) {
    g_cancellable_disconnect(statement->odbc->cancel, statement->cancel_handler);
    lg_sql.FreeHandle(SQL_HANDLE_STMT, statement->handle);
    g_free(statement);
}
