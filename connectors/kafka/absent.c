/* For a build without librdkafka. */
#include "connectors/connection.h"

gboolean lg_kafka_probe(const LgConnection *connection, GError **error) {
    return lg_connection_fail_absent(connection, error);
}
