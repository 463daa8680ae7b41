/* For a build without librdkafka. */
#include "mapping/endpoints/source.h"
#include "mapping/endpoints/target.h"

const LgSourceKind lg_kafka_source = {NULL};
const LgTargetKind lg_kafka_target = {NULL};
