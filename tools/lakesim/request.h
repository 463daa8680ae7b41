/* One request and the reply being made for it. It lives on its connection's thread. */
#pragma once
#include "tools/lakesim/settings.h"
#include "tools/lakesim/store.h"

#include <jansson.h>

typedef struct SimRoute SimRoute;
typedef struct SimBody SimBody;

typedef struct {
    char *name, *value;
} SimPair;

typedef struct {
    const char *method;
    char *raw_path;          /* As sent, still encoded. */
    GArray *query, *headers; /* SimPair. The query is decoded. */
    SimApi api;
    const SimRoute *route;
    char *filesystem; /* NULL for the account. */
    char *path;       /* "<filesystem>[/<name>]", or "." for the account. */
    SimBody *body;
    SimNode node; /* What is at `path`, for routes that work under the store's lock. */

    SimMishap mishap;
    SimFault fault;
    char *detail; /* Added to the fault's message. */
    unsigned status;
    GArray *reply_headers;
    GString *reply;
    SimExtent reply_file; /* Sent in place of `reply` if its fd is positive. Borrowed from `node`. */
} SimRequest;

/* `target` is the path and query of the request line. */
SimRequest *sim_request_new(const char *target);
void sim_request_free(SimRequest *request);

GArray *sim_pairs_new(void);
void sim_pairs_add(GArray *pairs, const char *name, const char *value);
/* Adds the decoded pairs of a query or a form. False if an escape is malformed. */
bool sim_pairs_parse(GArray *pairs, const char *encoded);
/* Names match without regard to case. NULL if absent. */
const char *sim_pairs_find(const GArray *pairs, const char *name);

const char *sim_header(const SimRequest *request, const char *name);
const char *sim_parameter(const SimRequest *request, const char *name);
bool sim_parameter_is(const SimRequest *request, const char *name, const char *value);

/* Gives `fault`, noting the header, parameter or reason behind it. */
SimFault sim_refuse(SimRequest *request, SimFault fault, const char *detail);

/* Does nothing if `value` is NULL or empty. */
void sim_reply_header(SimRequest *request, const char *name, const char *value);
void sim_reply_version(SimRequest *request, const SimNode *node);
/* Takes `json`. */
void sim_reply_json(SimRequest *request, json_t *json);
/* Begins an XML body, and adds an element to it. NULL text gives an empty element. */
void sim_reply_xml(SimRequest *request);
void sim_reply_element(SimRequest *request, const char *name, const char *text);

typedef struct {
    char text[32];
} SimDate;

SimDate sim_date(int64_t nanoseconds);
bool sim_parse_date(const char *text, int64_t *seconds);

/* How many bytes `base64` stands for, or -1 if it is malformed. */
gssize sim_base64_length(const char *base64);
/* The decoded text, or NULL if `base64` is malformed. */
char *sim_base64_text(const char *base64);
