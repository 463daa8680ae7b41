#include "mapping/endpoints/session.h"

#include "mapping/spec/system_variables.h"

LgSession *lg_session_new(const LgConfig *config, LgRun *run, GCancellable *cancel) {
    LgSession *session = g_new(LgSession, 1);
    *session = (LgSession){config, cancel, run};
    g_mutex_init(&session->lock);
    session->stores = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lg_store_free);
    return session;
}

LgStore *lg_session_store(LgSession *session, const LgLocation *location, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&session->lock);
    LgStore *store = g_hash_table_lookup(session->stores, location->connection);
    if (store)
        return store;
    store = location->connection ? lg_connection_open(location->connection, error) : lg_store_open_machine();
    if (store)
        g_hash_table_insert(session->stores, (gpointer)location->connection, store);
    return store;
}

void *lg_session_kept(LgSession *session, const char *name) {
    return g_datalist_get_data(&session->kept, name);
}

void lg_session_keep(LgSession *session, const char *name, void *data, GDestroyNotify destroy) {
    g_datalist_set_data_full(&session->kept, name, data, destroy);
}

void lg_session_note_start(LgSession *session) {
    g_autofree char *time = lg_run_time_print(session->started, NULL);
    lg_saved_set(session->saved, LG_LAST_RUN_TIME, time);
}

void lg_session_free(LgSession *session) {
    g_datalist_clear(&session->kept);
    g_hash_table_unref(session->stores);
    g_clear_pointer(&session->pool, lg_pool_free);
    g_clear_pointer(&session->started, g_date_time_unref);
    g_clear_pointer(&session->saved, lg_saved_free);
    g_mutex_clear(&session->lock);
    g_free(session);
}
