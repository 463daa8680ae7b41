#include "mapping/spill/share.h"

size_t lg_share_size(const LgSession *session) {
    return lg_pool_budget(session->pool) / 2;
}

bool lg_share_claim(LgSession *session, size_t size) {
    size_t held = session->n_held;
    do {
        if (held + size > lg_share_size(session))
            return false;
    } while (!atomic_compare_exchange_weak(&session->n_held, &held, held + size));
    return true;
}

void lg_share_release(LgSession *session, size_t size) {
    session->n_held -= size;
}
