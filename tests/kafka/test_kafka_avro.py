"""Avro messages and the schema registry, with confluent-kafka and fastavro at the other end."""

import csv
import datetime
import io
import json
import random
import uuid
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.publishing import run_status
from harness.registry import Registry

NOON = datetime.datetime(2026, 1, 31, 12, tzinfo=datetime.UTC)
MILLIS = {"type": "long", "logicalType": "timestamp-millis"}
COLOUR = {"type": "enum", "name": "Colour", "symbols": ["RED", "BLUE"]}
MONEY = {"type": "fixed", "name": "Money", "size": 5, "logicalType": "decimal", "precision": 9, "scale": 2}


def record(name="Order", /, **fields):
    """A field is a type, or a tuple of its type and its default."""
    return {
        "type": "record",
        "name": name,
        "fields": [
            {"name": key} | ({"type": given[0], "default": given[1]} if isinstance(given, tuple) else {"type": given})
            for key, given in fields.items()
        ],
    }


class Topic:
    def __init__(self, lakegate, kafka, registry):
        self.lakegate, self.kafka, self.registry = lakegate, kafka, registry
        self.name = kafka.topic()
        self.subject = f"{self.name}-value"
        self.connect(registry.url)

    def connect(self, registry, **keys):
        here = {"type": "local", "root": str(self.lakegate.folder)}
        self.lakegate.configure(events=self.kafka.connection(schema_registry=registry, **keys), here=here)

    def register(self, schema, **members):
        return self.registry.register(self.subject, schema, **members)

    def produce(self, *messages):
        """Each is a message's value, or a schema's id and a record."""
        self.kafka.produce(
            self.name, [self.registry.encode(*one) if isinstance(one, tuple) else one for one in messages]
        )

    def read(self, status=0, spec=None, **keys):
        source = {"path": f"events/{self.name}", "format": "avro", "start": "earliest", **keys}
        target = {"path": "here/out.parquet", "if_exists": "overwrite"}
        done = self.lakegate.run_spec({"source": source, "target": target, **(spec or {})}, status=status)
        return done.stderr if status else pq.read_table(self.lakegate.folder / "out.parquet").to_pylist()

    def write(self, rows, status=0, command="run", spec=None, **keys):
        pq.write_table(pa.table(rows), self.lakegate.folder / "in.parquet")
        target = {"path": f"events/{self.name}", "format": "avro", **keys}
        path = self.lakegate.write_spec({"source": "here/in.parquet", "target": target, **(spec or {})})
        return self.lakegate.run(command, path, status=status)

    def values(self):
        return [message.value() for message in self.kafka.consume(self.name)]

    def records(self):
        return [self.registry.decode(value) for value in self.values()]

    def posts(self):
        return [request for request in self.registry.requests if request.startswith("POST")]


@pytest.fixture
def topic(lakegate, kafka, registry):
    return Topic(lakegate, kafka, registry)


NESTED = record(
    paid="boolean",
    colour=COLOUR,
    sum=MONEY,
    at=["null", MILLIS],
    lines={"type": "array", "items": record("Line", item="string", weight=["float", "null"])},
    tags={"type": "map", "values": "long"},
)
NESTED_ROWS = [
    {
        "paid": True,
        "colour": "BLUE",
        "sum": Decimal("-1234567.89"),
        "at": NOON,
        "lines": [{"item": "é", "weight": 0.5}, {"item": "", "weight": None}],
        "tags": {"a": -(2**63)},
    },
    {"paid": False, "colour": "RED", "sum": Decimal("0.01"), "at": None, "lines": [], "tags": {}},
]
NESTED_READ = [row | {"tags": list(row["tags"].items())} for row in NESTED_ROWS]


@pytest.mark.parametrize("tombstones", [0, 1])
def test_nested_avro_is_read_from_a_registry_whose_replies_have_extra_members(topic, tombstones):
    schema_id = topic.register(NESTED)
    topic.produce(*[(schema_id, row) for row in NESTED_ROWS], *[None] * tombstones)
    assert topic.registry.extra
    rows = [{name: row[name] for name in NESTED_ROWS[0]} for row in topic.read(metadata=True)]
    assert rows == NESTED_READ + [dict.fromkeys(NESTED_ROWS[0])] * tombstones


def test_each_message_is_read_with_its_own_schema_version_and_defaults_apply(topic):
    first = topic.register(record(id="int", dropped="string", place=record("Place", city="string")))
    place = record("Place", zip=("string", "none"), city="string")
    added = {"at": (MILLIS, 1000), "colour": (COLOUR, "BLUE"), "sizes": ({"type": "array", "items": "int"}, [1, 2])}
    second = topic.register(record(place=place, id="long", **added))
    old = {"id": 1, "dropped": "kept", "place": {"city": "Oslo"}}
    new = {"place": {"zip": "5003", "city": "Bergen"}, "id": 2**40, "at": NOON, "colour": "RED", "sizes": []}
    pattern = [0, 1] * 1100 + [1] * 2500 + [0] * 300
    topic.produce(*[[(first, old), (second, new)][which] for which in pattern])
    defaults = {"at": datetime.datetime.fromtimestamp(1, datetime.UTC), "colour": "BLUE", "sizes": [1, 2]}
    expected = [old | defaults | {"place": {"zip": "none", "city": "Oslo"}}, new | {"dropped": None}]
    assert topic.read() == [expected[which] for which in pattern]
    assert len(topic.registry.requests) == 3


def test_a_new_version_needs_no_refresh(topic):
    topic.produce((topic.register(record(id="int")), {"id": 1}))
    assert topic.read(start="saved") == [{"id": 1}]
    topic.produce((topic.register(record(id="int", note=(["null", "string"], None))), {"id": 2, "note": "new"}))
    assert topic.read(start="saved") == [{"id": 2, "note": "new"}]


def test_a_late_schema_from_another_subject_loses_no_field(topic):
    usual = topic.register(record(id="int", state=("string", "open")))
    other = topic.registry.register("other", record("Refund", id="string", reason="string"))
    topic.produce(*[(usual, {"id": 1, "state": "paid"})] * 30_000, (other, {"id": "r", "reason": "late"}))
    rows = topic.read()
    assert (len(rows), rows[0], rows[-1]) == (
        30_001,
        {"id": "1", "state": "paid", "reason": None},
        {"id": "r", "state": None, "reason": "late"},
    )


def test_references_are_followed_and_subjects_are_encoded(topic):
    odd = "a/b c?d#%é"
    topic.registry.register(odd, COLOUR)
    topic.registry.register(
        "..", record("Paint", colour="Colour"), references=[{"name": "Colour", "subject": odd, "version": 1}]
    )
    references = [{"name": "Paint", "subject": "..", "version": 1}]
    topic.registry.register(odd + "!", record(paint="Paint", trim="Colour"), references=references)
    row = {"paint": {"colour": "BLUE"}, "trim": "RED"}
    topic.write(pa.Table.from_pylist([row]), subject=odd + "!")
    assert topic.records() == topic.read() == [row]


def test_a_bad_message_is_a_row_error_naming_partition_and_offset(topic):
    good = topic.registry.encode(topic.register(record(name="string")), {"name": "ab"})
    proto = topic.registry.register("proto", 'syntax = "proto3";', schemaType="PROTOBUF")
    bad = {
        b"{}": "does not begin with a schema's id",
        b"": "does not begin with a schema's id",
        b"\0\0\0\0\7x": "schema 7, which the registry lacks",
        b"\0" + proto.to_bytes(4): "PROTOBUF",
        good[:-1]: 'field "name"',
        good[:-1] + b"\xff": "not UTF-8",
        good + b"!": "left over",
    }
    topic.produce(good, *bad, good)
    assert "partition 0" in (said := topic.read(status=1)) and "offset 1" in said
    assert topic.read(spec={"max_errors": len(bad)}) == [{"name": "ab"}] * 2
    with (topic.lakegate.state_dir / "jobs/spec/2/rejects.csv").open(errors="replace") as rejects:
        for reason, row in zip(bad.values(), list(csv.reader(rejects))[1:], strict=True):
            assert reason in " ".join(row)


def test_damaged_messages_leave_their_neighbours_whole(topic):
    chance = random.Random(1)
    good = topic.registry.encode(topic.register(NESTED), NESTED_ROWS[0])
    damaged = [bytearray(good) for _ in range(1500)]
    for message in damaged:
        message[chance.randrange(5, len(good))] = chance.randrange(256)
    topic.produce(*[value for message in damaged for value in (bytes(message), good)])
    spec = {
        "source": {"path": f"events/{topic.name}", "format": "avro", "metadata": True},
        "target": "here/out.parquet",
    }
    topic.lakegate.run_spec(spec | {"max_errors": len(damaged)})
    table = pq.read_table(topic.lakegate.folder / "out.parquet")
    neighbours = table.filter([offset % 2 == 1 for offset in table["offset"].to_pylist()])
    assert neighbours.select(list(NESTED_ROWS[0])).to_pylist() == NESTED_READ[:1] * len(damaged)
    assert 0 < run_status(topic.lakegate)["rows_rejected"] == 2 * len(damaged) - len(table)


def test_unions_go_from_topic_to_topic_unchanged(topic):
    schema = record(any=["string", "null", record("Point", x="double"), {"type": "array", "items": ["int", "bytes"]}])
    rows = [{"any": value} for value in ("a", None, {"x": 0.1}, [1, b"\xff"])]
    topic.produce(*[(topic.register(schema), row) for row in rows])
    copy = topic.kafka.topic()
    source = {"path": f"events/{topic.name}", "format": "avro"}
    topic.lakegate.run_spec({"source": source, "target": source | {"path": f"events/{copy}", "subject": topic.subject}})
    assert [message.value() for message in topic.kafka.consume(copy)] == topic.values()


def test_plain_avro_is_written_and_read_without_asking_the_registry(topic):
    topic.write({"n": [0, 5]}, schema=json.dumps(record(n="int")))
    assert [fastavro.schemaless_reader(io.BytesIO(value), record(n="int")) for value in topic.values()] == [
        {"n": 0},
        {"n": 5},
    ]
    assert topic.read(schema=json.dumps(record(n="int"))) == [{"n": 0}, {"n": 5}]
    assert not topic.registry.requests


def test_a_target_writes_nested_avro_with_the_subjects_latest_schema(topic):
    topic.register(record(paid="boolean"))
    topic.registry.subjects.compatibility = "NONE"
    latest = topic.register(NESTED)
    table = pa.Table.from_pylist([row | {"tags": None} for row in NESTED_ROWS]).drop_columns("tags")
    tags = pa.array([row["tags"] for row in NESTED_READ], pa.map_(pa.string(), pa.int64()))
    topic.write(table.add_column(0, "TAGS", tags).append_column("k", [["a", "b"]]), key_field="k")
    assert topic.records() == NESTED_ROWS
    assert {int.from_bytes(value[1:5]) for value in topic.values()} == {latest}
    assert not topic.posts()


@pytest.mark.filterwarnings("ignore:Logical type uuid")
def test_a_target_fills_defaults_picks_branches_and_accepts_0_and_1_as_booleans(topic):
    schema = record(
        paid="boolean",
        any=["null", "string", "long"],
        day={"type": "int", "logicalType": "date"},
        long={"type": "bytes", "logicalType": "decimal", "precision": 50, "scale": 3},
        id={"type": "fixed", "name": "Id", "size": 16, "logicalType": "uuid"},
        raw=("bytes", "\xff\0"),
        place=(record("Place", tags={"type": "map", "values": "double"}), {"tags": {"a": 1.5}}),
        note=["string", "null"],
    )
    topic.register(schema)
    key = uuid.UUID(int=2**127 + 10)
    topic.write(
        {"paid": [0, 1], "any": [3, None], "day": ["2026-01-31"] * 2, "long": ["-1.5"] * 2, "id": [str(key)] * 2}
    )
    same = {
        "day": NOON.date(),
        "long": Decimal("-1.5"),
        "id": key,
        "raw": b"\xff\0",
        "place": {"tags": {"a": 1.5}},
        "note": None,
    }
    assert topic.records() == [same | {"paid": False, "any": 3}, same | {"paid": True, "any": None}]


def test_a_target_registers_a_schema_and_check_shows_it_and_registers_nothing(topic):
    rows = [{"id": 1, "lines": [{"item": "a"}]}]
    shown = topic.write(pa.Table.from_pylist(rows), command="check").stdout
    assert f"{topic.subject} (will be registered)" in shown and '"name":"item"' in shown
    topic.write(pa.Table.from_pylist(rows).slice(0, 0))
    assert not topic.posts()
    for _ in range(2):
        topic.write(pa.Table.from_pylist(rows))
    assert topic.records() == rows * 2
    assert len(topic.posts()) == 1
    shown = topic.write(pa.Table.from_pylist(rows), command="check").stdout
    assert f"{topic.subject}, version 1" in shown and '"item"' in shown


def test_use_latest_with_metadata_picks_a_version(topic):
    major = {"use.latest.with.metadata": {"major": "1&x"}}
    topic.register(record(id="int"), metadata={"properties": {"major": "1&x"}})
    topic.register(record(id="int", a=("int", 1)), metadata={"properties": {"major": "1&x"}})
    topic.register(record(id="int", a=("int", 2), b=("int", 0)), metadata={"properties": {"major": "2"}})
    topic.write({"id": [7]}, **major)
    assert topic.records() == [{"id": 7, "a": 1}]
    assert "no version" in topic.write({"id": [7]}, status=2, **{"use.latest.with.metadata": {"major": "3"}}).stderr
    assert topic.read() == [{"id": 7, "a": 1, "b": 0}]
    assert topic.read(**major) == [{"id": 7, "a": 1, "b": None}]


def test_a_value_that_the_schema_cannot_hold_exactly_is_an_error_naming_the_field(topic):
    cases = {
        "range": ("int", 1, 2**31),
        "fraction": ("long", 1.0, 1.5),
        "single": ("float", 0.5, 0.123456789012),
        "digits": ("double", 1, 2**53 + 1),
        "truth": ("boolean", 1, 2),
        "required": ("string", "", None),
        "colour": (COLOUR, "RED", "GREEN"),
        "scale": (MONEY, Decimal("0.010"), Decimal("0.001")),
        "size": ({"type": "fixed", "name": "Two", "size": 2}, b"ab", b"abc"),
        "micros": (MILLIS, NOON, NOON.replace(microsecond=1)),
        "inner": (record("Inner", n="int"), {"n": 1}, {"n": None}),
    }
    topic.register(record(**{name: case[0] for name, case in cases.items()}))
    rows = {name: [bad if row == name else good for row in [*cases, None]] for name, (_, good, bad) in cases.items()}
    assert '"range"' in topic.write(rows, status=1).stderr
    assert not topic.values()
    topic.write(rows, spec={"max_errors": len(cases)})
    with (topic.lakegate.state_dir / "jobs/spec/2/rejects.csv").open() as rejects:
        reasons = [" ".join(row) for row in csv.reader(rejects)][1:]
    assert [name for name in cases if not any(f'"{name}' in reason for reason in reasons)] == []
    assert len(topic.records()) == 1


def test_fields_that_do_not_suit_the_schema_are_refused_before_any_message(topic):
    topic.register(record(id="int"))
    assert 'no place for "extra"' in topic.write({"id": [1], "extra": [2]}, status=2).stderr
    assert 'needs "id"' in topic.write({"k": [1]}, status=2, key_field="k").stderr
    assert not topic.values()


def test_check_signs_in_to_a_registry_over_tls(lakegate, kafka):
    with Registry(tls=True) as registry:
        registry.login = ("etl", "pass:wörd")
        topic = Topic(lakegate, kafka, registry)
        login = {"url": registry.url, "user": "etl", "password": "pass:wörd", "ca_file": registry.ca_file}
        for change, message in [
            ({"password": "wrong-one"}, "HTTP 401"),
            ({"url": registry.url + "/x"}, "check the URL"),
        ]:
            topic.connect(login | change)
            done = lakegate.run("check", status=1)
            assert message in (said := done.stdout + done.stderr) and "wrong-one" not in said
        topic.connect(registry.url)
        done = lakegate.run("check", status=1)
        assert "certificate" in done.stdout + done.stderr
        topic.connect(login)
        lakegate.run("check")
        topic.write({"n": [1]})
        assert topic.records() == [{"n": 1}]


def test_a_registry_is_tried_again_and_a_dead_one_rejects_no_row(topic):
    topic.produce((topic.register(record(id="int")), {"id": 1}))
    topic.registry.failures = [503, 500]
    assert topic.read() == [{"id": 1}]
    topic.connect(topic.registry.url, connect_timeout="1s")
    topic.registry.failures = [503] * 100
    assert "HTTP 503" in topic.read(status=1, spec={"max_errors": 10})
