/* What a spec says of a topic source. */
#pragma once
#include "mapping/endpoints/kafka/avro_spec.h"
#include "mapping/spec/source.h"

typedef enum { LG_MESSAGES_JSON, LG_MESSAGES_AVRO, LG_MESSAGES_TEXT, LG_MESSAGES_BINARY } LgMessageFormat;
typedef enum { LG_START_SAVED, LG_START_EARLIEST, LG_START_LATEST, LG_START_TIME } LgTopicStart;

extern const char *const lg_message_format_names[];

/* 0 is no limit. */
typedef struct {
    GTimeSpan idle, time;
    uint64_t messages;
} LgUntil;

typedef struct {
    LgSourceSpec base;
    LgMessageFormat format;
    LgAvroSpec avro;
    gboolean metadata, has_text_key;
    const char *group; /* Or NULL. */
    const LgYaml *given_start;
    LgTopicStart start;
    int64_t start_ms;
    LgUntil until;
} LgTopicSpec;

extern const LgKey lg_topic_source_keys[];

gboolean lg_topic_spec_check(LgSourceSpec *base, GError **error);
