"""Topics as targets, read back by confluent-kafka."""

import contextlib
import datetime
import json
import signal
import subprocess
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from confluent_kafka import KafkaException

from harness.jobs import until
from harness.publishing import run_status

NOON = datetime.datetime(2026, 1, 31, 12, tzinfo=datetime.UTC)
QUICK = {"connect_timeout": "1s", "properties": {"message.timeout.ms": "2000"}}


def spec_for(lakegate, connection, rows, topic, **target):
    lakegate.configure(events=connection, here={"type": "local", "root": str(lakegate.folder)})
    pq.write_table(pa.table(rows), lakegate.folder / "in.parquet", row_group_size=10_000)
    return {"source": "here/in.parquet", "target": {"path": f"events/{topic}", **target}}


def count(kafka, topic):
    return sum(high for _, high in kafka.watermarks(topic).values())


def test_a_json_target_with_a_key_has_nested_values_and_real_booleans(lakegate, kafka):
    topic = kafka.topic()
    rows = {
        "id": [7, None],
        "paid": [True, False],
        "sum": [Decimal("0.10"), None],
        "lines": [[{"item": 'a"\n', "tags": ["é"]}], []],
    }
    lakegate.run_spec(spec_for(lakegate, kafka.connection(), rows, topic, key_field="id"))
    messages = kafka.consume(topic)
    assert [(message.key(), message.value().decode()) for message in messages] == [
        (b"7", r'{"id":7,"paid":true,"sum":0.10,"lines":[{"item":"a\"\n","tags":["é"]}]}'),
        (None, '{"id":null,"paid":false,"sum":null,"lines":[]}'),
    ]
    [output] = run_status(lakegate)["outputs"]
    assert (output["rows"], output["bytes"]) == (2, 1 + sum(len(message.value()) for message in messages))


def test_0_and_1_are_accepted_as_json_booleans(lakegate, kafka):
    topic = kafka.topic()
    columns = {"paid": "boolean", "unfed": "text"}
    lakegate.run_spec(spec_for(lakegate, kafka.connection(), {"paid": [0, 1]}, topic, columns=columns))
    assert [message.value() for message in kafka.consume(topic)] == [
        b'{"paid":false,"unfed":null}',
        b'{"paid":true,"unfed":null}',
    ]


def test_binary_values_go_as_they_are_and_null_is_a_tombstone(lakegate, kafka):
    topic = kafka.topic()
    rows = {"key": [b"\0", b"", None], "data": [b"\xff\0", None, b""]}
    lakegate.run_spec(spec_for(lakegate, kafka.connection(), rows, topic, format="binary", key_field="key"))
    assert [(message.key(), message.value()) for message in kafka.consume(topic)] == list(
        zip(*rows.values(), strict=True)
    )


def test_topic_partition_timestamp_and_headers_are_fields(lakegate, kafka):
    usual, other = kafka.topic(3), kafka.topic(3)
    rows = {
        "n": [1, 2],
        "to": [None, other],
        "part": [2, 1],
        "at": [NOON, NOON + datetime.timedelta(milliseconds=5)],
        "extra": pa.array([[("où", "là"), ("none", None)], None], pa.map_(pa.string(), pa.string())),
    }
    fields = {"topic_field": "to", "partition_field": "part", "timestamp_field": "at", "header_fields": ["extra", "n"]}
    lakegate.run_spec(spec_for(lakegate, kafka.connection(), rows, usual, columns=["n"], **fields))
    millis = int(NOON.timestamp()) * 1000
    assert [
        (message.value(), message.partition(), message.timestamp()[1], message.headers())
        for topic in (usual, other)
        for message in kafka.consume(topic)
    ] == [
        (b'{"n":1}', 2, millis, [("où", "là".encode()), ("none", None), ("n", b"1")]),
        (b'{"n":2}', 1, millis + 5, [("n", b"2")]),
    ]


def test_offset_is_never_offered_by_a_target(lakegate, kafka):
    spec = spec_for(lakegate, kafka.connection(), {"offset": [5]}, "unused", offset_field="offset")
    assert "offset_field" in lakegate.run_spec(spec, status=2).stderr


def test_a_key_keeps_its_order_in_the_partition_that_java_would_choose(lakegate, kafka):
    topic, theirs = kafka.topic(7), kafka.topic(7)
    keys = ["", "21", "foobar", *(f"customer {number}" for number in range(47))]
    kafka.produce(theirs, [{"key": key, "value": ""} for key in keys], {"partitioner": "murmur2_random"})
    partitions = {message.key(): message.partition() for message in kafka.consume(theirs)}
    for key, java_hash in {b"21": -973932308, b"foobar": -790332482}.items():
        assert partitions[key] == (java_hash & 0x7FFFFFFF) % 7

    rows = {"k": keys * 1000, "n": list(range(50_000))}
    small_queue = {"queue.buffering.max.messages": "2000"}
    lakegate.run_spec(spec_for(lakegate, kafka.connection(properties=small_queue), rows, topic, key_field="k"))
    found = {}
    for message in kafka.consume(topic):
        assert message.partition() == partitions[message.key()]
        found.setdefault(message.key().decode(), []).append(json.loads(message.value())["n"])
    assert found == {key: list(range(first, 50_000, 50)) for first, key in enumerate(keys)}


@pytest.mark.parametrize("listener", ["tls", "mutual_tls", "sasl", "sasl_tls"])
def test_a_target_signs_in_by_sasl_and_tls(lakegate, kafka, listener):
    topic = kafka.topic()
    lakegate.run_spec(spec_for(lakegate, kafka.connection(listener), {"n": [1]}, topic))
    assert [message.value() for message in kafka.consume(topic)] == [b'{"n":1}']


def test_a_refused_login_is_named_without_its_password(lakegate, kafka):
    connection = kafka.connection("sasl")
    connection["properties"]["sasl.password"] = "not-the-password"
    said = lakegate.run_spec(spec_for(lakegate, connection, {"n": [1]}, "unused"), status=1).stderr
    assert "uthentication" in said and "not-the-password" not in said


@pytest.mark.parametrize(
    ("value", "key", "message"),
    [
        (-1, "partition_field", 'in.parquet:1: field "f": partitions are numbered from 0'),
        (1, "partition_field", "has no partition 1; its last is 0"),
        ("a b", "topic_field", "not a topic's name"),
        ("no-such-topic", "topic_field", "cannot find the topic no-such-topic"),
        (NOON.replace(year=1969), "timestamp_field", "after the start of 1970"),
        (float("nan"), "key_field", 'field "f"'),
    ],
)
def test_a_row_that_no_message_can_carry_is_named(lakegate, kafka, value, key, message):
    topic = kafka.topic()
    spec = spec_for(lakegate, kafka.connection(), {"f": [value]}, topic, **{key: "f"})
    assert message in lakegate.run_spec(spec, status=1).stderr
    assert count(kafka, topic) == 0


def test_a_missing_topic_is_an_error_and_is_not_created(lakegate, kafka):
    spec = spec_for(lakegate, kafka.connection(), {"n": [1]}, "never-made")
    assert "cannot find the topic never-made" in lakegate.run_spec(spec, status=1).stderr
    admin = kafka.admin()
    assert "never-made" not in admin.list_topics().topics


@pytest.mark.parametrize(
    ("size", "message"),
    [(2_000_000, "in.parquet:30001: a message of 2000000 bytes is too large"), (600_000, "max.message.bytes")],
)
def test_after_a_message_too_large_the_counts_equal_what_was_stored(lakegate, kafka, size, message):
    topic = kafka.topic(config={"max.message.bytes": "500000"})
    rows = {"data": ["small"] * 30_000 + ["x" * size] + ["small"] * 10}
    assert (
        message
        in lakegate.run_spec(spec_for(lakegate, kafka.connection(), rows, topic, format="binary"), status=1).stderr
    )
    status = run_status(lakegate)
    assert status["rows_written"] == sum(output["rows"] for output in status["outputs"]) == count(kafka, topic) > 0


def start_long_run(lakegate, kafka, topic, **keys):
    keys["properties"] = keys.get("properties", {}) | {"queue.buffering.max.messages": "100"}
    spec = spec_for(lakegate, kafka.connection(**keys), {"n": pa.array(range(1_000_000))}, topic)
    run = lakegate.start("run", lakegate.write_spec(spec), stderr=subprocess.PIPE, text=True)
    until(lambda: count(kafka, topic))
    return run


def test_after_a_cancel_the_counts_equal_what_was_stored(lakegate, kafka):
    topic = kafka.topic(2)
    with start_long_run(lakegate, kafka, topic) as run:
        run.send_signal(signal.SIGINT)
    status = run_status(lakegate)
    assert status["state"] == "cancelled"
    assert status["rows_written"] == count(kafka, topic) < 1_000_000


def test_delivery_is_at_least_once_since_a_failed_run_saves_nothing(lakegate, kafka):
    topic = kafka.topic(config={"max.message.bytes": "1000"})
    spec = spec_for(lakegate, kafka.connection(), {"data": ["x" * 2000]}, topic, format="binary")
    spec["source"] = {"path": "here/in.parquet", "incremental": True}
    lakegate.run_spec(spec, status=1)
    roomy = kafka.topic()
    spec["target"]["path"] = f"events/{roomy}"
    for _ in range(2):
        lakegate.run_spec(spec)
        assert count(kafka, roomy) == 1


def test_a_broker_that_restarts_loses_nothing_and_a_dead_one_fails_the_run(lakegate, own_broker, own_kafka):
    topic = own_kafka.topic()
    with start_long_run(lakegate, own_kafka, topic) as run:
        own_broker.kill()
        own_broker.start()
        before = until(lambda: count_if_up(own_kafka, topic))
        until(lambda: count(own_kafka, topic) > before)
        run.send_signal(signal.SIGINT)
    stored = [json.loads(message.value())["n"] for message in own_kafka.consume(topic)]
    assert stored == list(range(run_status(lakegate)["rows_written"]))

    with start_long_run(lakegate, own_kafka, own_kafka.topic(), **QUICK) as run:
        own_broker.kill()
        assert "cannot deliver to the topic" in run.communicate(timeout=60)[1]
    assert run.returncode == 1
    assert "127.0.0.1" in lakegate.run("run", "spec.yaml", status=1).stderr
    own_broker.start()


def count_if_up(kafka, topic):
    with contextlib.suppress(KafkaException):
        return count(kafka, topic)
