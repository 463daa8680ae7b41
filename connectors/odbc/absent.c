/* For a build without unixODBC. */
#include "connectors/connection.h"

gboolean lg_odbc_probe(const LgConnection *connection, GError **error) {
    return lg_connection_fail_absent(connection, error);
}
