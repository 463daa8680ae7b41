#include "connectors/odbc/library.h"

LG_LIBRARY_DEFINE(lg_sql, LG_ODBC_FUNCTIONS, "libodbc.so.2", "libodbc2")
