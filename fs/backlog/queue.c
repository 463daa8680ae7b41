/* Taking changes on. Each is on disk before its call returns, and altering one is a single write of its record. */
#include "connectors/azure/checksum.h"
#include "connectors/store_ops.h"
#include "fs/backlog/private.h"

#include <string.h>

/* Time for the chmod and rename that follow a `close` in rsync and many others, so that all is one request. */
#define HOLD (15 * G_TIME_SPAN_MILLISECOND)

static LgObject *foresee(const LgRecord *record) {
    LgObject *result = lg_object_new(record->path, record->kind);
    result->size = record->size;
    result->modified = g_get_real_time() * 1000;
    result->attributes = record->attributes;
    result->tag = g_strdup(record->tag);
    if (record->kind != LG_OBJECT_FOLDER) {
        g_autofree char *unique = g_uuid_string_random();
        result->etag = g_strconcat(LG_PROVISIONAL, unique, NULL);
    }
    return result;
}

/* Call with the lock, when the record is new or altered. */
static LgObject *renew(LgPending *pending) {
    const LgRecord *record = &pending->staged->record;
    lg_object_unref(pending->result);
    pending->result = foresee(record);
    pending->order = record->order;
    pending->action = record->state;
    if (record->state == LG_RECORD_PUT && record->kind != LG_OBJECT_FOLDER)
        pending->due = g_get_monotonic_time() + HOLD;
    return pending->result;
}

static LgPending *add(LgBacklog *backlog, LgStaged *staged, bool started) {
    LgPending *pending = g_new(LgPending, 1);
    *pending = (LgPending){.staged = staged, .started = started};
    renew(pending);
    lg_staged_set_storing(staged, true);
    backlog->n_pending++;
    LG_COUNT(backlog->counts, pending_changes, 1);
    lg_pending_enter(backlog, pending);
    return pending;
}

void lg_backlog_resume(LgBacklog *backlog, LgStaged *staged) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&backlog->lock);
    backlog->last_order = staged->record.order;
    add(backlog, staged, true);
}

/* Call with the lock. Whether `base` is what the changes so far leave at `path`, as far as is known here. */
static bool is_latest(const LgBacklog *backlog, const char *path, const LgObject *base) {
    const LgPending *last = lg_pending_last(backlog, path);
    if (base && lg_is_provisional(base))
        return last && !last->ended && g_strcmp0(last->result->etag, base->etag) == 0;
    return true;
}

static char *condition_of(const LgObject *base) {
    return base ? g_strdup(lg_object_current(base)->etag) : NULL;
}

static LgObject *queue(LgBacklog *backlog, LgStaged *staged, LgRecordState action, const LgObject *base,
                       GCancellable *cancel, GError **error) {
    LgRecord *record = &staged->record;
    if (!lg_store_check_writable(backlog->channel.store, record->path, record->kind, error))
        return NULL;
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&backlog->lock);
    for (unsigned n_outages = backlog->n_outages; backlog->n_pending > lg_backlog_limit(backlog);)
        if (!lg_backlog_pause(backlog, n_outages, cancel, error))
            return NULL;
    if (!is_latest(backlog, record->path, base)) {
        g_set_error(error, LG_ERROR, LG_ERROR_STALE, "%s/%s: an earlier change to it was not stored",
                    record->connection, record->path);
        return NULL;
    }
    LgRecordState before = record->state;
    record->state = action;
    record->order = ++backlog->last_order;
    g_free(record->etag);
    record->etag = condition_of(base);
    if (lg_staged_note(staged, error))
        return lg_object_ref(add(backlog, staged, false)->result);
    record->state = before;
    return NULL;
}

LgObject *lg_backlog_put(LgBacklog *backlog, LgStaged *staged, const LgObject *base, GCancellable *cancel,
                         GError **error) {
    g_free(staged->record.tag);
    staged->record.tag = g_uuid_string_random();
    return queue(backlog, staged, LG_RECORD_PUT, base, cancel, error);
}

static LgStaged *stage(LgBacklog *backlog, const char *path, LgObjectKind kind, const LgAttributes *attributes,
                       GError **error) {
    const LgChannel *channel = &backlog->channel;
    LgStaged *staged = lg_staged_new(channel->resources->staging, channel->store->name, backlog->url, path, error);
    if (staged) {
        staged->record.kind = kind;
        staged->record.attributes = *attributes;
    }
    return staged;
}

LgObject *lg_backlog_make(LgBacklog *backlog, const char *path, const char *target, const LgAttributes *attributes,
                          GCancellable *cancel, GError **error) {
    LgStaged *staged = stage(backlog, path, target ? LG_OBJECT_SYMLINK : LG_OBJECT_FOLDER, attributes, error);
    if (!staged)
        return NULL;
    LgRecord *record = &staged->record;
    /* Or its time would jump when the store takes it. */
    record->attributes.has_mtime = true;
    record->attributes.mtime = g_get_real_time() * 1000;
    if (target) {
        record->size = strlen(target);
        record->checksum = lg_crc64(0, target, record->size);
    }
    LgObject *result = !target || lg_staged_write(staged, 0, record->size, target, cancel, error)
                           ? lg_backlog_put(backlog, staged, NULL, cancel, error)
                           : NULL;
    if (!result)
        lg_staged_free(staged);
    return result;
}

/* Queues a change that has no content. */
static LgObject *queue_for(LgBacklog *backlog, LgRecordState action, const LgObject *base,
                           const LgAttributes *attributes, GCancellable *cancel, GError **error) {
    LgStaged *staged = stage(backlog, base->path, base->kind, attributes, error);
    if (!staged)
        return NULL;
    staged->record.size = base->size;
    staged->record.tag = g_strdup(base->tag);
    LgObject *result = queue(backlog, staged, action, base, cancel, error);
    if (!result)
        lg_staged_free(staged);
    return result;
}

/* Call with the lock. The change that will make `version`, if it can still be altered. */
static LgPending *find_unsent(const LgBacklog *backlog, const LgObject *version) {
    LgPending *last = lg_pending_last(backlog, version->path);
    return last && !last->started && last->action != LG_RECORD_REMOVE && last->result->kind == version->kind &&
                   g_strcmp0(last->result->etag, version->etag) == 0
               ? last
               : NULL;
}

/* As find_unsent(), for a file that no store has ever had. */
static LgPending *find_unborn(const LgBacklog *backlog, const LgObject *version) {
    LgPending *unsent = find_unsent(backlog, version);
    return unsent && version->kind != LG_OBJECT_FOLDER && !unsent->staged->record.etag ? unsent : NULL;
}

static LgObject *amend_attributes(LgBacklog *backlog, const LgObject *base, const LgAttributes *attributes) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&backlog->lock);
    LgPending *unsent = find_unsent(backlog, base);
    if (!unsent)
        return NULL;
    unsent->staged->record.attributes = *attributes;
    if (lg_staged_note(unsent->staged, NULL))
        return lg_object_ref(renew(unsent));
    unsent->staged->record.attributes = unsent->result->attributes;
    return NULL;
}

LgObject *lg_backlog_set_attributes(LgBacklog *backlog, const LgObject *base, const LgAttributes *attributes,
                                    GCancellable *cancel, GError **error) {
    LgObject *amended = amend_attributes(backlog, base, attributes);
    return amended ? amended : queue_for(backlog, LG_RECORD_ATTRIBUTES, base, attributes, cancel, error);
}

static bool withdraw(LgBacklog *backlog, const LgObject *file) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&backlog->lock);
    LgPending *unborn = find_unborn(backlog, file);
    if (!unborn)
        return false;
    lg_pending_leave(backlog, unborn);
    lg_pending_free(backlog, unborn);
    return true;
}

gboolean lg_backlog_remove(LgBacklog *backlog, const LgObject *base, GCancellable *cancel, GError **error) {
    if (withdraw(backlog, base))
        return TRUE;
    g_autoptr(LgObject) queued = queue_for(backlog, LG_RECORD_REMOVE, base, &base->attributes, cancel, error);
    return queued != NULL;
}

LgObject *lg_backlog_redirect(LgBacklog *backlog, const LgObject *file, const char *to, const LgObject *base) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&backlog->lock);
    LgPending *unborn = find_unborn(backlog, file);
    if (!unborn || !is_latest(backlog, to, base))
        return NULL;
    LgRecord *record = &unborn->staged->record, before = *record;
    record->path = g_strdup(to);
    record->etag = condition_of(base);
    record->order = ++backlog->last_order;
    if (!lg_staged_note(unborn->staged, NULL)) {
        g_free(record->path);
        g_free(record->etag);
        *record = before;
        return NULL;
    }
    g_free(before.path);
    lg_pending_leave(backlog, unborn);
    renew(unborn);
    lg_pending_enter(backlog, unborn);
    return lg_object_ref(unborn->result);
}
