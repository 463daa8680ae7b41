"""Confluent's own client takes the stand-in for a schema registry. lakegate has no part here."""

import json

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.serialization import SerializationContext

from harness.registry import Registry

VALUE = SerializationContext("orders", "value")
ID = {"name": "id", "type": "long"}
NOTE = {"name": "note", "type": "string"}


def record(*fields, name="Order"):
    return json.dumps({"type": "record", "name": name, "fields": fields})


def client_of(registry, **settings):
    return SchemaRegistryClient({"url": registry.url, "max.retries": 0} | settings)


def refusal(call, *arguments):
    with pytest.raises(SchemaRegistryError) as raised:
        call(*arguments)
    return raised.value.http_status_code, raised.value.error_code


def test_versions_are_registered_and_found(registry):
    old, new = Schema(record(ID)), Schema(record(ID, NOTE | {"default": ""}))
    first, second = (client_of(registry).register_schema("a/b c", schema) for schema in (old, new))
    assert client_of(registry).register_schema("other", old) == first != second
    client = client_of(registry)
    assert json.loads(client.get_schema(first).schema_str) == json.loads(old.schema_str)
    assert sorted(client.get_subjects()) == ["a/b c", "other"]
    assert client.get_versions("a/b c") == [1, 2]
    assert client.lookup_schema("a/b c", old).version == 1
    assert client.get_latest_version("a/b c").schema_id == client.get_version("a/b c", 2).schema_id == second


def test_the_latest_version_with_some_metadata_is_found(registry):
    for major, minor in ["10", "11", "20"]:
        registry.register("s", record(ID), metadata={"properties": {"major": major, "minor": minor}})
    assert client_of(registry).get_latest_with_metadata("s", {"major": "1"}).version == 2
    assert refusal(client_of(registry).get_latest_with_metadata, "s", {"major": "3"}) == (404, 40403)


def test_messages_go_both_ways_with_references(registry):
    registry.register("item", record(ID, name="Item"))
    schema = Schema(record({"name": "item", "type": "Item"}), "AVRO", [SchemaReference("Item", "item", 1)])
    order = {"item": {"id": 7}}
    message = AvroSerializer(client_of(registry), schema)(order, VALUE)
    assert registry.decode(message) == order
    assert registry.encode(registry.subjects.version("orders-value")["id"], order) == message
    assert AvroDeserializer(client_of(registry))(message, VALUE) == order


def test_refusals_have_the_documented_codes(registry):
    registry.register("s", record(ID))
    client = client_of(registry)
    assert refusal(client.get_latest_version, "absent") == (404, 40401)
    assert refusal(client.get_version, "s", 2) == (404, 40402)
    assert refusal(client.get_schema, 1) == (404, 40403)
    assert refusal(client.lookup_schema, "s", Schema(record(NOTE))) == (404, 40403)
    assert refusal(client.register_schema, "s", Schema(record(ID, NOTE))) == (409, 409)
    assert refusal(client.register_schema, "s", Schema(record({"name": "x", "type": "Absent"}))) == (422, 42201)
    assert refusal(client.get_version, "s", 0) == (422, 42202)


def test_a_login_over_tls_failures_and_the_list_of_requests(registry):
    with Registry(tls=True) as secure:
        secure.login, secure.failures = ("alice", "secret"), [503]
        trust = {"ssl.ca.location": secure.ca_file}
        assert refusal(client_of(secure, **trust).get_subjects) == (503, 503)
        assert refusal(client_of(secure, **trust).get_subjects) == (401, 401)
        assert client_of(secure, **trust, **{"basic.auth.user.info": "alice:secret"}).get_subjects() == []
        assert [request.partition("?")[0] for request in secure.requests] == ["GET /subjects"] * 3
