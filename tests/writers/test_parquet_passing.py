"""Columns that pass untouched from a Parquet source to a Parquet target."""

import struct

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from random_tables import random_table
from test_parquet_writer import assert_statistics_hold, chunks

from harness import parquet_by_hand as by_hand

N_ROWS, GROUP_ROWS = 33000, 16000
HELD, LARGE = {"LAKEGATE_SLICE_BYTES": str(16 << 20)}, {"LAKEGATE_SLICE_BYTES": str(400 << 10)}


@pytest.fixture(scope="module")
def table():
    return random_table(N_ROWS, 3000, 0.1)[0]


def run(lakegate, source="./in.parquet", env=None, status=0, target=None, **keys):
    spec = {"source": source, "target": {"path": "./out.parquet", **(target or {})}, **keys}
    done = lakegate.run_spec(spec, env=env, status=status)
    return done.stderr if status else lakegate.folder / "out.parquet"


def save(lakegate, table, name="in.parquet", **options):
    pq.write_table(table, lakegate.folder / name, row_group_size=GROUP_ROWS, **{"data_page_version": "1.0"} | options)


def assert_holds(path, table):
    assert pq.read_table(path).equals(table)
    assert duckdb.read_parquet(str(path)).arrow().read_all().cast(table.schema).equals(table)
    assert_statistics_hold(path)


@pytest.mark.parametrize("env", [HELD, LARGE])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"use_dictionary": False, "data_page_size": 9000, "write_page_checksum": True},
        {"dictionary_pagesize_limit": 4000, "store_decimal_as_integer": True},
        {"data_page_version": "2.0"},
        {"compression": "gzip"},
    ],
)
def test_every_type_keeps_its_values_and_groups(lakegate, table, options, env):
    save(lakegate, table, **options)
    path = run(lakegate, env=env)
    assert_holds(path, table)
    assert [chunk.num_values for chunk in chunks(path)] == [GROUP_ROWS, GROUP_ROWS, N_ROWS % GROUP_ROWS]
    assert chunks(path)[0].compression == "SNAPPY"


@pytest.mark.parametrize("env", [HELD, LARGE])
def test_pages_are_kept_beside_new_and_renamed_fields(lakegate, table, env):
    save(lakegate, table, use_dictionary=False, compression="zstd")
    steps = [{"expression": {"next": "row + 1"}}, {"fields": {"exclude": ["c2"], "rename": {"c4": "big"}}}]
    path = run(lakegate, env=env, steps=steps, target={"compression": "zstd"})
    expected = table.drop_columns("c2").rename_columns({"c4": "big"})
    assert_holds(path, expected.append_column("next", pc.add(table["row"], 1)))
    assert not chunks(path, expected.column_names.index("big"))[0].has_dictionary_page


def test_files_that_differ_pass_together(lakegate, table):
    (lakegate.folder / "in").mkdir()
    save(lakegate, table.set_column(0, "row", table["row"].cast(pa.int32())), "in/a.parquet")
    save(lakegate, table.select(table.column_names[::-1]), "in/b.parquet")
    assert_holds(run(lakegate, "./in", LARGE), pa.concat_tables([table, table]))


def test_a_remote_group_passes(lakegate, lakesim, table):
    (lakesim.root / "data").mkdir(exist_ok=True)
    save(lakegate, table, lakesim.root / "data/in.parquet", use_dictionary=False)
    lakegate.configure(lake=lakesim.connection())
    path = run(lakegate, "lake/data/in.parquet")
    assert_holds(path, table)
    assert not chunks(path, table.column_names.index("c4"))[0].has_dictionary_page


def test_dropped_rows_leave_every_column(lakegate, table):
    save(lakegate, table)
    without, target = table.filter(pc.not_equal(table["row"], 5)), {"if_exists": "overwrite"}
    assert_holds(run(lakegate, steps=[{"filter": "row != 5"}]), without)
    steps = [{"expression": {"x": "IIF(row = 5, ERROR('no'), 1)"}}, {"fields": {"exclude": ["x"]}}]
    assert_holds(run(lakegate, steps=steps, max_errors=1, target=target), without)
    assert "in.parquet:6" in run(lakegate, steps=steps, target=target, status=1)


def test_bounds_leave_out_entries_that_no_row_uses(lakegate):
    values = pa.DictionaryArray.from_arrays([1, 3] * 100_000, ["a", "b", "c", "d", "e"])
    pq.write_table(pa.table({"v": values}), lakegate.folder / "in.parquet", data_page_version="1.0")
    statistics = chunks(run(lakegate))[0].statistics
    assert (statistics.min, statistics.max) == ("b", "d")


@pytest.mark.parametrize("env", [HELD, LARGE])
@pytest.mark.parametrize(("checksum", "message"), [(True, "checksum"), (False, "UTF-8")])
def test_damage_is_still_found(lakegate, env, checksum, message):
    table = pa.table({f"c{n}": [f"{n} is {row}." for row in range(GROUP_ROWS)] for n in range(6)})
    save(lakegate, table, compression="none", use_dictionary=False, write_page_checksum=checksum)
    path = lakegate.folder / "in.parquet"
    path.write_bytes(path.read_bytes().replace(b"4 is 777.", b"4 is \xff77."))
    error = run(lakegate, env=env, target={"compression": "none"}, status=1)
    assert 'in.parquet: column "c4"' in error and message in error
    assert not (lakegate.folder / "out.parquet").exists()


@pytest.mark.parametrize(("more_levels", "tail"), [(0, b""), (0, b"left over"), (9, b"")])
def test_only_a_tidy_page_is_kept(lakegate, more_levels, tail):
    count = 200_000
    levels = by_hand.varint((count + more_levels) << 1) + b"\1"
    body = struct.pack("<I", len(levels)) + levels + struct.pack("<i", 7) * count + tail
    data = by_hand.parquet_file([by_hand.leaf("v", by_hand.OPTIONAL)], count, [[by_hand.page(count, body)]])
    (lakegate.folder / "in.parquet").write_bytes(data)
    path = run(lakegate, target={"compression": "none"})
    assert pq.read_table(path)["v"].to_pylist() == [7] * count
    assert (body in path.read_bytes()) == (not more_levels and not tail)
