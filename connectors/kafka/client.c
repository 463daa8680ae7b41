#include "connectors/kafka/client.h"

#include <syslog.h>

#include "common/log.h"
#include "connectors/kafka/registry.h"

/* A wait cannot be cancelled, so it is made in pieces. They grow, to let a distant broker answer. */
enum { FIRST_WAIT_MS = 250, LONGEST_WAIT_MS = 4000 };

/* Before 2.6.1 the library repeats its nonce in a SCRAM login. */
enum { SCRAM_MENDED = 0x02060100 };

static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text) {
    LgKafka *kafka = lg_rdkafka.opaque(handle);
    g_autofree char *clean = lg_secrets_scrub(kafka->secrets, text);
    gboolean is_failure = level <= LOG_ERR;
    lg_log(is_failure ? LG_LOG_INFO : LG_LOG_DEBUG, "%s: %s", kafka->connection->name, clean);
    if (!is_failure && !g_str_equal(facility, "FAIL"))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kafka->mutex);
    g_free(kafka->complaint);
    kafka->complaint = g_steal_pointer(&clean);
    if (strstr(text, "SASL authentication error"))
        g_atomic_int_set(&kafka->is_refused, TRUE);
}

/* The library tries again by itself, and a call that cannot be carried out fails on its own. */
static void on_error(rd_kafka_t *handle, int code, const char *text, void *opaque) {
    on_log(handle, LOG_INFO, "ERROR", text);
}

static gboolean fail_to_set_up(const LgKafka *kafka, const char *reason, GError **error) {
    g_autofree char *clean = lg_secrets_scrub(kafka->secrets, reason);
    return lg_fail(error, LG_ERROR_USAGE, "%s: %s; mend the connection's properties", kafka->connection->name, clean);
}

static gboolean set(const LgKafka *kafka, rd_kafka_conf_t *conf, const char *name, const char *value, GError **error) {
    char reason[512];
    return lg_rdkafka.conf_set(conf, name, value, reason, sizeof reason) == RD_KAFKA_CONF_OK ||
           fail_to_set_up(kafka, reason, error);
}

static gboolean set_each(const LgKafka *kafka, rd_kafka_conf_t *conf, const char *const *pairs, GError **error) {
    for (; pairs && *pairs; pairs += 2)
        if (!set(kafka, conf, pairs[0], pairs[1], error))
            return FALSE;
    return TRUE;
}

static gboolean set_properties(LgKafka *kafka, rd_kafka_conf_t *conf, GError **error) {
    const GArray *properties = kafka->connection->kafka.properties;
    for (guint i = 0; i < properties->len; i++) {
        const LgKafkaProperty *property = &g_array_index(properties, LgKafkaProperty, i);
        g_autofree char *value = lg_secret_read(&property->value, error);
        if (!value) {
            g_prefix_error(error, "%s: %s: ", kafka->connection->name, property->name);
            return FALSE;
        }
        if (!property->value.text || lg_setting_sounds_secret(property->name))
            g_ptr_array_add(kafka->secrets, g_strdup(value));
        if (!set(kafka, conf, property->name, value, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean start(LgKafka *kafka, rd_kafka_conf_t *conf, const LgKafkaOptions *options, GError **error) {
    const char *const ours[] = {"bootstrap.servers",
                                kafka->connection->kafka.brokers,
                                "client.id",
                                "lakegate",
                                "allow.auto.create.topics",
                                "false",
                                "log.thread.name",
                                "false",
                                NULL};
    lg_rdkafka.conf_set_opaque(conf, kafka);
    lg_rdkafka.conf_set_log_cb(conf, on_log);
    lg_rdkafka.conf_set_error_cb(conf, on_error);
    if (options->prepare)
        options->prepare(conf);
    if (!set_each(kafka, conf, ours, error) || !set_each(kafka, conf, options->defaults, error) ||
        !set_properties(kafka, conf, error) || !set_each(kafka, conf, options->fixed, error))
        return FALSE;
    char reason[512];
    kafka->handle = lg_rdkafka.new(options->type, conf, reason, sizeof reason);
    return kafka->handle || fail_to_set_up(kafka, reason, error);
}

LgKafka *lg_kafka_open(const LgConnection *connection, const LgKafkaOptions *options, GError **error) {
    if (!lg_rdkafka_load(error))
        return NULL;
    g_autoptr(LgKafka) kafka = g_new(LgKafka, 1);
    *kafka = (LgKafka){NULL, connection, options->cancel, g_ptr_array_new_with_free_func(g_free)};
    g_mutex_init(&kafka->mutex);
    rd_kafka_conf_t *conf = lg_rdkafka.conf_new();
    if (start(kafka, conf, options, error))
        return g_steal_pointer(&kafka);
    lg_rdkafka.conf_destroy(conf);
    return NULL;
}

static LgErrorCode classify(rd_kafka_resp_err_t code) {
    switch (code) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
        return LG_ERROR_UNAVAILABLE;
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
        return LG_ERROR_DENIED;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
        return LG_ERROR_NOT_FOUND;
    default:
        return LG_ERROR_FAILED;
    }
}

gboolean lg_kafka_fail(LgKafka *kafka, rd_kafka_resp_err_t code, const char *doing, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kafka->mutex);
    LgErrorCode ours = classify(code);
    gboolean explains = kafka->complaint && (ours == LG_ERROR_UNAVAILABLE || code == RD_KAFKA_RESP_ERR__AUTHENTICATION);
    gboolean may_be_scram = explains && lg_rdkafka.version() < SCRAM_MENDED && strstr(kafka->complaint, "SCRAM");
    return lg_fail(
        error, ours, "%s: %s: %s%s%s%s", kafka->connection->name, doing, lg_rdkafka.err2str(code),
        explains ? "\n  " : "", explains ? kafka->complaint : "",
        may_be_scram
            ? "\n  if the password is right: Kafka 4 refuses SCRAM from this librdkafka; install 2.6.1 or later, or use PLAIN over TLS"
            : "");
}

/* With no `topic` it only finds out whether a broker answers. */
static rd_kafka_resp_err_t ask_once(LgKafka *kafka, rd_kafka_topic_t *topic, int wait_ms, int32_t *count) {
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code = lg_rdkafka.metadata(kafka->handle, 0, topic, &metadata, wait_ms);
    if (code)
        return g_atomic_int_get(&kafka->is_refused) ? RD_KAFKA_RESP_ERR__AUTHENTICATION : code;
    if (topic && !(code = metadata->topic_cnt ? metadata->topics->err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC))
        *count = metadata->topics->partition_cnt;
    lg_rdkafka.metadata_destroy(metadata);
    return code;
}

static gboolean ask(LgKafka *kafka, rd_kafka_topic_t *topic, const char *doing, int32_t *count, GError **error) {
    gint64 end = g_get_monotonic_time() + kafka->connection->connect_timeout;
    for (int wait_ms = FIRST_WAIT_MS; lg_check_cancel(kafka->cancel, error);
         wait_ms = MIN(2 * wait_ms, LONGEST_WAIT_MS)) {
        gint64 left_ms = (end - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
        rd_kafka_resp_err_t code = ask_once(kafka, topic, CLAMP(left_ms, 1, wait_ms), count);
        if (!code)
            return TRUE;
        if (classify(code) != LG_ERROR_UNAVAILABLE || g_get_monotonic_time() >= end)
            return lg_kafka_fail(kafka, code, doing, error);
        g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    }
    return FALSE;
}

gboolean lg_kafka_count_partitions(LgKafka *kafka, const char *topic, int32_t *count, GError **error) {
    g_autofree char *doing = g_strdup_printf("cannot find the topic %s", topic);
    rd_kafka_topic_t *handle = lg_rdkafka.topic_new(kafka->handle, topic, NULL);
    if (!handle)
        return lg_kafka_fail(kafka, RD_KAFKA_RESP_ERR__INVALID_ARG, doing, error);
    gboolean found = ask(kafka, handle, doing, count, error);
    lg_rdkafka.topic_destroy(handle);
    return found;
}

gboolean lg_kafka_probe(const LgConnection *connection, GError **error) {
    g_autoptr(LgKafka) kafka = lg_kafka_open(connection, &(LgKafkaOptions){RD_KAFKA_CONSUMER}, error);
    int32_t unused;
    if (!kafka || !ask(kafka, NULL, "cannot reach the brokers", &unused, error))
        return FALSE;
    g_autoptr(LgRegistry) registry = connection->kafka.registry.url ? lg_registry_new(connection, NULL) : NULL;
    return !registry || lg_registry_probe(registry, error);
}

void lg_kafka_free(LgKafka *kafka) {
    if (kafka->handle)
        lg_rdkafka.destroy_flags(kafka->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    g_ptr_array_unref(kafka->secrets);
    g_mutex_clear(&kafka->mutex);
    g_free(kafka->complaint);
    g_free(kafka);
}
