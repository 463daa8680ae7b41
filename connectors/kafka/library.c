#include "connectors/kafka/library.h"

LG_LIBRARY_DEFINE(lg_rdkafka, LG_KAFKA_FUNCTIONS, "librdkafka.so.1", "librdkafka1")
