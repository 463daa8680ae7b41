#include "fs/lake/replay.h"

#include "common/log.h"
#include "fs/lake/private.h"
#include "fs/lake/sender.h"

#include <sys/stat.h>

typedef struct {
    LgResources *resources;
    GPtrArray *lakes;
    GHashTable *unreachable; /* Lakes that have used up one deadline already. */
} Replay;

static LgLakefs *find_lake(const Replay *replay, const LgRecord *record) {
    for (guint i = 0; i < replay->lakes->len; i++) {
        LgLakefs *lake = replay->lakes->pdata[i];
        g_autofree char *url = lg_store_url(lake->channel.store, "");
        if (g_str_equal(lake->name, record->connection) && g_strcmp0(url, record->url) == 0)
            return lake;
    }
    return NULL;
}

/* Nothing was synced, so after a power cut the record may have reached the disk without the bytes. */
static gboolean verify(const LgStaged *staged, GError **error) {
    const LgRecord *record = &staged->record;
    uint64_t sum = 0;
    return lg_staged_sum(staged, record->from, record->size, &sum, NULL, error) &&
           (sum == record->checksum || lg_fail(error, LG_ERROR_DATA, "the staged file is damaged"));
}

/* Sets `current` to what has the name now, if anything. */
static gboolean look(LgLakefs *lake, const LgRecord *record, LgObject **current, GError **error) {
    g_autoptr(GError) failure = NULL;
    *current = lg_store_stat(lake->channel.store, record->path, NULL, &failure);
    if (*current || lg_error_is(failure, LG_ERROR_NOT_FOUND))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

static bool has_landed(const LgRecord *record, const LgObject *current) {
    return current && current->tag && g_strcmp0(current->tag, record->tag) == 0;
}

static LgObject *send_again(LgLakefs *lake, const LgStaged *staged, const LgObject *base, GError **error) {
    const LgRecord *record = &staged->record;
    LgSource source = {staged, base, record->from};
    LgCommit commit = {.condition = {.absent = !record->etag, .etag = record->etag},
                       .attributes = record->attributes,
                       .tag = record->tag};
    if (record->size <= lake->channel.resources->block_size)
        return lg_send_whole(&lake->channel, record->path, &source, record->size, &commit, NULL, error);
    bool appends = base && record->from == base->size && record->size > record->from;
    g_autoptr(LgSender) sender = lg_sender_new(&lake->channel, record->path, &source, appends, NULL, error);
    return sender ? lg_sender_commit(sender, record->size, &commit, NULL, error) : NULL;
}

static gboolean finish_commit(LgLakefs *lake, const LgStaged *staged, GError **error) {
    const LgRecord *record = &staged->record;
    g_autoptr(LgObject) before = NULL, sent = NULL, after = NULL;
    if (!look(lake, record, &before, error))
        return FALSE;
    if (has_landed(record, before))
        return TRUE;
    if (record->etag ? !before || g_strcmp0(before->etag, record->etag) != 0 : before != NULL)
        return lg_fail(error, LG_ERROR_STALE, "someone else has changed it");
    if (!verify(staged, error))
        return FALSE;
    sent = send_again(lake, staged, before, error);
    /* The dead mount's own request may have got there first. */
    return sent || (look(lake, record, &after, NULL) && has_landed(record, after));
}

/* Whether a later mount would fare no better. */
static bool is_final(const GError *error) {
    return !lg_error_is(error, LG_ERROR_UNAVAILABLE) && !lg_error_is(error, LG_ERROR_DENIED) &&
           !lg_error_is(error, LG_ERROR_FAILED);
}

static void keep(const Replay *replay, LgStaged *staged, const char *reason) {
    LgLakefs *lake = find_lake(replay, &staged->record);
    if (lake)
        LG_COUNT(&lake->channel, failed_commits, 1);
    else
        replay->resources->failed_commits++;
    lg_log(LG_LOG_ERROR, "%s/%s was not stored: %s; its bytes are kept in %s", staged->record.connection,
           staged->record.path, reason, lg_staged_keep(staged));
}

static void postpone(const LgStaged *staged, const char *reason) {
    lg_log(LG_LOG_WARNING, "%s/%s is not stored yet: %s; %s waits for the next mount", staged->record.connection,
           staged->record.path, reason, staged->path);
}

static void replay_commit(const Replay *replay, LgStaged *staged) {
    LgLakefs *lake = find_lake(replay, &staged->record);
    if (!lake) {
        g_autofree char *reason = g_strdup_printf("this mount has no such connection to %s", staged->record.url);
        postpone(staged, reason);
        return;
    }
    g_autoptr(GError) error = NULL;
    if (g_hash_table_contains(replay->unreachable, lake)) {
        g_set_error(&error, LG_ERROR, LG_ERROR_UNAVAILABLE, "the store does not answer");
    } else if (finish_commit(lake, staged, &error)) {
        lg_log(LG_LOG_INFO, "%s/%s is stored: finished the commit that an earlier mount began", lake->name,
               staged->record.path);
        LG_COUNT(&lake->channel, commits, 1);
        lg_staged_stop_keeping(staged);
        return;
    }
    lake->n_unstored++;
    if (lg_error_is(error, LG_ERROR_UNAVAILABLE))
        g_hash_table_add(replay->unreachable, lake);
    if (is_final(error))
        keep(replay, staged, error->message);
    else
        postpone(staged, error->message);
}

static void keep_nameless(const Replay *replay, LgStaged *staged, const char *reason) {
    struct stat status;
    if (stat(staged->path, &status) == 0 && status.st_size == 0) {
        lg_staged_stop_keeping(staged);
        return;
    }
    lg_record_clear(&staged->record);
    staged->record = (LgRecord){.connection = g_strdup("unnamed"), .path = g_path_get_basename(staged->path)};
    keep(replay, staged, reason);
}

static void settle_orphan(const char *file, void *data) {
    const Replay *replay = data;
    g_autoptr(LgStaged) staged = lg_staged_adopt(replay->resources->staging, file);
    g_autofree char *record = lg_staging_record_path(file);
    g_autoptr(GError) error = NULL;
    if (!lg_record_load_file(&staged->record, record, &error))
        keep_nameless(replay, staged, error->message);
    else if (staged->record.state == LG_RECORD_COMMITTING)
        replay_commit(replay, staged);
    else if (staged->record.state == LG_RECORD_CHANGED)
        keep(replay, staged, "an earlier mount ended while it was open");
    else
        lg_staged_stop_keeping(staged);
}

void lg_replay(LgResources *resources, GPtrArray *lakes) {
    g_autoptr(GHashTable) unreachable = g_hash_table_new(NULL, NULL);
    lg_staging_visit_orphans(resources->staging, settle_orphan, &(Replay){resources, lakes, unreachable});
}
