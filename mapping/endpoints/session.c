#include "mapping/endpoints/session.h"

LgSession *lg_session_new(const LgConfig *config, LgRun *run, uint64_t memory, GCancellable *cancel) {
    LgSession *session = g_new(LgSession, 1);
    *session = (LgSession){config, cancel, run, .started = g_date_time_new_now_utc(), .pool = lg_pool_new(memory)};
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

void lg_session_free(LgSession *session) {
    g_hash_table_unref(session->stores);
    lg_pool_free(session->pool);
    g_date_time_unref(session->started);
    g_mutex_clear(&session->lock);
    g_free(session);
}
