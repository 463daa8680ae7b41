/* What a spec says of a topic target. */
#pragma once
#include "mapping/endpoints/kafka/source_spec.h"
#include "mapping/spec/target.h"

/* The parts of a message, other than its value and headers, that a field may give. */
typedef enum { LG_PART_KEY, LG_PART_PARTITION, LG_PART_TOPIC, LG_PART_TIMESTAMP, LG_N_PARTS } LgMessagePart;

typedef struct {
    LgTargetSpec base;
    LgMessageFormat format;
    LgAvroSpec avro;
    const LgYaml *parts[LG_N_PARTS]; /* Each a field's name, or NULL. */
    const LgYaml *headers;
} LgTopicTargetSpec;
