"""A Delta table's log: replay, paths, protocol, statistics and checkpoints. The judge is delta-rs."""

import datetime as dt
import json
import time
from decimal import Decimal

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from pyarrow import parquet

from harness import delta


@pytest.fixture
def table(lakegate):
    return lakegate.folder / "t"


def fill(table, n_commits=1, **options):
    for number in range(n_commits):
        write_deltalake(table, pa.table({"Id": [number]}), mode="append", **options)


def commit_file(table, version):
    return table / f"_delta_log/{version:020}.json"


def commit(table, version, *actions):
    commit_file(table, version).write_text("".join(json.dumps(action) + "\n" for action in actions))


def body(table, version, kind):
    return next(a[kind] for a in map(json.loads, commit_file(table, version).read_text().splitlines()) if kind in a)


def export(lakegate, source="./t", where="Id >= 0", **options):
    target = {"path": "./out.parquet", "if_exists": "overwrite"}
    return lakegate.run_spec({"source": source, "steps": [{"filter": where}], "target": target}, **options)


def ids(lakegate, **keys):
    export(lakegate, **keys)
    return sorted(parquet.read_table(lakegate.folder / "out.parquet")["Id"].to_pylist())


def write(lakegate, number, if_exists="append", **options):
    parquet.write_table(pa.table({"Id": [number]}), lakegate.folder / "in.parquet")
    target = {"path": "./t", "format": "delta", "if_exists": if_exists}
    return lakegate.run_spec({"source": "./in.parquet", "target": target}, **options)


def test_a_gap_is_an_error(lakegate, table):
    fill(table, 3)
    commit_file(table, 1).unlink()
    assert "commit 1 is missing" in export(lakegate, status=1).stderr


@pytest.mark.parametrize(("kept", "words"), [(0, "has not finished"), (-20, "is damaged")])
def test_a_commit_cut_short_is_an_error(lakegate, table, kept, words):
    fill(table, 2)
    commit_file(table, 1).write_text(commit_file(table, 1).read_text()[:kept])
    assert words in export(lakegate, status=1).stderr


def test_a_wrong_hint_and_unfinished_checkpoints_are_passed_over(lakegate, table):
    fill(table, 2)
    DeltaTable(table).create_checkpoint()
    fill(table, 1)
    commit_file(table, 0).unlink()
    (table / "_delta_log/_last_checkpoint").write_text('{"version": 7')
    (table / f"_delta_log/{2:020}.checkpoint.{1:010}.{2:010}.parquet").write_text("one part of two")
    (table / f"_delta_log/{2:020}.checkpoint.parquet").touch()
    assert ids(lakegate) == [0, 0, 1]


def test_a_file_is_the_same_however_its_path_is_spelt(lakegate, table):
    fill(table, 2)
    first, second = body(table, 0, "add"), body(table, 1, "add")
    (table / first["path"]).rename(table / "a+b %41.parquet")
    moved = first | {"path": f"file:{table}/a+b%20%2541.parquet"}
    removes = [{"remove": {"path": path, "dataChange": True}} for path in (first["path"], f"{table}/{second['path']}")]
    commit(table, 2, {"add": moved}, *removes)
    assert ids(lakegate) == [0]


@pytest.mark.parametrize("spelling", ["../../outside.parquet", "{folder}/outside.parquet"])
def test_a_path_cannot_leave_the_connection(lakegate, spelling):
    table = lakegate.folder / "root/t"
    fill(table)
    lakegate.configure(lake={"type": "local", "root": str(table.parent)})
    add = body(table, 0, "add")
    (lakegate.folder / "outside.parquet").write_bytes((table / add["path"]).read_bytes())
    commit(table, 1, {"add": add | {"path": spelling.format(folder=lakegate.folder.as_uri())}})
    assert "inside the table's connection" in export(lakegate, "lake/t", status=1).stderr


def test_bounds_that_writers_cut_lose_no_row(lakegate, table):
    exact = Decimal("12345678901234567890.5")
    row = {"Id": [1], "At": [dt.datetime(2026, 1, 1, 0, 0, 0, 1999, dt.UTC)], "Name": ["abcdef"], "Amount": [exact]}
    write_deltalake(table, pa.table(row | {"Count": [Decimal(10**25)]}))
    bounds = {"At": "2026-01-01T00:00:00.001Z", "Name": "abc", "Amount": 1.2345678901234567e19, "Count": 2**63 - 1}
    stats = json.dumps({"numRecords": 1, "minValues": bounds, "maxValues": bounds})
    commit(table, 1, {"add": body(table, 0, "add") | {"stats": stats}})
    where = f"At > TO_DATE('2026-01-01 00:00:00.0015') AND Name = 'abcdef' AND Amount = {exact}"
    assert ids(lakegate, where=f"{where} AND Count = {10**25}") == [1]


@pytest.mark.parametrize(
    ("feature", "properties", "metadata", "if_exists"),
    [
        ("appendOnly", {"delta.appendOnly": "true"}, {}, "overwrite"),
        ("checkConstraints", {"delta.constraints.positive": "Id > 0"}, {}, "append"),
        ("generatedColumns", {}, {"delta.generationExpression": "1"}, "append"),
        ("inCommitTimestamp", {"delta.enableInCommitTimestamps": "true"}, {}, "append"),
    ],
)
def test_a_writer_feature_is_refused_only_while_in_use(lakegate, table, feature, properties, metadata, if_exists):
    fill(table)
    commit(table, 1, {"protocol": {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": [feature]}})
    write(lakegate, 1, if_exists)

    old = body(table, 0, "metaData")
    schema = json.loads(old["schemaString"])
    schema["fields"][0]["metadata"] = metadata
    commit(table, 3, {"metaData": old | {"configuration": properties, "schemaString": json.dumps(schema)}})
    before = sorted(table.rglob("*"))
    refused = write(lakegate, 2, if_exists, status=None)
    assert refused.returncode and feature in refused.stderr
    assert sorted(table.rglob("*")) == before


def test_delta_rs_reads_a_table_from_our_checkpoint_alone(lakegate, table):
    fill(table, 8)
    now = int(time.time() * 1000)
    expired, recent = (body(table, version, "add")["path"] for version in (0, 1))
    commit(
        table,
        8,
        {"remove": {"path": expired, "dataChange": True, "deletionTimestamp": now - 8 * 86400_000}},
        {"remove": {"path": recent, "dataChange": True, "deletionTimestamp": now}},
        {"txn": {"appId": "other", "version": 41}},
    )
    write(lakegate, 9)
    assert not list(table.glob("_delta_log/*checkpoint*"))
    write(lakegate, 10)
    for version in range(11):
        commit_file(table, version).unlink()

    expected = [2, 3, 4, 5, 6, 7, 9, 10]
    assert sorted(delta.read_folder(table)["Id"].to_pylist()) == ids(lakegate) == expected
    assert DeltaTable(table).transaction_version("other") == 41
    rows = parquet.read_table(table / f"_delta_log/{10:020}.checkpoint.parquet").to_pylist()
    assert [row["remove"]["path"] for row in rows if row["remove"]] == [recent]
    assert json.loads((table / "_delta_log/_last_checkpoint").read_text()) == {"version": 10, "size": len(rows)}


def test_a_checkpoint_that_fails_does_not_fail_the_run(lakegate, table):
    fill(table, configuration={"delta.checkpointInterval": "1"})
    (table / "_delta_log/_last_checkpoint/in-the-way").mkdir(parents=True)
    write(lakegate, 1)
    assert (table / f"_delta_log/{1:020}.checkpoint.parquet").exists()
    assert ids(lakegate) == [0, 1]
