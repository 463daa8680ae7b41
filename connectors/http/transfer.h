/* Inside http/: one request as a libcurl easy handle. */
#pragma once

#include "connectors/http/http.h"
#include "connectors/http/libcurl.h"

typedef struct {
    const LgHttpRequest *request;
    LgHttpReply *reply;
    unsigned *n_pieces;   /* Rises with each piece of the body. */
    gboolean bundle_only; /* Without a ca_file, leave out the system's folder of authorities. */
    LgProxy proxy;
    CURL *easy;
    struct curl_slist *headers;
    unsigned piece; /* With `piece_offset`, how much of the body has been sent. */
    size_t piece_offset;
    curl_off_t moved;
    CURLcode result;
    char detail[CURL_ERROR_SIZE];
} LgTransfer;

/* Makes the easy handle for `transfer`, whose members up to `proxy` are set. */
void lg_transfer_prepare(LgTransfer *transfer, GTimeSpan connect_timeout, const char *ca_file);

/* Frees the handle, and says in words what `result` means. */
gboolean lg_transfer_finish(LgTransfer *transfer, GError **error);
