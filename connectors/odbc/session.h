/* A session with a database, and its statements. Errors hold the driver's words, without secrets.
 * Threads: one at a time for a session; any may fire its GCancellable. */
#pragma once
#include "connectors/connection.h"
#include "connectors/odbc/dialect.h"
#include "connectors/odbc/library.h"

typedef struct {
    SQLHDBC handle;
    const LgConnection *connection;
    const LgDialect *dialect; /* NULL until it is connected. */
    GCancellable *cancel;

    /* Private. */
    SQLHENV environment;
    GPtrArray *secrets;
    uint64_t id; /* The server's for the session, or 0. */
} LgOdbc;

/* Each statement commits by itself until lg_odbc_begin(). Borrows its arguments. */
LgOdbc *lg_odbc_connect(const LgConnection *connection, GCancellable *cancel, GError **error);

/* The same, with the driver set to stream results and to make no file. */
LgOdbc *lg_odbc_connect_to_read(const LgConnection *connection, GCancellable *cancel, GError **error);

/* Lets a cancel reach a fetch too. Call it in a transaction: outside one, a pool may change the session behind it. */
gboolean lg_odbc_find_id(LgOdbc *odbc, GError **error);

/* Ends the statement that is running, if that call found a number for the session. Best effort. Threads: any. */
void lg_odbc_interrupt(const LgOdbc *odbc);

/* From here on nothing lasts unless SQLEndTran() commits it. */
gboolean lg_odbc_begin(LgOdbc *odbc, GError **error);

/* Judges the `result` of a call on the session's handle. Fails with "<connection>: <doing>: <the driver's words>". A
 * lost connection or a timeout is LG_ERROR_UNAVAILABLE. SQL_NO_DATA is no failure. */
gboolean lg_odbc_check(const LgOdbc *odbc, SQLRETURN result, const char *doing, GError **error);

/* Rolls back what is not committed. Free its statements first. */
void lg_odbc_free(LgOdbc *odbc);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgOdbc, lg_odbc_free)

/* The session's GCancellable interrupts whatever it is doing. */
typedef struct {
    SQLHSTMT handle;
    LgOdbc *odbc;
    gulong cancel_handler; /* Private. */
} LgStatement;

LgStatement *lg_statement_new(LgOdbc *odbc, GError **error);

/* As lg_odbc_check(), for a call on the statement's handle. */
gboolean lg_statement_check(const LgStatement *statement, SQLRETURN result, const char *doing, GError **error);

/* Runs `sql`, whose ? marks take `values` as text. `values` ends with NULL, or is NULL. */
gboolean lg_statement_execute(LgStatement *statement, const char *sql, const char *const *values, const char *doing,
                              GError **error);

void lg_statement_free(LgStatement *statement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgStatement, lg_statement_free)
