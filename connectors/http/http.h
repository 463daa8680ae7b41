/* HTTP over a few libcurl multi loops, whose connections are kept alive. It sends each request once: retrying is the
 * caller's decision. The loops' threads, libcurl and TLS start at the first request; do not fork after that.
 * Threads: any thread may send, and requests sent at once run at once. */
#pragma once
#include "common/error.h"
#include "connectors/http/message.h"
#include "connectors/http/route.h"

typedef struct LgHttp LgHttp;

typedef struct {
    const char *method, *url;
    const GPtrArray *headers;
    const GPtrArray *body; /* A run of GBytes, or NULL. */
    void *buffer;          /* If set, takes the body of a 2xx reply, which must fit `capacity`. */
    size_t capacity;
    GTimeSpan patience; /* How long nothing may move before the request is given up. */
    gboolean direct;    /* Never through a proxy. */
} LgHttpRequest;

typedef struct {
    unsigned status; /* 0 if no reply came. */
    GPtrArray *headers;
    GString *body;
    size_t received;      /* Bytes put in the request's buffer, also when the request then failed. */
    gboolean sent;        /* Whether the request may have reached the server. */
    gint64 last_progress; /* On the monotonic clock. */
} LgHttpReply;

void lg_http_reply_clear(LgHttpReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LgHttpReply, lg_http_reply_clear)

/* Borrows `route`. */
LgHttp *lg_http_new(GTimeSpan connect_timeout, const LgRoute *route);

/* Waits for the whole reply, of whatever status. `reply` starts zeroed or used, and is cleared by the caller.
 * LG_ERROR_UNAVAILABLE means that another try may work. */
gboolean lg_http_send(LgHttp *http, const LgHttpRequest *request, LgHttpReply *reply, GCancellable *cancel,
                      GError **error);

/* Whether a reply of this status says "not now". */
gboolean lg_http_status_is_transient(unsigned status);

/* Call once every request has returned. */
void lg_http_free(LgHttp *http);
