#include "connectors/auth/auth.h"

#include "common/log.h"
#include "connectors/auth/entra.h"
#include "connectors/auth/shared_key.h"

#define RENEWAL_MARGIN (5 * G_TIME_SPAN_MINUTE)
#define PAUSE_AFTER_FAILED_RENEWAL (30 * G_TIME_SPAN_SECOND)
#define CANCEL_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)

struct LgAuth {
    const LgConnection *connection;
    LgHttp *http;

    GMutex lock; /* Over what follows. */
    GCond fetched;
    gboolean fetching;
    char *bearer;             /* The header's value. */
    gint64 renew_at, expires; /* On the real clock, which goes on while a laptop sleeps. */
};

typedef char *Authorize(LgAuth *auth, const LgHttpRequest *request, GCancellable *cancel, GError **error);
static Authorize by_key, by_token;

static const struct {
    Authorize *authorize;
    LgTokenFetch fetch;
} methods[] = {
    [LG_AUTH_SHARED_KEY] = {by_key},
    [LG_AUTH_CLIENT_SECRET] = {by_token, lg_entra_client_secret},
};

static char *by_key(LgAuth *auth, const LgHttpRequest *request, GCancellable *cancel, GError **error) {
    g_autofree char *key = lg_secret_read(&auth->connection->auth.secret, error);
    return key ? lg_shared_key_sign(auth->connection->account, key, request, error) : NULL;
}

static gboolean has_token(const LgAuth *auth) {
    return auth->bearer && g_get_real_time() < auth->expires;
}

/* Called with the lock, which it lets go of meanwhile. A failure counts only once the old token has run out. */
static gboolean renew(LgAuth *auth, GTimeSpan patience, GCancellable *cancel, GError **error) {
    const LgAuthSettings *settings = &auth->connection->auth;
    gint64 asked = g_get_real_time();
    LgToken token = {0};
    g_autoptr(GError) failure = NULL;
    auth->fetching = TRUE;
    g_mutex_unlock(&auth->lock);
    gboolean renewed = methods[settings->method].fetch(settings, auth->http, patience, &token, cancel, &failure);
    g_mutex_lock(&auth->lock);
    auth->fetching = FALSE;
    g_cond_broadcast(&auth->fetched);

    if (renewed) {
        g_free(auth->bearer);
        auth->bearer = g_strconcat("Bearer ", token.text, NULL);
        auth->expires = asked + token.lifetime;
        auth->renew_at = auth->expires - MIN(RENEWAL_MARGIN, token.lifetime / 2);
        g_free(token.text);
    } else if (has_token(auth)) {
        lg_log(LG_LOG_WARNING, "%s: cannot renew the token yet: %s", auth->connection->name, failure->message);
        auth->renew_at = MIN(auth->expires, g_get_real_time() + PAUSE_AFTER_FAILED_RENEWAL);
    } else {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    return TRUE;
}

/* One caller signs in. The others go on with the old token or, if there is none, wait. */
static char *by_token(LgAuth *auth, const LgHttpRequest *request, GCancellable *cancel, GError **error) {
    gint64 limit = g_get_monotonic_time() + request->patience;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&auth->lock);
    while (auth->fetching && !has_token(auth)) {
        gint64 now = g_get_monotonic_time();
        if (!lg_check_cancel(cancel, error) ||
            (now > limit && !lg_fail(error, LG_ERROR_UNAVAILABLE, "the sign-in service did not answer in time")))
            return NULL;
        g_cond_wait_until(&auth->fetched, &auth->lock, now + CANCEL_INTERVAL);
    }
    gboolean due = !auth->fetching && (!auth->bearer || g_get_real_time() >= auth->renew_at);
    return !due || renew(auth, request->patience, cancel, error) ? g_strdup(auth->bearer) : NULL;
}

LgAuth *lg_auth_new(const LgConnection *connection, LgHttp *http) {
    LgAuth *auth = g_new0(LgAuth, 1);
    auth->connection = connection;
    auth->http = http;
    g_mutex_init(&auth->lock);
    g_cond_init(&auth->fetched);
    return auth;
}

char *lg_auth_authorize(LgAuth *auth, const LgHttpRequest *request, GCancellable *cancel, GError **error) {
    return methods[auth->connection->auth.method].authorize(auth, request, cancel, error);
}

void lg_auth_reject(LgAuth *auth, const char *authorization) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&auth->lock);
    if (g_strcmp0(auth->bearer, authorization) == 0)
        g_clear_pointer(&auth->bearer, g_free);
}

void lg_auth_free(LgAuth *auth) {
    g_mutex_clear(&auth->lock);
    g_cond_clear(&auth->fetched);
    g_free(auth->bearer);
    g_free(auth);
}
