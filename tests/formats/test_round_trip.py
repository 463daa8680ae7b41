"""Random schemas and values go from each format to each other one, and cut files of each are refused."""

import itertools
import os
import resource

import pyarrow as pa
import pytest

from harness.samples import TEXT_FORMATS, random_table, write
from harness.tables import FIXED_WIDTH, Branch, Map, Moment, Table, assert_same, difference, read

FORMATS = ["csv", "fwf", "json", "jsonl", "parquet", "avro", "orc"]
SEEDS = range(int(os.environ.get("ROUND_TRIP_SEEDS", "1")))  # More of them make a longer search.
WAYS = {
    "plain": (2100, {}),
    "tiny slices": (150, {"LAKEGATE_SLICE_BYTES": "200"}),
    "portable": (150, {"LAKEGATE_VECTORS": "none", "LAKEGATE_SLICE_BYTES": "5000"}),
}
SMALL_BLOCKS = {
    "parquet": {"row_group_size": 70, "data_page_size": 100, "write_batch_size": 16},
    "avro": {"sync_interval": 500, "codec": "deflate"},
    "orc": {"stripe_size": 1024, "batch_size": 70, "compression": "zlib", "dictionary_key_size_threshold": 0.5},
}
TYPE_NAMES = {"bool": "boolean", "string": "text", "date32": "date", "time64": "time"}


def declared_columns(table):
    names = {field.name: str(field.type).partition("[")[0].replace("decimal128", "decimal") for field in table.schema}
    return {field: TYPE_NAMES.get(name, name) for field, name in names.items()}


def convert(lakegate, table, source, target, env=None):
    """From a file that holds `table`. Gives what the reference reader finds in the new one."""
    widths = {"widths": [FIXED_WIDTH] * table.num_columns}
    source_keys = {"csv": {"columns": declared_columns(table)}, "fwf": {"columns": declared_columns(table), **widths}}
    target_keys = {"parquet": {"nanoseconds": True}, "fwf": widths}
    spec = {
        "source": {"path": f"./{source}", **source_keys.get(source.partition(".")[2], {})},
        "target": {"path": f"./{target}", **target_keys.get(target.partition(".")[2], {})},
    }
    lakegate.run_spec(spec, env=env)
    return read(lakegate.folder / target)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("source", "target"), list(itertools.product(FORMATS, FORMATS)))
def test_values_survive_every_pair_of_formats(lakegate, source, target, way, seed):
    n_rows, env = WAYS[way]
    table = random_table(f"{seed} {way}", [source, target], n_rows, n_fields=12 if env else 2)
    write(table, lakegate.folder / f"in.{source}", **(SMALL_BLOCKS.get(source, {}) if env else {}))
    # An object in JSON does not say whether it is a map or a struct, and pyarrow loses some nested values as it
    # writes ORC.
    expected = read(lakegate.folder / f"in.{source}") if source in ("json", "jsonl", "orc") else table

    assert_same(
        convert(lakegate, table, f"in.{source}", f"out.{target}", env), expected, spelled=target in TEXT_FORMATS
    )
    if target not in TEXT_FORMATS:
        assert_same(convert(lakegate, table, f"out.{target}", "again.parquet", env), expected)


@pytest.mark.parametrize(("source", "target"), list(itertools.product(SMALL_BLOCKS, SMALL_BLOCKS)))
def test_a_file_with_no_rows_keeps_its_fields(lakegate, source, target):
    table = random_table(0, [source, target], n_rows=0, n_fields=8)
    write(table, lakegate.folder / f"in.{source}")

    assert_same(convert(lakegate, table, f"in.{source}", f"out.{target}"), table)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))


def cuts(name, content):
    """Lengths at which a file is plainly not whole: text that ends with a record is."""
    lengths = [1, 5, 40, *(len(content) * n // 7 for n in range(1, 7)), len(content) - 9, len(content) - 2]
    if name == "in.csv":
        return [n for n in range(len(content) // 2, len(content), 97) if content.count(b'"', 0, n) % 2][:8]
    return [n for n in lengths if name != "in.jsonl" or b"\n" not in content[n - 1 : n + 1]]


@pytest.mark.parametrize("name", [*(f"in.{name}" for name in FORMATS if name != "fwf"), "in.csv.gz", "in.jsonl.zst"])
def test_a_truncated_file_fails_with_a_message_and_no_output(lakegate, name):
    format_name = name.split(".")[1]
    whole = lakegate.folder / f"whole.{format_name}"
    write(random_table(0, [format_name], n_rows=300, n_fields=20), whole, **SMALL_BLOCKS.get(format_name, {}))
    with pa.output_stream(lakegate.folder / name, compression="detect") as file:
        file.write(whole.read_bytes())
    content = (lakegate.folder / name).read_bytes()
    spec = lakegate.write_spec({"source": f"./{name}", "target": {"path": "./out.parquet", "nanoseconds": True}})
    lakegate.env["LAKEGATE_THREADS"] = "2"  # Stacks count against the cap.

    # ASan reserves terabytes for its shadow memory, so it cannot start under a cap.
    cap = None if b"__asan_init" in lakegate.program.read_bytes() else cap_memory
    lakegate.run("run", spec, preexec_fn=cap)  # So that it is not the cap that fails the others.
    (lakegate.folder / "out.parquet").unlink()

    assert cuts(name, content)
    for length in cuts(name, content):
        (lakegate.folder / name).write_bytes(content[:length])
        assert name in lakegate.run("run", spec, status=1, preexec_fn=cap).stderr, length
        assert not (lakegate.folder / "out.parquet").exists()


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (-0.0, 0.0),
        (pa.scalar(0.1, pa.float32()).as_py(), 0.1),
        (True, 1),
        ("1", 1),
        ("", None),
        ([], None),
        ([1], [1, None]),
        ({"a": 1}, {"a": 1, "b": 2}),
        ({"a": 1, "b": 2}, Branch(1)),
        (Map([("a", 1)]), Map([("b", 1)])),
        (Moment("timestamp", 1), Moment("timestamp", 0)),
        (Moment("timestamp", 0), Moment("local-timestamp", 0)),
    ],
)
def test_the_comparison_tells_near_values_apart(found, expected):
    assert difference(Table(["x"], [[found]]), Table(["x"], [[expected]]))
