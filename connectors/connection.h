/* One entry under `connections:`, and the way from it to a store. */
#pragma once
#include "common/yaml.h"
#include "connectors/auth/settings.h"
#include "connectors/http/route.h"
#include "connectors/store.h"

typedef enum { LG_CONNECTION_ADLS, LG_CONNECTION_ONELAKE, LG_CONNECTION_LOCAL } LgConnectionType;

typedef struct {
    char *name;
    LgConnectionType type;
    char *root; /* Lakes: filesystem[/folder] or workspace[/item[/...]], or "". Local: an absolute folder. */
    gboolean read_only;

    /* Lakes only. */
    const char *account;
    const char *authority; /* The URL of the sign-in service of the connection's cloud. */
    gboolean delete_through_shortcuts, write_back;
    char *blob_endpoint, *dfs_endpoint; /* With no slash at the end. */
    GTimeSpan connect_timeout;
    GTimeSpan deadline; /* For one operation with its retries, without progress. */
    unsigned max_tries; /* Of one request without progress. 0: as many as `deadline` allows. */
    LgRoute route;
    LgAuthSettings auth;
} LgConnection;

/* Reads the entry `name`: `body`, and borrows text from it. Relative paths start at `folder`. */
LgConnection *lg_connection_read(const LgYaml *name, const LgYaml *body, const char *folder, GError **error);

void lg_connection_free(LgConnection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LgConnection, lg_connection_free)

/* Makes no request. The store borrows `connection`. */
LgStore *lg_connection_open(const LgConnection *connection, GError **error);

/* This machine's files as the user sees them, for paths typed on a command line: the root is "/", symlinks are
 * followed, and messages show plain absolute paths. */
LgStore *lg_store_open_machine(void);
