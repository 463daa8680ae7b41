/* Inside the Azure connector: the one place that signs a request, retries it and recovers from a lost reply. */
#pragma once
#include "connectors/azure/lake.h"

typedef enum { LG_API_BLOB, LG_API_DFS } LgApi;

typedef struct {
    LgLake *lake;
    const char *method;
    LgApi api;
    char *location;
    GString *query;
    GPtrArray *headers;
    LgCondition condition;
    const GPtrArray *body; /* Sent with a checksum. */
    struct {
        char *buffer;
        uint64_t offset;
        size_t length;
    } range; /* To read. A reply that is cut off is taken up where it stopped. */
    /* One of `headers` that only this change can have stored. If the call fails after a reply was lost and the object
     * has that header, the call succeeds, and `reply` is that of a HEAD. */
    struct {
        const char *header, *value;
    } proof;

    LgHttpReply reply;
    gboolean reply_lost; /* Some try may have been carried out without our hearing of it. */
} LgCall;

/* A call on `path` or, if that is NULL, on the account. Fill in the rest, then send it. */
LgCall *lg_call_new(LgLake *lake, const char *method, LgApi api, const char *path);

/* Succeeds on a 2xx reply. Any other becomes an error in words. */
gboolean lg_call_send(LgCall *call, GCancellable *cancel, GError **error);

/* Sends a HEAD for `path`. NULL on failure. */
LgCall *lg_call_head(LgLake *lake, const char *path, GCancellable *cancel, GError **error);

char *lg_call_url(const LgCall *call);

/* A header of the reply, or NULL. */
const char *lg_call_header(const LgCall *call, const char *name);

/* Whether the reply has the service's error `code`. */
gboolean lg_call_refused(const LgCall *call, const char *code);

/* The seconds by which this machine's clock is ahead of the reply's; 0 if that has no date. */
gint64 lg_call_clock_lead(const LgCall *call);

/* Sleeps, unless `cancel` fires first. */
gboolean lg_call_pause(GTimeSpan time, GCancellable *cancel, GError **error);

void lg_call_free(LgCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgCall, lg_call_free)
