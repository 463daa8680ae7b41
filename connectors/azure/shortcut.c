#include "connectors/azure/shortcut.h"

#include "connectors/azure/call.h"

/* Long enough that `rm -r` asks once about a folder, and shorter than replacing one with a shortcut takes. */
#define TRUST_TIME (2 * G_TIME_SPAN_SECOND)
#define OWN_NAME "/.lakegate-"

static gboolean is_guarded(const LgLake *lake) {
    return lg_lake_is_onelake(lake) && !lake->connection->delete_through_shortcuts;
}

/* All of the answers expire together. `*round` tells this set of them from the next. */
static gboolean is_known_plain(LgLake *lake, const char *location, gint64 *round) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lake->plain.lock);
    gint64 now = g_get_monotonic_time();
    if (now >= lake->plain.expires) {
        g_hash_table_remove_all(lake->plain.folders);
        lake->plain.expires = now + TRUST_TIME;
    }
    *round = lake->plain.expires;
    return g_hash_table_contains(lake->plain.folders, location);
}

static void remember_plain(LgLake *lake, const char *location, gint64 round) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lake->plain.lock);
    if (round == lake->plain.expires)
        g_hash_table_add(lake->plain.folders, g_strdup(location));
}

void lg_shortcuts_forget(LgLake *lake) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lake->plain.lock);
    lake->plain.expires = 0;
}

/* Fails with `refusal` if `location`, which may lie above the connection's root, is a shortcut. */
static gboolean check_folder(LgLake *lake, const char *location, LgErrorCode refusal, GCancellable *cancel,
                             GError **error) {
    gint64 round;
    if (is_known_plain(lake, location, &round))
        return TRUE;
    g_autoptr(LgCall) call = lg_call_new(lake, "HEAD", LG_API_DFS, NULL);
    g_free(call->location);
    call->location = g_strdup(location);
    if (!lg_call_send(call, cancel, error)) {
        if (call->reply.status != 404)
            g_prefix_error(error, "cannot tell whether %s is a shortcut, so nothing was changed: ", location);
        return FALSE;
    }
    const char *mark = lg_call_header(call, "x-ms-onelake-shortcut-path");
    if (mark && g_ascii_strcasecmp(mark, "false") != 0)
        return lg_fail(error, refusal,
                       "%s is a shortcut, and this would delete or move data at its target; to allow that, set "
                       "delete_through_shortcuts: true on the connection",
                       location);
    remember_plain(lake, location, round);
    return TRUE;
}

/* Checks the folders in `location` from the top down, starting after its first `skipped` parts. */
static gboolean check_folders(LgLake *lake, const char *location, unsigned skipped, LgErrorCode refusal,
                              GCancellable *cancel, GError **error) {
    for (unsigned depth = MAX(skipped, LG_ONELAKE_MANAGED_DEPTH) + 1; depth <= lg_lake_count_parts(location); depth++) {
        g_autofree char *folder = lg_lake_head(location, depth);
        if (!check_folder(lake, folder, refusal, cancel, error))
            return FALSE;
    }
    return TRUE;
}

/* The depth of the first temporary name in `location`, or 0. */
static unsigned own_depth(const char *location) {
    const char *own = strstr(location, OWN_NAME);
    g_autofree char *above = own ? g_strndup(location, own - location) : NULL;
    return above ? lg_lake_count_parts(above) + 1 : 0;
}

gboolean lg_shortcuts_check_removal(LgLake *lake, const LgObject *object, GCancellable *cancel, GError **error) {
    if (!is_guarded(lake))
        return TRUE;
    g_autofree char *location = lg_lake_location(lake, object->path);
    g_autofree char *folder = object->kind == LG_OBJECT_FOLDER ? g_strdup(location) : lg_store_parent(location);
    return check_folders(lake, folder, own_depth(location), LG_ERROR_FORBIDDEN, cancel, error);
}

gboolean lg_shortcuts_check_move(LgLake *lake, const LgObject *from, const char *to, GCancellable *cancel,
                                 GError **error) {
    if (!is_guarded(lake))
        return TRUE;
    if (!lg_shortcuts_check_removal(lake, from, cancel, error))
        return from->etag && lg_store_gone_is_stale(error);
    g_autofree char *source = lg_lake_location(lake, from->path), *target = lg_lake_location(lake, to);
    g_autofree char *above = lg_store_parent(target);
    if (!own_depth(source) && !check_folders(lake, above, 0, LG_ERROR_CROSS_DEVICE, cancel, error))
        return FALSE;
    g_autoptr(GError) failure = NULL;
    if (from->kind != LG_OBJECT_FOLDER || check_folder(lake, target, LG_ERROR_FORBIDDEN, cancel, &failure) ||
        lg_error_is(failure, LG_ERROR_NOT_FOUND))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}
