#pragma once
#include <glib.h>

/* The strings by which a driver's message could give away a secret of `connection_string`. */
GPtrArray *lg_odbc_find_secrets(const char *connection_string);
