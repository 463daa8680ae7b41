/* The way that a connection's requests take: through which proxy, and trusting which certificates. */
#pragma once
#include "connectors/setting.h"

typedef struct {
    LgSecret proxy;       /* A URL, which may hold a login. Not set: the usual variables decide. */
    const char *no_proxy; /* Hosts, domains and networks, between commas. NULL: the usual variables decide. */
    char *ca_file;        /* NULL: the system's authorities. */
} LgRoute;

void lg_route_clear(LgRoute *route);

typedef struct {
    char *url;  /* With its login, so never shown. NULL if there is no proxy. */
    char *name; /* For messages. */
} LgProxy;

/* Finds the proxy for `url`, if it has one. Fails if the proxy's address cannot be read. */
gboolean lg_route_find_proxy(const LgRoute *route, const char *url, LgProxy *proxy, GError **error);

void lg_proxy_clear(LgProxy *proxy);
