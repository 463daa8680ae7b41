/* librdkafka, as lg_rdkafka.poll() and so on. lg_kafka_open() loads it. */
#pragma once
#include <librdkafka/rdkafka.h>

#include "common/library.h"

/* clang-format off */
#define LG_KAFKA_CONSUMER_FUNCTIONS(F) \
    F(rd_kafka_, commit_queue) F(rd_kafka_, committed) F(rd_kafka_, consume_batch) \
    F(rd_kafka_, consume_start) F(rd_kafka_, consume_stop) F(rd_kafka_, event_destroy) \
    F(rd_kafka_, event_error) F(rd_kafka_, header_cnt) F(rd_kafka_, header_get_all) \
    F(rd_kafka_, last_error) F(rd_kafka_, message_destroy) F(rd_kafka_, message_headers) \
    F(rd_kafka_, message_timestamp) F(rd_kafka_, offsets_for_times) F(rd_kafka_, queue_destroy) \
    F(rd_kafka_, queue_new) F(rd_kafka_, queue_poll) F(rd_kafka_, topic_partition_list_add) \
    F(rd_kafka_, topic_partition_list_destroy) F(rd_kafka_, topic_partition_list_new) F(rd_kafka_, version)

#define LG_KAFKA_CLIENT_FUNCTIONS(F) \
    F(rd_kafka_, conf_destroy) F(rd_kafka_, conf_new) F(rd_kafka_, conf_set) F(rd_kafka_, conf_set_error_cb) \
    F(rd_kafka_, conf_set_log_cb) F(rd_kafka_, conf_set_opaque) F(rd_kafka_, destroy_flags) F(rd_kafka_, err2str) \
    F(rd_kafka_, metadata) F(rd_kafka_, metadata_destroy) F(rd_kafka_, new) F(rd_kafka_, opaque) \
    F(rd_kafka_, topic_destroy) F(rd_kafka_, topic_new)

#define LG_KAFKA_PRODUCER_FUNCTIONS(F) \
    F(rd_kafka_, conf_set_dr_msg_cb) F(rd_kafka_, flush) F(rd_kafka_, header_add) F(rd_kafka_, headers_destroy) \
    F(rd_kafka_, headers_new) F(rd_kafka_, message_status) F(rd_kafka_, poll) F(rd_kafka_, producev) \
    F(rd_kafka_, purge) F(rd_kafka_, topic_name)
/* clang-format on */

#define LG_KAFKA_FUNCTIONS(F) LG_KAFKA_CLIENT_FUNCTIONS(F) LG_KAFKA_CONSUMER_FUNCTIONS(F) LG_KAFKA_PRODUCER_FUNCTIONS(F)
LG_LIBRARY_DECLARE(lg_rdkafka, LG_KAFKA_FUNCTIONS)
