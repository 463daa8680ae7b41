"""Realtime runs: batches, limits, cancels, crashes and the control folder."""

import contextlib
import json
import random
import signal
import subprocess
import time

import pytest

from harness.jobs import drop, status_of, until
from harness.lakegate import as_yaml
from harness.topics import connect, in_realtime, numbered, run, table_numbers, table_rows, to_table


@pytest.fixture
def topic(lakegate, kafka):
    connect(lakegate, kafka, settings={"jobs": {"parallel": 1}})
    return kafka.topic(3)


@contextlib.contextmanager
def running(lakegate, spec):
    with lakegate.start("run", lakegate.write_spec(spec), "--json", stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def statuses(lakegate):
    return json.loads(lakegate.run("jobs", "--json").stdout)


def test_realtime_runs_until_an_idle_count_or_time_limit(lakegate, kafka, topic):
    kafka.produce(topic, numbered(range(9), 3))
    limits = [{"messages": 5}, {"idle": "200ms"}, {"time": "200ms"}]
    assert [run(lakegate, in_realtime(topic, until=limit))["rows_written"] for limit in limits] == [5, 4, 0]
    assert table_numbers(lakegate) == list(range(9))


def test_after_a_cancel_the_counts_equal_what_was_stored(lakegate, kafka, topic):
    with running(lakegate, in_realtime(topic) | {"max_errors": 1}) as process:
        for n in range(3):
            kafka.produce(topic, [{"value": "junk", "partition": 0}, *numbered([n])])
            until(lambda n=n: len(table_rows(lakegate)) == n + 1)
        process.send_signal(signal.SIGINT)
        status = json.loads(process.communicate()[0])
    assert [status[key] for key in ("state", "rows_read", "rows_written", "rows_rejected")] == ["cancelled", 6, 3, 3]
    assert [(entry["path"], entry["rows"]) for entry in status["outputs"]] == [("files/table", 3)]
    (rejects,) = lakegate.state_dir.rglob("rejects.csv")
    assert [line.split(",")[1] for line in rejects.read_text().splitlines()] == ["line", "0", "2", "4"]
    assert kafka.committed("lakegate-spec", topic)[0] == 6


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_new_schema_version_during_a_run_loses_no_field(lakegate, kafka, registry, topic, is_nested):
    connect(lakegate, kafka, schema_registry=registry.url)

    def send(n, **more):
        added = [{"name": name, "type": ["null", "string"], "default": None} for name in more]
        inner = {"type": "record", "name": "i", "fields": [{"name": "x", "type": "long"}, *added * is_nested]}
        fields = [{"name": "n", "type": "long"}, {"name": "at", "type": inner}, *added * (not is_nested)]
        schema = registry.register(f"{topic}-value", {"type": "record", "name": "r", "fields": fields})
        kafka.produce(topic, [registry.encode(schema, {"n": n, "at": {"x": n} | more} | more)])

    spec = in_realtime(topic, format="avro", until={"messages": 2})
    send(0)
    with running(lakegate, spec) as process:
        until(lambda: table_rows(lakegate))
        send(1, note="a")
        assert "note" in json.loads(process.communicate()[0])["error"]
    spec["target"]["new_columns"] = "add"
    if is_nested:
        assert 'no place for the member "note"' in run(lakegate, spec, status=2)["error"]
        assert table_numbers(lakegate) == [0]
        return
    with running(lakegate, spec) as process:
        until(lambda: len(table_rows(lakegate)) == 2)
        send(2, note="b", later="c")
        assert json.loads(process.communicate()[0])["error"] is None
    found = sorted((row["n"], row.get("note"), row.get("later")) for row in table_rows(lakegate))
    assert found == [(0, None, None), (1, "a", None), (2, "b", "c")]


def test_join_lookup_and_sort_work_per_batch(lakegate, kafka, topic):
    (lakegate.folder / "files/names.csv").write_text("id,name\n" + "".join(f"{n},n{n}\n" for n in range(6)))
    spec = in_realtime(topic, until={"messages": 6})
    spec["sources"] = {"orders": spec.pop("source"), "names": "files/names.csv"}
    spec["steps"] = [
        {"join": {"with": "names", "keys": {"n": "id"}}},
        {"lookup": {"in": "names", "where": "names.id = n", "fields": ["name"], "prefix": "also_"}},
        {"sort": ["n desc"]},
        {"sequence": {"field": "place"}},
    ]
    kafka.produce(topic, numbered(range(3), 3))
    with running(lakegate, spec) as process:
        until(lambda: table_rows(lakegate))
        kafka.produce(topic, numbered(range(3, 6)), {"linger.ms": 500})
        assert json.loads(process.communicate()[0])["batches"] == 2
    rows = sorted(table_rows(lakegate), key=lambda row: row["place"])
    assert [(row["name"], row["also_name"]) for row in rows] == [(f"n{n}",) * 2 for n in (2, 1, 0, 5, 4, 3)]


def test_a_spec_in_control_outlasts_remounts_and_takes_no_slot(lakegate, kafka, topic):
    kafka.produce(topic, numbered([0]))
    with lakegate.mount() as mount:
        drop(mount, as_yaml(in_realtime(topic, start="latest")), "live")
        until(lambda: kafka.committed("lakegate-live", topic))
        kafka.produce(topic, numbered([1]))
        until(lambda: table_numbers(lakegate) == [1])
        drop(mount, as_yaml({"source": "files/table", "target": "files/copy.csv"}), "other")
        assert "succeeded" in (mount / "control/jobs/other/latest/wait").read_text()
    kafka.produce(topic, numbered([2]))
    with lakegate.mount() as mount:
        runs = mount / "control/jobs/live"
        until(lambda: table_numbers(lakegate) == [1, 2])
        drop(mount, as_yaml(in_realtime(topic)), "live")
        until(lambda: status_of(runs / "3")["state"] == "running")
        (mount / "control/live.yaml").unlink()
        until(lambda: status_of(runs / "3")["state"] == "cancelled")
        assert [status_of(runs / n)["rows_written"] for n in "123"] == [1, 1, 0]


def test_the_mount_starts_a_failed_realtime_run_again(lakegate, kafka, topic):
    with lakegate.mount() as mount:
        drop(mount, as_yaml(in_realtime(f"{topic}-late")), "live")
        until(lambda: status_of(mount / "control/jobs/live/1")["state"] == "failed")
        kafka.produce(kafka.topic(name=f"{topic}-late"), numbered([1]))
        until(lambda: table_numbers(lakegate) == [1])


def test_topic_to_delta_with_20_kills_and_a_broker_restart_stores_each_message_once(lakegate, own_broker, own_kafka):
    connect(lakegate, own_kafka)
    topic, chance, n_sent = own_kafka.topic(3), random.Random(11), 0
    table = lakegate.folder / "files/table"

    def send():
        nonlocal n_sent
        own_kafka.produce(topic, numbered(range(n_sent, n_sent + 3000), 3))
        n_sent += 3000

    def await_another(pattern, process):
        count = len(list(table.glob(pattern)))
        send()
        while len(list(table.glob(pattern))) == count:
            assert process.poll() is None, process.communicate()[0]
            time.sleep(0.0005)

    for kill in range(20):
        with running(lakegate, in_realtime(topic)) as process:
            if kill == 10:
                await_another("_delta_log/*.json", process)
                own_broker.restart()
            for _ in range(chance.randint(1, 3)):  # Each kill falls near a batch's data file or its commit.
                await_another(chance.choice(["*.parquet", "_delta_log/*.json"]), process)
            time.sleep(chance.choice([0, 0, 0.001, 0.005]))
        assert sum(status["rows_written"] for status in statuses(lakegate)) == len(table_rows(lakegate))

    run(lakegate, in_realtime(topic, until={"idle": "100ms"}))
    assert table_numbers(lakegate) == list(range(n_sent))
    for count in ("rows_read", "rows_written"):
        assert sum(status[count] for status in statuses(lakegate)) == n_sent
    assert sum(own_kafka.committed("lakegate-spec", topic).values()) == n_sent


def test_a_tombstone_deletes_through_a_merge_and_a_topic_can_be_looked_up(lakegate, kafka, topic):
    kafka.produce(names := kafka.topic(), ['{"id": "a", "name": "Ann"}', '{"id": "b", "name": "Bo"}'])
    spec = in_realtime(topic, metadata=True, key_format="text", until={"messages": 3})
    spec["sources"] = {"changes": spec.pop("source"), "names": {"path": f"events/{names}", "start": "earliest"}}
    spec["steps"] = [{"lookup": {"in": "names", "where": "names.id = key", "fields": ["name"]}}]
    spec["target"] |= {"if_exists": "merge", "merge": {"keys": ["key"], "delete_when": "ISNULL(n)"}}
    kafka.produce(topic, [{"key": key, "value": '{"n": 1}'} for key in "ab"])
    with running(lakegate, spec) as process:
        until(lambda: table_rows(lakegate) or process.poll() is not None)
        kafka.produce(topic, [{"key": "a", "value": None}])
        assert json.loads(process.communicate()[0])["error"] is None
    assert [row["name"] for row in table_rows(lakegate)] == ["Bo"]


def test_new_messages_are_arrivals_for_a_trigger(lakegate, kafka, topic):
    with lakegate.mount() as mount:
        first = drop(mount, as_yaml(to_table(topic) | {"trigger": {"on_arrival": True, "every": "100ms"}}))
        until(lambda: status_of(first)["state"] == "succeeded")
        kafka.produce(topic, numbered([1]))
        until(lambda: table_numbers(lakegate) == [1])
    assert len(statuses(lakegate)) == 2
