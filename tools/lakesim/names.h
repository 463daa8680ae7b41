/* The service's rules for names. Only what has passed through here reaches the backing folder. */
#pragma once
#include "tools/lakesim/request.h"

/* Checks the decoded `text`, "<filesystem>[/<name>]", and gives it as the service would store it: without empty
 * segments or trailing dots, and with backslashes as slashes. No segments at all give ".". */
SimFault sim_path_clean(const char *text, char **path);

/* The same for an encoded URL path, which must begin with the account unless that is `optional`. */
SimFault sim_path_from_url(const char *encoded, bool account_optional, char **path);

/* The same for a name below the path of the request. */
SimFault sim_path_below(const SimRequest *request, const char *name, char **path);

/* 0 for the account, 1 for a filesystem, and so on. */
unsigned sim_path_depth(const char *path);

/* What follows the filesystem. */
const char *sim_path_name(const char *path);
