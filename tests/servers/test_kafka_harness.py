"""The broker and its helpers do what the Kafka tests count on. lakegate has no part here."""

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition

from harness.kafka import LISTENERS


def values(messages):
    return [message.value() for message in messages]


def test_messages_keep_their_parts(kafka):
    topic = kafka.topic(partitions=3)
    whole = {"value": b"\0\xff", "key": b"k", "partition": 2, "timestamp": 1000, "headers": [("h", b"v")]}
    kafka.produce(topic, [whole, {"value": None, "partition": 0}])
    empty, full = kafka.consume(topic)
    assert (empty.partition(), empty.value()) == (0, None)
    assert [full.value(), full.key(), full.partition(), full.timestamp()[1], full.headers()] == list(whole.values())
    assert kafka.watermarks(topic) == {0: (0, 1), 1: (0, 0), 2: (0, 1)}


def test_offsets_are_committed_and_messages_expire(kafka):
    topic = kafka.topic()
    kafka.produce(topic, "abc", {"compression.type": "zstd"})
    assert kafka.committed(topic, topic) == {}
    consumer = Consumer(kafka.settings() | {"group.id": topic})
    consumer.commit(offsets=[TopicPartition(topic, 0, 2)], asynchronous=False)
    consumer.close()
    assert kafka.committed(topic, topic) == {0: 2}
    kafka.expire(topic, 0, before=2)
    assert values(kafka.consume(topic)) == [b"c"]


def test_asking_for_a_topic_does_not_make_it(kafka):
    with pytest.raises(KafkaException, match="UNKNOWN_TOPIC"):
        kafka.consume("absent", {"allow.auto.create.topics": True})


@pytest.mark.parametrize(
    ("listener", "mechanism"),
    [*((name, "PLAIN") for name in LISTENERS), ("sasl", "SCRAM-SHA-256"), ("sasl_tls", "SCRAM-SHA-512")],
)
def test_the_connection_gets_in_at_each_listener(kafka, listener, mechanism):
    connection, topic = kafka.connection(listener, mechanism), kafka.topic()
    kafka.produce(topic, ["in"], {"bootstrap.servers": connection["brokers"], **connection.get("properties", {})})
    assert values(kafka.consume(topic)) == [b"in"]


def test_a_wrong_password_is_refused(kafka):
    errors = []
    producer = Producer(kafka.settings("sasl") | {"sasl.password": "wrong", "error_cb": errors.append})
    while not errors:
        producer.poll(0.05)
    assert errors[0].code() == KafkaError._AUTHENTICATION


def test_a_broker_comes_back_with_its_messages(own_broker, own_kafka):
    topic = own_kafka.topic()
    own_kafka.produce(topic, ["before the kill"])
    own_broker.kill()
    assert not own_broker.is_ready()
    own_broker.start()
    own_kafka.produce(topic, ["before the stop"])
    own_broker.restart()
    assert values(own_kafka.consume(topic)) == [b"before the kill", b"before the stop"]
