/* One entry under `connections:`, and the way from it to a store. */
#pragma once
#include "common/yaml.h"
#include "connectors/store.h"

typedef enum { LG_CONNECTION_ADLS, LG_CONNECTION_ONELAKE, LG_CONNECTION_LOCAL } LgConnectionType;

typedef struct {
    char *name;
    LgConnectionType type;
    char *root; /* Lakes: filesystem[/folder] or workspace[/item[/...]], or "". Local: an absolute folder. */
    gboolean read_only;
} LgConnection;

/* Makes no request. The store borrows `connection`. */
LgStore *lg_connection_open(const LgConnection *connection, GError **error);

/* This machine's files as the user sees them, for paths typed on a command line: the root is "/", symlinks are
 * followed, and messages show plain absolute paths. */
LgStore *lg_store_open_machine(void);
