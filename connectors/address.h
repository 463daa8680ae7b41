/* A lake's URL, as the portal and Spark give it, in the terms of a connection. */
#pragma once
#include "common/yaml.h"

/* The entry under `connections:` that reaches `url`: abfss://filesystem@host/path or https://host/filesystem/path.
 * Only Azure's own hosts are taken, since a token goes there. `endpoint`, unless NULL, is used in the host's place.
 * Errors: LG_ERROR_USAGE, which never quotes a query. */
LgYaml *lg_address_to_connection(const char *url, const char *endpoint, GError **error);
