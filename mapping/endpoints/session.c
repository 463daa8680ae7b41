#include "mapping/endpoints/session.h"

LgSession *lg_session_new(uint64_t memory, GCancellable *cancel) {
    LgSession *session = g_new(LgSession, 1);
    *session = (LgSession){lg_pool_new(memory), cancel,
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lg_store_free)};
    return session;
}

LgStore *lg_session_store(LgSession *session, const LgLocation *location, GError **error) {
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
    g_free(session);
}
