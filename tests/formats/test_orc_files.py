"""ORC files, judged by pyarrow."""

import random
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import orc, parquet

from harness.paths import SHARED
from harness.tables import assert_same, read

CORPUS = sorted((SHARED / "corpus" / "orc").glob("*.orc"))
TIMES = [0, -1, -500_000_000, -999_999_999, -1_000_000_001, -1_500_000_000, 1_700_000_000_123_456_789, None]


def rewrite(lakegate, source, *, steps=(), status=0, **target):
    spec = {"source": str(source), "steps": list(steps), "target": {"path": "./out.orc", **target}}
    done = lakegate.run_spec(spec, status=status)
    return done.stderr if status else lakegate.folder / "out.orc"


def sample(folder, **options):
    rows = range(5000)
    table = pa.table(
        {
            "id": rows,
            "word": [None if i % 7 == 0 else f"ø{i % 5}" for i in rows],
            "at": pa.array([TIMES[i % len(TIMES)] for i in rows], pa.timestamp("ns", "UTC")),
            "items": [None if i % 5 == 0 else [{"n": i * i * (-1) ** i, "even": i % 2 == 0}] * (i % 3) for i in rows],
        }
    )
    orc.write_table(table, folder / "in.orc", **options)
    return table


@pytest.mark.skipif(not CORPUS, reason="the public ORC files are not in ../shared")
@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.name)
def test_public_file_is_equal_once_rewritten(lakegate, path):
    found, expected = orc.read_table(rewrite(lakegate, path)), orc.read_table(path)
    if path.name == "orc-file-11-format.orc":  # pyarrow cuts its decimals to six places.
        assert found["decimal1"][0].as_py() == Decimal("12345678.6547456")
        cut = found["decimal1"].cast(expected["decimal1"].type, safe=False)
        found = found.set_column(found.column_names.index("decimal1"), "decimal1", cut)
    if path.name == "TestOrcFile.testUnionAndTimestamp.orc":  # pyarrow has one NULL for a union and for its branch.
        empty = {"member0": None, "member1": None}
        unions = [None if value == empty else value for value in found[1].to_pylist()]
        found = found.set_column(1, "union", pa.array(unions, found[1].type))
    if not found.rename_columns(expected.column_names).equals(expected):
        assert_same(found, expected, names=False)


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "zstd", "lz4"])
def test_each_compression_keeps_the_values(lakegate, compression):
    table = sample(lakegate.folder)
    assert_same(read(rewrite(lakegate, "./in.orc", compression=compression)), table)


def test_filter_keeps_its_rows_across_stripes(lakegate):
    table = sample(lakegate.folder, stripe_size=1024, batch_size=500)
    assert_same(read(rewrite(lakegate, "./in.orc", steps=[{"filter": "id >= 3999"}])), table.slice(3999))


@pytest.mark.parametrize("compression", ["uncompressed", "zstd"])
@pytest.mark.parametrize("slice_bytes", [3000, 200_000])
def test_one_stripe_is_shared_by_many_workers(lakegate, compression, slice_bytes):
    noise, rows = random.Random(1), range(9000)
    table = pa.table(
        {
            "word": [None if i % 7 == 0 else f"w{i % 5}" for i in rows],
            "noise": [None if i % 11 == 0 else noise.randbytes(90) for i in rows],
            "swells": [f"{i:x>{4000 if i // 1000 == 4 else 1}}" for i in rows],  # Past what a slice decodes ahead.
            "items": [None if i % 5 == 0 else [{"n": i, "even": i % 2 == 0}] * (i % 3) for i in rows],
        }
    )
    orc.write_table(table, lakegate.folder / "in.orc", compression=compression, dictionary_key_size_threshold=0.5)
    assert orc.ORCFile(lakegate.folder / "in.orc").nstripes == 1
    outputs = set()
    for threads in "14":
        spec = {"source": "./in.orc", "target": f"./{threads}.parquet"}
        lakegate.run_spec(spec, env={"LAKEGATE_SLICE_BYTES": str(slice_bytes), "LAKEGATE_THREADS": threads})
        outputs.add((lakegate.folder / f"{threads}.parquet").read_bytes())
    assert len(outputs) == 1
    assert_same(read(lakegate.folder / "4.parquet"), table)


def test_damage_in_a_shared_stripe_names_the_first_bad_field(lakegate):
    words = [b"\xff" if i == 5000 else b"%d" % i for i in range(9000)]
    orc.write_table(
        pa.table({"id": range(9000), "word": pa.array(words).view(pa.string())}), lakegate.folder / "in.orc"
    )
    spec, env = {"source": "./in.orc", "target": "./out.csv"}, {"LAKEGATE_SLICE_BYTES": "3000", "LAKEGATE_THREADS": "4"}
    said = lakegate.run_spec(spec, env=env, status=1).stderr
    assert 'field "word"' in said and "not valid UTF-8" in said


def test_file_cut_short_is_named(lakegate):
    sample(lakegate.folder)
    path = lakegate.folder / "in.orc"
    path.write_bytes(path.read_bytes()[:-40])
    assert "in.orc" in rewrite(lakegate, "./in.orc", status=1)


def test_a_filter_fetches_only_the_stripes_that_may_match(lakegate, lakesim):
    noise = random.Random(1)
    table = pa.table({"id": range(20000), "noise": [noise.randbytes(200) for _ in range(20000)]})
    (lakesim.root / "data").mkdir()
    orc.write_table(table, lakesim.root / "data/in.orc", stripe_size=1024, batch_size=500)
    lakegate.configure(lake=lakesim.connection())
    assert_same(read(rewrite(lakegate, "lake/data/in.orc", steps=[{"filter": "id < 10"}])), table.slice(0, 10))
    assert lakesim.stats()["bytes_out"] < 600_000  # Of 4 MB.


def test_a_dictionary_column_keeps_its_values_and_nulls(lakegate):
    table = pa.table({"word": [None if i % 7 == 0 else f"w{i * i % (5 + i // 2000)}" for i in range(9000)]})
    parquet.write_table(table, lakegate.folder / "in.parquet", row_group_size=4000)
    assert_same(read(rewrite(lakegate, "./in.parquet")), table)
