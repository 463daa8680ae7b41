#include "mapping/jobs/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#define BUSY_TIMEOUT_MS 30000

/* Entry N takes a journal from schema version N to N + 1. */
static const char *const migrations[] = {
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, name TEXT NOT NULL, number INTEGER NOT NULL,"
    "                   outcome TEXT, UNIQUE (name, number))",
};

struct LgJournal {
    char *state_dir;
    sqlite3 *db;
    GMutex mutex; /* Keeps other threads' statements out of a transaction. */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static gboolean fail(LgJournal *journal, GError **error) {
    return lg_fail(error, LG_ERROR_FAILED, "cannot use the job journal in %s: %s", journal->state_dir,
                   sqlite3_errmsg(journal->db));
}

static gboolean execute(LgJournal *journal, const char *sql, GError **error) {
    return sqlite3_exec(journal->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail(journal, error);
}

/* Commits the open transaction if `ok`, else rolls it back. */
static gboolean conclude(LgJournal *journal, gboolean ok, GError **error) {
    if (ok && execute(journal, "COMMIT", error))
        return TRUE;
    execute(journal, "ROLLBACK", NULL);
    return FALSE;
}

/* What a statement's ?1, ?2 and ?3 stand for, as far as it uses them. */
typedef struct {
    const char *name;
    uint64_t number;
    const char *text;
} Arguments;

typedef void (*TakeRow)(sqlite3_stmt *row, void *data);

static gboolean query(LgJournal *journal, const char *sql, Arguments arguments, TakeRow take, void *data,
                      GError **error) {
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(journal->db, sql, -1, &statement, NULL) != SQLITE_OK)
        return fail(journal, error);
    sqlite3_bind_text(statement, 1, arguments.name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 2, (sqlite3_int64)arguments.number);
    sqlite3_bind_text(statement, 3, arguments.text, -1, SQLITE_STATIC);

    int result;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW)
        if (take)
            take(statement, data);
    return result == SQLITE_DONE || fail(journal, error);
}

static void take_number(sqlite3_stmt *row, void *number) {
    *(uint64_t *)number = sqlite3_column_int64(row, 0);
}

static void collect_number(sqlite3_stmt *row, void *numbers) {
    uint64_t number = sqlite3_column_int64(row, 0);
    g_array_append_val(numbers, number);
}

static void collect_text(sqlite3_stmt *row, void *texts) {
    g_ptr_array_add(texts, g_strdup((const char *)sqlite3_column_text(row, 0)));
}

static gboolean migrate(LgJournal *journal, GError **error) {
    uint64_t version = 0;
    if (!query(journal, "PRAGMA user_version", (Arguments){0}, take_number, &version, error))
        return FALSE;
    if (version > G_N_ELEMENTS(migrations))
        return lg_fail(error, LG_ERROR_FAILED,
                       "the job journal in %s was written by a newer lakegate (schema %" G_GUINT64_FORMAT
                       "; this one reads up to %zu)\n  upgrade lakegate, or set another state_dir",
                       journal->state_dir, version, G_N_ELEMENTS(migrations));
    if (version == 0 && !execute(journal, "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL", error))
        return FALSE;

    for (; version < G_N_ELEMENTS(migrations); version++) {
        g_autofree char *sql = g_strdup_printf("BEGIN IMMEDIATE; %s; PRAGMA user_version = %" G_GUINT64_FORMAT,
                                               migrations[version], version + 1);
        if (!conclude(journal, execute(journal, sql, error), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean open_database(LgJournal *journal, GError **error) {
    g_autofree char *path = g_build_filename(journal->state_dir, "journal.db", NULL);
    if (sqlite3_open(path, &journal->db) != SQLITE_OK)
        return fail(journal, error);
    sqlite3_busy_timeout(journal->db, BUSY_TIMEOUT_MS);

    /* Only a checkpoint syncs. Without one at each close, a short log is replayed at each open, which is cheaper. */
    sqlite3_db_config(journal->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return migrate(journal, error) &&
           execute(journal, "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 100", error);
}

LgJournal *lg_journal_open(const char *state_dir, GError **error) {
    g_autofree char *jobs = g_build_filename(state_dir, "jobs", NULL);
    int folder = g_mkdir_with_parents(jobs, 0700) == 0 ? open(jobs, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0) {
        lg_fail_errno(error, errno, "cannot use %s as state_dir", state_dir);
        return NULL;
    }
    g_autoptr(LgJournal) journal = g_new0(LgJournal, 1);
    g_mutex_init(&journal->mutex);
    journal->state_dir = g_strdup(state_dir);

    /* Processes open in turn: SQLite does not wait out a rival's switch to write-ahead logging. */
    flock(folder, LOCK_EX);
    gboolean opened = open_database(journal, error);
    close(folder);
    return opened ? g_steal_pointer(&journal) : NULL;
}

void lg_journal_free(LgJournal *journal) {
    sqlite3_close(journal->db);
    g_mutex_clear(&journal->mutex);
    g_free(journal->state_dir);
    g_free(journal);
}

const char *lg_journal_state_dir(const LgJournal *journal) {
    return journal->state_dir;
}

char *lg_journal_path(const LgJournal *journal, const char *name, uint64_t number, const char *file) {
    g_autofree char *digits = g_strdup_printf("%" G_GUINT64_FORMAT, number);
    return g_build_filename(journal->state_dir, "jobs", name, digits, file, NULL);
}

static void remove_folder(const LgJournal *journal, const char *name, uint64_t number) {
    g_autofree char *path = lg_journal_path(journal, name, number, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return;
    for (const char *entry; (entry = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, entry, NULL);
        unlink(file);
    }
    rmdir(path);
}

static gboolean add_run(LgJournal *journal, const char *name, LgPrepareRun prepare, void *data, GError **error) {
    uint64_t number = 0;
    if (!query(journal,
               "INSERT INTO runs (name, number) SELECT ?1, coalesce(max(number), 0) + 1 FROM runs WHERE name = ?1"
               " RETURNING number",
               (Arguments){name}, take_number, &number, error))
        return FALSE;

    remove_folder(journal, name, number); /* A crash before the commit leaves one behind. */
    g_autofree char *folder = lg_journal_path(journal, name, number, NULL);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return lg_fail_errno(error, errno, "cannot make %s", folder);
    return prepare(number, data, error);
}

gboolean lg_journal_add(LgJournal *journal, const char *name, LgPrepareRun prepare, void *data, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&journal->mutex);
    return execute(journal, "BEGIN IMMEDIATE", error) &&
           conclude(journal, add_run(journal, name, prepare, data, error), error);
}

gboolean lg_journal_end(LgJournal *journal, const char *name, uint64_t number, LgRunState state, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&journal->mutex);
    return query(journal, "UPDATE runs SET outcome = ?3 WHERE name = ?1 AND number = ?2 AND outcome IS NULL",
                 (Arguments){name, number, lg_run_state_name(state)}, NULL, NULL, error);
}

static GArray *query_numbers(LgJournal *journal, const char *sql, Arguments arguments, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&journal->mutex);
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    return query(journal, sql, arguments, collect_number, numbers, error) ? g_steal_pointer(&numbers) : NULL;
}

gboolean lg_journal_prune(LgJournal *journal, const char *name, uint64_t number, uint64_t keep, GError **error) {
    keep = MAX(keep, 1); /* The newest run is what the next is numbered from. */
    if (number <= keep)
        return TRUE;
    g_autoptr(GArray) removed = query_numbers(
        journal, "DELETE FROM runs WHERE name = ?1 AND number <= ?2 AND outcome NOT NULL RETURNING number",
        (Arguments){name, number - keep}, error);
    for (guint i = 0; removed && i < removed->len; i++)
        remove_folder(journal, name, g_array_index(removed, uint64_t, i));
    return removed != NULL;
}

GPtrArray *lg_journal_names(LgJournal *journal, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&journal->mutex);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!query(journal, "SELECT DISTINCT name FROM runs ORDER BY name", (Arguments){0}, collect_text, names, error))
        return NULL;
    return g_steal_pointer(&names);
}

GArray *lg_journal_numbers(LgJournal *journal, const char *name, LgRunSelection selection, GError **error) {
    static const char *const queries[] = {
        [LG_RUNS_ALL] = "SELECT number FROM runs WHERE name = ?1 ORDER BY number",
        [LG_RUNS_UNFINISHED] = "SELECT number FROM runs WHERE name = ?1 AND outcome IS NULL ORDER BY number",
        [LG_RUNS_LATEST] = "SELECT number FROM runs WHERE name = ?1 ORDER BY number DESC LIMIT 1",
    };
    return query_numbers(journal, queries[selection], (Arguments){name}, error);
}
