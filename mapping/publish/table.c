#include "mapping/publish/table.h"

#include "common/log.h"
#include "common/units.h"
#include "mapping/endpoints/delta/snapshot.h"

#define MOST_TRIES 100
#define FIRST_PAUSE (10 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE G_TIME_SPAN_SECOND
#define LOG_READING_MEMORY (256 * LG_MIB)

/* LG_LANDED_UNKNOWN while nothing has its version. No other commit has the same text, which holds the run's id. */
static gboolean find_out(const LgAction *commit, LgLanded *landed, GError **error) {
    g_autoptr(LgObject) there = NULL;
    if (!lg_transfer_find(commit->to.store, commit->to.path, &there, error))
        return FALSE;
    *landed = there ? LG_LANDED_NO : LG_LANDED_UNKNOWN;
    if (!there || there->size != strlen(commit->body))
        return TRUE;
    g_autofree char *text = g_malloc0(there->size + 1);
    if (!lg_store_read(commit->to.store, there, 0, there->size, text, NULL, error))
        return FALSE;
    if (g_str_equal(text, commit->body))
        *landed = LG_LANDED_YES;
    return TRUE;
}

/* Succeeds only if the outcome is certain. */
static gboolean send_commit(const LgAction *commit, const char *tag, LgLanded *landed, GError **error) {
    g_autoptr(GPtrArray) content = lg_content_new(g_bytes_new(commit->body, strlen(commit->body)));
    g_autoptr(GError) failure = NULL;
    g_autoptr(LgObject) stored = lg_store_put(commit->to.store, commit->to.path, content,
                                              &(LgCommit){{.absent = true}, .tag = tag}, NULL, &failure);
    *landed = LG_LANDED_YES;
    if (stored ||
        (!lg_error_is(failure, LG_ERROR_UNAVAILABLE) && find_out(commit, landed, NULL) && *landed != LG_LANDED_UNKNOWN))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

gboolean lg_table_commit(LgTableChange *change, LgRecord *record, LgAction *commit, GError **error) {
    GTimeSpan pause = FIRST_PAUSE;
    for (unsigned n_tries = 1;; n_tries++) {
        LgLanded landed;
        if (!send_commit(commit, record->id, &landed, error) ||
            !lg_record_advance(record, landed == LG_LANDED_YES ? LG_STAGE_FORWARD : LG_STAGE_STAGING, error))
            return FALSE;
        if (landed == LG_LANDED_YES)
            return TRUE;
        if (n_tries == MOST_TRIES)
            return lg_fail(error, LG_ERROR_STALE, "other writers committed to %s first, %d times in a row",
                           commit->shown, MOST_TRIES);
        lg_log(LG_LOG_INFO, "another writer took version %" G_GINT64_FORMAT " of %s", commit->version, commit->shown);
        g_usleep((gulong)g_random_int_range(0, (gint32)pause));
        pause = MIN(2 * pause, LONGEST_PAUSE);
        if (!change->redraft(change, record, commit, error) || !lg_record_replan(record, commit, error))
            return FALSE;
    }
}

/* The table's latest version, and that of the mapping's latest txn in it. Each is -1 if there is none. */
static gboolean read_versions(const LgRecord *record, const LgAction *commit, const LgConfig *config, int64_t *latest,
                              int64_t *ours, GError **error) {
    g_autofree char *app_id = lg_record_app_id(record, error);
    if (!app_id)
        return FALSE;
    g_autoptr(LgSession) session = lg_session_new(config, NULL, NULL);
    session->pool = lg_pool_new(LOG_READING_MEMORY);
    LgDeltaTable table = {session, commit->from.store, commit->from.path, commit->shown};
    g_autoptr(GError) failure = NULL;
    g_autoptr(LgDeltaSnapshot) snapshot = lg_delta_snapshot_open(&table, LG_DELTA_LATEST, &failure);
    *latest = snapshot ? snapshot->version : -1;
    *ours = snapshot ? lg_delta_transaction_version(snapshot, app_id) : -1;
    if (snapshot || lg_error_is(failure, LG_ERROR_NOT_FOUND))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

/* A vacuum removes files that no commit names, and so does dropping the table. */
static gboolean check_data_files(const LgRecord *record, gboolean *are_there, GError **error) {
    *are_there = TRUE;
    for (guint i = 0; *are_there && i < record->actions->len; i++) {
        const LgAction *action = record->actions->pdata[i];
        g_autoptr(LgObject) file = NULL;
        if (action->kind != LG_ACTION_DATA)
            continue;
        if (!lg_transfer_find(action->to.store, action->to.path, &file, error))
            return FALSE;
        *are_there = file != NULL;
    }
    return TRUE;
}

gboolean lg_table_settle(const LgRecord *record, const LgAction *commit, const LgConfig *config, LgLanded *landed,
                         GError **error) {
    if (!find_out(commit, landed, error))
        return FALSE;
    if (*landed != LG_LANDED_UNKNOWN)
        return TRUE;

    /* Old commits are cleaned out of a log, but their txn stays. */
    int64_t latest, ours;
    if (!read_versions(record, commit, config, &latest, &ours, error))
        return FALSE;
    *landed = ours >= commit->version ? LG_LANDED_YES : LG_LANDED_NO;
    if (latest != commit->version - 1)
        return TRUE;
    gboolean is_whole;
    return check_data_files(record, &is_whole, error) && (!is_whole || send_commit(commit, record->id, landed, error));
}
