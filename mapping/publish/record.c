#include "mapping/publish/record.h"

static const char *const stage_names[] = {"staging", "committing", "forward", "published", NULL};
static const char *const kind_names[] = {"data",  "table",  "transaction", "sent", "commit",
                                         "place", "remove", "move",        NULL};

static unsigned position_in(const char *const *names, const char *name) {
    unsigned position = 0;
    while (names[position + 1] && g_strcmp0(names[position], name) != 0)
        position++;
    return position;
}

static LgRecord *record_new(LgDatabase *database, const char *id, const char *mapping, const char *name,
                            uint64_t number, const char *config_path) {
    LgRecord *record = g_new(LgRecord, 1);
    *record = (LgRecord){database, g_strdup(id), g_strdup(mapping), g_strdup(name), g_strdup(config_path), number};
    record->staging = g_array_new(FALSE, FALSE, sizeof(LgSpot));
    g_array_set_clear_func(record->staging, (GDestroyNotify)lg_spot_clear);
    record->actions = g_ptr_array_new_with_free_func((GDestroyNotify)lg_action_free);
    return record;
}

const LgAction *lg_record_find(const LgRecord *record, LgActionKind kind) {
    for (guint i = 0; i < record->actions->len; i++)
        if (((LgAction *)record->actions->pdata[i])->kind == kind)
            return record->actions->pdata[i];
    return NULL;
}

LgRecord *lg_record_new(const LgRun *run, const char *config_path) {
    g_autofree char *id = g_uuid_string_random();
    return record_new(lg_journal_database(run->journal), id, run->mapping, run->name, run->number, config_path);
}

void lg_record_free(LgRecord *record) {
    g_ptr_array_unref(record->actions);
    g_array_unref(record->staging);
    g_free(record->id);
    g_free(record->mapping);
    g_free(record->name);
    g_free(record->config_path);
    g_free(record->problem);
    g_free(record);
}

static LgSpot spot_in(const char *const *columns) {
    return (LgSpot){NULL, g_strdup(columns[0]), g_strdup(columns[1])};
}

static void take_record(const char *const *row, void *records) {
    LgRecord *record = record_new(NULL, row[0], row[1], row[2], lg_column_number(row[3]), row[4]);
    record->stage = position_in(stage_names, row[5]);
    record->problem = g_strdup(row[6]);
    record->has_changes = lg_column_number(row[7]);
    record->is_journalled = true;
    g_ptr_array_add(records, record);
}

static void take_staging(const char *const *row, void *staging) {
    LgSpot folder = spot_in(row + 1);
    g_array_append_val(staging, folder);
}

static void take_action(const char *const *row, void *actions) {
    LgAction *action = g_new(LgAction, 1);
    *action = (LgAction){
        .kind = position_in(kind_names, row[1]),
        .from = spot_in(row + 2),
        .from_etag = g_strdup(row[4]),
        .size = lg_column_number(row[5]),
        .to = spot_in(row + 6),
        .shown = g_strdup(row[8]),
        .if_absent = lg_column_number(row[9]),
        .if_etag = g_strdup(row[10]),
        .base_size = lg_column_number(row[11]),
        .attributes = {.has_mode = row[12], .mode = lg_column_number(row[12])},
        .sample = g_strdup(row[13]),
        .n_rows = lg_column_number(row[14]),
        .version = (int64_t)lg_column_number(row[15]),
        .body = g_strdup(row[16]),
    };
    g_ptr_array_add(actions, action);
}

GPtrArray *lg_record_load(LgJournal *journal, const char *mapping, GError **error) {
    LgDatabase *database = lg_journal_database(journal);
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)lg_record_free);
    if (!lg_database_query(database,
                           "SELECT *, id IN (SELECT publication FROM changes) FROM publications WHERE mapping = ?1"
                           " ORDER BY rowid",
                           LG_ARGUMENTS(mapping), take_record, records, error))
        return NULL;
    for (guint i = 0; i < records->len; i++) {
        LgRecord *record = records->pdata[i];
        record->database = database;
        if (!lg_database_query(database, "SELECT * FROM staging WHERE publication = ?1", LG_ARGUMENTS(record->id),
                               take_staging, record->staging, error) ||
            !lg_database_query(database, "SELECT * FROM actions WHERE publication = ?1 ORDER BY rowid",
                               LG_ARGUMENTS(record->id), take_action, record->actions, error))
            return NULL;
    }
    return g_steal_pointer(&records);
}

typedef struct {
    LgRecord *record;
    LgStage stage;
    const LgSpot *folder;   /* To add, or NULL. */
    LgSaved *saved;         /* To hold, with the actions; or NULL. */
    const LgAction *action; /* To add, or NULL. A table's commit replaces the last. */
} Update;

static gboolean write_head(const LgRecord *record, LgStage stage, GError **error) {
    return lg_database_change(record->database,
                              record->is_journalled ? "UPDATE publications SET stage = ?6, problem = ?7 WHERE id = ?1"
                                                    : "INSERT INTO publications VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
                              LG_ARGUMENTS(record->id, record->mapping, record->name, lg_digits(record->number).text,
                                           record->config_path, stage_names[stage], record->problem),
                              error);
}

static gboolean delete_actions(const LgRecord *record, LgActionKind kind, GError **error) {
    return lg_database_change(record->database, "DELETE FROM actions WHERE publication = ?1 AND kind = ?2",
                              LG_ARGUMENTS(record->id, kind_names[kind]), error);
}

static gboolean write_action(const LgRecord *record, const LgAction *action, GError **error) {
    if (action->kind == LG_ACTION_TABLE && !delete_actions(record, LG_ACTION_TABLE, error))
        return FALSE;
    LgDigits mode = lg_digits(action->attributes.mode);
    return lg_database_change(
        record->database, "INSERT INTO actions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        LG_ARGUMENTS(record->id, kind_names[action->kind], action->from.connection, action->from.path,
                     action->from_etag, lg_digits(action->size).text, action->to.connection, action->to.path,
                     action->shown, action->if_absent ? "1" : "0", action->if_etag, lg_digits(action->base_size).text,
                     action->attributes.has_mode ? mode.text : NULL, action->sample, lg_digits(action->n_rows).text,
                     lg_digits((uint64_t)action->version).text, action->body),
        error);
}

/* Data files were journalled as they were made. */
static gboolean write_actions(const LgRecord *record, GError **error) {
    for (guint i = 0; i < record->actions->len; i++) {
        const LgAction *action = record->actions->pdata[i];
        if (action->kind != LG_ACTION_DATA && !write_action(record, action, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean write_update(LgDatabase *database, void *data, GError **error) {
    const Update *update = data;
    const LgRecord *record = update->record;
    const LgSpot *folder = update->folder;
    return write_head(record, update->stage, error) &&
           (!folder || lg_database_change(database, "INSERT INTO staging VALUES (?1, ?2, ?3)",
                                          LG_ARGUMENTS(record->id, folder->connection, folder->path), error)) &&
           (!update->action || write_action(record, update->action, error)) &&
           (!update->saved || (write_actions(record, error) && lg_saved_hold(update->saved, record->id, error))) &&
           (update->stage != LG_STAGE_PUBLISHED || !record->has_changes ||
            lg_saved_release(database, record->mapping, record->id, error));
}

static gboolean apply(Update update, gboolean sync, GError **error) {
    LgRecord *record = update.record;
    if (!lg_database_transact(record->database, sync ? LG_SURVIVE_POWER_CUT : LG_SURVIVE_CRASH, write_update, &update,
                              error))
        return FALSE;
    record->stage = update.stage;
    record->is_journalled = true;
    return TRUE;
}

gboolean lg_record_add_staging(LgRecord *record, LgSpot folder, GError **error) {
    if (!apply((Update){record, LG_STAGE_STAGING, &folder}, TRUE, error)) {
        lg_spot_clear(&folder);
        return FALSE;
    }
    g_array_append_val(record->staging, folder);
    return TRUE;
}

/* A power cut can only leave a file that no commit names. */
gboolean lg_record_add_data(LgRecord *record, LgAction *file, GError **error) {
    g_ptr_array_add(record->actions, file);
    return apply((Update){record, LG_STAGE_STAGING, .action = file}, FALSE, error);
}

gboolean lg_record_keep_data(LgRecord *record, GError **error) {
    for (guint i = record->actions->len; i-- > 0;)
        if (((LgAction *)record->actions->pdata[i])->kind == LG_ACTION_DATA)
            g_ptr_array_remove_index(record->actions, i);
    return delete_actions(record, LG_ACTION_DATA, error);
}

static void take_text(const char *const *row, void *text) {
    *(char **)text = g_strdup(row[0]);
}

char *lg_record_app_id(const LgRecord *record, GError **error) {
    char *app_id = NULL;
    lg_database_query(record->database, "SELECT printf('lakegate-%s-%s', max(id), ?1) FROM identity",
                      LG_ARGUMENTS(record->mapping), take_text, (void *)&app_id, error);
    return app_id;
}

/* Whether doing the run again, after a power cut has lost its record, could do harm. A lone file can be overwritten
 * again, but a new one may be a part that the next run would add under another name. */
static gboolean is_worth_a_sync(const LgRecord *record) {
    if (record->actions->len != 1)
        return record->actions->len > 1;
    const LgAction *only = record->actions->pdata[0];
    return only->kind != LG_ACTION_COMMIT || only->if_etag || (only->if_absent && record->has_changes);
}

gboolean lg_record_plan(LgRecord *record, LgSaved *saved, LgStage stage, GError **error) {
    record->has_changes = lg_saved_has_changes(saved);
    return apply((Update){record, stage, .saved = saved}, is_worth_a_sync(record), error);
}

gboolean lg_record_replan(LgRecord *record, const LgAction *commit, GError **error) {
    return apply((Update){record, LG_STAGE_COMMITTING, .action = commit}, TRUE, error);
}

/* A stage that a power cut takes back is reached again from the stores, as long as the staged files are there. */
gboolean lg_record_advance(LgRecord *record, LgStage stage, GError **error) {
    return apply((Update){record, stage}, record->staging->len > 0, error);
}

/* The status that was saved before a realtime run published this record has counted them. */
static gboolean forget_earlier_batches(const LgRecord *record, GError **error) {
    return lg_database_change(record->database,
                              "DELETE FROM publications WHERE name = ?2 AND number = ?3 AND stage = 'published'"
                              " AND rowid < (SELECT rowid FROM publications WHERE id = ?1)"
                              " AND id NOT IN (SELECT publication FROM staging)",
                              LG_ARGUMENTS(record->id, record->name, lg_digits(record->number).text), error);
}

static gboolean write_close(LgDatabase *database, void *data, GError **error) {
    const LgRecord *record = data;
    return lg_database_change(database, "DELETE FROM staging WHERE publication = ?1", LG_ARGUMENTS(record->id),
                              error) &&
           (record->stage != LG_STAGE_PUBLISHED || forget_earlier_batches(record, error)) &&
           lg_database_change(database,
                              "DELETE FROM publications WHERE id = ?1 AND (stage != 'published' OR (name, number)"
                              " NOT IN (SELECT name, number FROM runs WHERE outcome IS NULL))",
                              LG_ARGUMENTS(record->id), error);
}

gboolean lg_record_close(LgRecord *record, GError **error) {
    return !record->is_journalled ||
           lg_database_transact(record->database, LG_SURVIVE_CRASH, write_close, record, error);
}
