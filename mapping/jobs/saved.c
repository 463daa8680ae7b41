#include "mapping/jobs/saved.h"

typedef struct {
    char *source; /* NULL for a value. */
    char *name, *value;
} Change;

struct LgSaved {
    LgDatabase *database; /* May be NULL. */
    char *mapping;
    GHashTable *values;
    GMutex mutex;
    GArray *changes; /* In the order they were noted, so that the last wins. */
};

static GHashTable *text_table_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void take_pair(const char *const *row, void *table) {
    g_hash_table_insert(table, g_strdup(row[0]), g_strdup(row[1]));
}

static void clear_change(void *data) {
    Change *change = data;
    g_free(change->source);
    g_free(change->name);
    g_free(change->value);
}

LgSaved *lg_saved_open(LgJournal *journal, const char *mapping, GError **error) {
    g_autoptr(LgSaved) saved = g_new0(LgSaved, 1);
    saved->database = journal ? lg_journal_database(journal) : NULL;
    saved->mapping = g_strdup(mapping);
    saved->values = text_table_new();
    g_mutex_init(&saved->mutex);
    saved->changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_array_set_clear_func(saved->changes, clear_change);
    if (journal && !lg_database_query(saved->database, "SELECT name, value FROM saved WHERE mapping = ?1",
                                      LG_ARGUMENTS(mapping), take_pair, saved->values, error))
        return NULL;
    return g_steal_pointer(&saved);
}

void lg_saved_free(LgSaved *saved) {
    g_array_unref(saved->changes);
    g_mutex_clear(&saved->mutex);
    g_hash_table_unref(saved->values);
    g_free(saved->mapping);
    g_free(saved);
}

const char *lg_saved_mapping(const LgSaved *saved) {
    return saved->mapping;
}

GHashTable *lg_saved_values(LgSaved *saved) {
    return saved->values;
}

GHashTable *lg_saved_ledger(LgSaved *saved, const char *source, GError **error) {
    g_autoptr(GHashTable) ledger = text_table_new();
    if (saved->database &&
        !lg_database_query(saved->database, "SELECT path, etag FROM ledger WHERE mapping = ?1 AND source = ?2",
                           LG_ARGUMENTS(saved->mapping, source), take_pair, ledger, error))
        return NULL;
    return g_steal_pointer(&ledger);
}

static void take_text(const char *const *row, void *texts) {
    g_ptr_array_add(texts, g_strdup(row[0]));
}

GPtrArray *lg_saved_sources(LgSaved *saved, const char *path, GError **error) {
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    if (saved->database &&
        !lg_database_query(saved->database, "SELECT source FROM ledger WHERE mapping = ?1 AND path = ?2",
                           LG_ARGUMENTS(saved->mapping, path), take_text, sources, error))
        return NULL;
    return g_steal_pointer(&sources);
}

static void take_count(const char *const *row, void *count) {
    *(uint64_t *)count = lg_column_number(row[0]);
}

gboolean lg_saved_count_files(LgSaved *saved, uint64_t *count, GError **error) {
    *count = 0;
    return !saved->database ||
           lg_database_query(saved->database, "SELECT count(DISTINCT path) FROM ledger WHERE mapping = ?1",
                             LG_ARGUMENTS(saved->mapping), take_count, count, error);
}

static void note(LgSaved *saved, const char *source, const char *name, const char *value) {
    Change change = {g_strdup(source), g_strdup(name), g_strdup(value)};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&saved->mutex);
    g_array_append_val(saved->changes, change);
}

const char *lg_saved_spelling(LgSaved *saved, const char *name) {
    g_autofree char *folded = g_utf8_casefold(name, -1);
    g_autoptr(GList) names = g_hash_table_get_keys(lg_saved_values(saved));
    for (const GList *other = names; other; other = other->next) {
        g_autofree char *other_folded = g_utf8_casefold(other->data, -1);
        if (g_str_equal(folded, other_folded))
            return other->data;
    }
    return name;
}

void lg_saved_set(LgSaved *saved, const char *name, const char *value) {
    note(saved, NULL, name, value);
}

void lg_saved_mark(LgSaved *saved, const char *source, const char *path, const char *etag) {
    note(saved, source, path, etag);
}

void lg_saved_discard(LgSaved *saved) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&saved->mutex);
    g_array_set_size(saved->changes, 0);
}

gboolean lg_saved_has_changes(LgSaved *saved) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&saved->mutex);
    return saved->changes->len > 0;
}

gboolean lg_saved_hold(LgSaved *saved, const char *publication, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&saved->mutex);
    for (guint i = 0; i < saved->changes->len; i++) {
        const Change *change = &g_array_index(saved->changes, Change, i);
        if (!lg_database_change(saved->database, "INSERT INTO changes VALUES (?1, ?2, ?3, ?4)",
                                LG_ARGUMENTS(publication, change->source, change->name, change->value), error))
            return FALSE;
    }
    return TRUE;
}

#define LATEST_CHANGES                                                                                                 \
    "WITH latest AS (SELECT source, name, value, max(rowid) FROM changes WHERE publication = ?2"                       \
    "                GROUP BY source, name) "

gboolean lg_saved_release(LgDatabase *database, const char *mapping, const char *publication, GError **error) {
    static const char *const statements[] = {
        "DELETE FROM saved WHERE mapping = ?1 AND name IN"
        " (SELECT name FROM changes WHERE publication = ?2 AND source IS NULL)",
        "DELETE FROM ledger WHERE (mapping, source, path) IN (SELECT ?1, source, name FROM changes WHERE publication = ?2)",
        LATEST_CHANGES "INSERT INTO saved SELECT ?1, name, value FROM latest WHERE source IS NULL AND value NOT NULL",
        LATEST_CHANGES "INSERT INTO ledger SELECT ?1, source, name, value FROM latest"
                       " WHERE source NOT NULL AND value NOT NULL",
        "DELETE FROM changes WHERE publication = ?2",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
        if (!lg_database_change(database, statements[i], LG_ARGUMENTS(mapping, publication), error))
            return FALSE;
    return TRUE;
}

static gboolean store(LgDatabase *database, void *data, GError **error) {
    LgSaved *saved = data;
    return lg_saved_hold(saved, "", error) && lg_saved_release(database, saved->mapping, "", error);
}

gboolean lg_saved_store(LgSaved *saved, GError **error) {
    return lg_database_transact(saved->database, LG_SURVIVE_POWER_CUT, store, saved, error);
}

static gboolean reset(LgDatabase *database, void *mapping, GError **error) {
    return lg_database_change(database, "DELETE FROM saved WHERE mapping = ?1 AND name NOT GLOB '" LG_SAVED_OFFSET "*'",
                              LG_ARGUMENTS(mapping), error) &&
           lg_database_change(database, "UPDATE saved SET value = ?2 WHERE mapping = ?1",
                              LG_ARGUMENTS(mapping, LG_SAVED_EARLIEST), error) &&
           lg_database_change(database, "DELETE FROM ledger WHERE mapping = ?1", LG_ARGUMENTS(mapping), error);
}

gboolean lg_saved_reset(LgSaved *saved, GError **error) {
    return lg_database_transact(saved->database, LG_SURVIVE_POWER_CUT, reset, saved->mapping, error);
}
