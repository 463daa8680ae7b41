/* What the configuration says of a Kafka connection. Text is borrowed from its document. */
#pragma once
#include "common/keys.h"
#include "connectors/http/route.h"
#include "connectors/setting.h"

typedef struct {
    const char *name;
    LgSecret value;
} LgKafkaProperty;

typedef struct {
    char *url;        /* With no slash at its end. NULL if there is no registry. */
    const char *user; /* NULL if there is no login. */
    LgSecret password;
    LgRoute route;
} LgRegistrySettings;

typedef struct {
    char *brokers;      /* Between commas. */
    GArray *properties; /* LgKafkaProperty. */
    LgRegistrySettings registry;

    struct {
        const LgYaml *brokers, *properties, *registry;
    } given; /* Private. */
} LgKafkaSettings;

extern const LgKey lg_kafka_keys[];

/* Call once the keys are read. Relative paths start at `folder`. Reads no secret. */
gboolean lg_kafka_settings_complete(LgKafkaSettings *settings, const char *folder, GError **error);

void lg_kafka_settings_clear(LgKafkaSettings *settings);
