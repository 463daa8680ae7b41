"""route, union, sequence, normalize and flatten, and how passes are ordered."""

import csv
import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SLICED = {"LAKEGATE_SLICE_BYTES": "4096", "LAKEGATE_THREADS": "3"}
OUT = {"path": "./out.parquet", "if_exists": "overwrite"}


def spec_of(lakegate, steps, files, **top):
    for name, text in files.items():
        (lakegate.folder / f"{name}.csv").write_text(text)
    return {"sources": {name: f"./{name}.csv" for name in files}, "steps": steps, "target": OUT, **top}


def rows_of(lakegate, spec, env=SLICED):
    lakegate.run_spec(spec, env=env)
    return [tuple(row.values()) for row in pq.read_table(lakegate.folder / "out.parquet").to_pylist()]


def numbers(count):
    return "n\n" + "".join(f"{n}\n" for n in range(count))


def newest(lakegate, name):
    return max(lakegate.state_dir.rglob(name), key=lambda path: path.stat().st_mtime_ns)


ROUTE = {"name": "r", "route": {"even": "n % 2 = 0", "third": "n % 3 = 0"}}


@pytest.mark.parametrize("memory", ["1GiB", "16MiB"])
def test_groups_of_one_source_are_united_in_the_order_listed(lakegate, memory):
    steps = [ROUTE, {"from": "r.default", "union": ["r.third", "r.even"]}, {"sequence": {"field": "id"}}]
    every = range(30_000)
    wanted = [n for n in every if n % 2 and n % 3] + list(every[::3]) + list(every[::2])
    got = rows_of(lakegate, spec_of(lakegate, steps, {"a": numbers(len(every))}, memory=memory))
    assert got == [(n, place) for place, n in enumerate(wanted, 1)]
    log = newest(lakegate, "log").read_text()
    assert f"step 2 (union): {len(wanted)} rows in, {len(wanted)} out" in log
    assert "group r.third: 10000 rows" in log
    assert '"rows_read":30000' in newest(lakegate, "status.json").read_text().replace(" ", "")


def test_a_row_that_fails_one_condition_goes_to_no_group(lakegate):
    steps = [{"route": {"all": "n >= 0", "small": "10 / n > 4"}}, {"from": "route.all", "union": ["route.small"]}]
    assert rows_of(lakegate, spec_of(lakegate, steps, {"a": numbers(4)}, max_errors=1)) == [
        (1,),
        (2,),
        (3,),
        (1,),
        (2,),
    ]


def test_a_preview_shows_a_group_and_reads_all_that_a_sort_needs(lakegate):
    steps = [ROUTE, {"name": "top", "from": "r.even", "sort": ["n desc"]}]
    path = lakegate.write_spec(spec_of(lakegate, steps, {"a": numbers(9000)}))
    for step, wanted in [("r.default", "n 1 5"), ("top", "n 8998 8996")]:
        shown = lakegate.run("preview", path, "--step", step, "--rows", 2, "--format", "csv", env=SLICED)
        assert shown.stdout.split() == wanted.split()
    assert "--step r.even" in lakegate.run("preview", path, "--step", "r", status=2).stderr


def test_a_union_matches_names_and_widens_types(lakegate):
    files = {"a": "id,v,note\n1,5,\n", "none": "", "b": "V,id,note,extra\n2.25,2,7,x\n"}
    spec = spec_of(lakegate, [{"union": ["none", "b"]}], files)
    assert rows_of(lakegate, spec) == [(1, 5, None, None), (2, Decimal("2.25"), 7, "x")]
    checked = lakegate.run("check", lakegate.write_spec(spec)).stdout
    assert "from source a and source none and source b" in checked


def test_a_union_goes_on_without_a_source_that_has_nothing_new(lakegate):
    spec = spec_of(lakegate, [{"union": ["b"]}], {"a": "n\n1\n", "b": "n\n2\n"})
    spec["sources"]["a"] = {"path": "./a.csv", "incremental": True}
    spec["sources"]["b"] = {"path": "./b.csv", "incremental": True}
    assert rows_of(lakegate, spec) == [(1,), (2,)]
    (lakegate.folder / "b.csv").write_text("n\n33\n")
    assert rows_of(lakegate, spec) == [(33,)]


def test_a_late_wider_value_redoes_every_pass(lakegate):
    files = {"a": "n\n-1\n", "b": numbers(300_000) + "0.5\n"}
    steps = [{"union": ["b"]}, {"sequence": {"field": "id"}}, {"sort": ["n"]}]
    got = rows_of(lakegate, spec_of(lakegate, steps, files), env={})
    assert (len(got), got[:3]) == (300_002, [(-1, 1), (0, 2), (0.5, 300_002)])


def test_a_sequence_goes_on_from_the_last_published_run(lakegate):
    steps = [{"sequence": {"field": "id", "start": 10, "step": 5}}, {"filter": "1 / (n - 2) != 0"}]
    assert rows_of(lakegate, spec_of(lakegate, steps, {"a": numbers(2)})) == [(0, 10), (1, 15)]
    lakegate.run_spec(spec_of(lakegate, steps, {"a": numbers(3)}), status=1)
    spec = spec_of(lakegate, steps, {"a": numbers(1)})
    lakegate.run("preview", lakegate.write_spec(spec))
    assert rows_of(lakegate, spec) == [(0, 20)]
    steps[0]["sequence"]["reset"] = True
    assert rows_of(lakegate, spec) == [(0, 10)]


def test_a_sequence_fails_at_the_row_that_overflows(lakegate):
    spec = spec_of(lakegate, [{"sequence": {"field": "id", "start": 2**63 - 5000}}], {"a": numbers(20_000)})
    assert "a.csv:5002: the sequence id has run past" in lakegate.run_spec(spec, status=1, env=SLICED).stderr


@pytest.mark.parametrize("threads", ["1", "3"])
def test_rejects_around_an_ordered_step_keep_their_order_and_text(lakegate, threads):
    steps = [
        {"filter": "1 / (n % 1000 - 7) != 0"},
        {"sequence": {"field": "id"}},
        {"filter": "1 / (n % 1000 - 3) != 0"},
    ]
    spec = spec_of(lakegate, steps, {"a": numbers(9000)}, max_errors=18)
    lakegate.run_spec(spec, env={"LAKEGATE_SLICE_BYTES": "16384", "LAKEGATE_THREADS": threads})
    with newest(lakegate, "rejects.csv").open() as file:
        got = [(int(row["line"]), row["row"]) for row in csv.DictReader(file)]
    assert got == [(n + 2, str(n)) for n in range(9000) if n % 1000 in (3, 7)]


def test_a_row_error_after_a_sort_and_a_union_names_its_line(lakegate):
    steps = [{"union": ["b"]}, {"sort": ["n desc"]}, {"filter": "1 / (n - 4321) != 0"}]
    spec = spec_of(lakegate, steps, {"a": numbers(10), "b": numbers(9000)})
    assert "b.csv:4323" in lakegate.run_spec(spec, status=1, env=SLICED).stderr


def test_normalize_pads_the_shorter_group(lakegate):
    text = "shop,a,b,c,x,y\n" + "".join(f"s{n},{n},,1.5,p,q\n" for n in range(3000))
    spec = spec_of(lakegate, [{"normalize": {"Sales": ["a", "b", "c"], "Tag": ["x", "y"]}}], {"a": text})
    wanted = [
        (f"s{n}", sales, place, n + 1, tag, tag and place, n + 1)
        for n in range(3000)
        for place, (sales, tag) in enumerate([(n, "p"), (None, "q"), (1.5, None)], 1)
    ]
    assert rows_of(lakegate, spec) == wanted
    assert pq.read_schema(lakegate.folder / "out.parquet").names[:4] == ["shop", "Sales", "GCID_Sales", "GK_Sales"]


def test_flatten_opens_lists_structs_and_maps(lakegate):
    item = pa.struct([("sku", pa.string()), ("tags", pa.list_(pa.int64()))])
    items = pa.array([[{"sku": "a", "tags": [1, 2]}, None], [], None], pa.list_(item))
    extra = pa.array([[("k", 1), ("l", None)], None, [("m", 3)]], pa.map_(pa.string(), pa.int64()))
    pq.write_table(pa.table({"items": items, "id": [1, 2, 3], "m": extra}), lakegate.folder / "in.parquet")
    got = rows_of(lakegate, {"source": "./in.parquet", "steps": [{"flatten": ["items", "m"]}], "target": OUT})
    first = [(*item, 1, *entry) for item in [("a", 1), ("a", 2), (None, None)] for entry in [("k", 1), ("l", None)]]
    assert got == [*first, (None, None, 2, None, None), (None, None, 3, "m", 3)]
    names = pq.read_schema(lakegate.folder / "out.parquet").names
    assert names == ["items_sku", "items_tags", "id", "m_key", "m_value"]


def test_a_slice_that_swells_is_written_in_parts(lakegate):
    (lakegate.folder / "in.jsonl").write_text(json.dumps({"a": list(range(1000)), "b": list(range(1000))}) + "\n")
    steps = [{"flatten": ["a", "b"]}, {"sequence": {"field": "id", "start": 0}}]
    lakegate.run_spec({"source": "./in.jsonl", "memory": "32MiB", "steps": steps, "target": OUT})
    file = pq.ParquetFile(lakegate.folder / "out.parquet")
    table = file.read()
    assert file.num_row_groups > 1 and len(table) == 1_000_000
    assert (table["a"].to_numpy() * 1000 + table["b"].to_numpy() == table["id"].to_numpy()).all()


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([ROUTE], "name one, as in from: r.even"),
        ([ROUTE, {"from": "r.evn", "filter": "TRUE"}], "r.even"),
        ([ROUTE, {"from": "r.even", "filter": "TRUE"}], "group r.third feeds nothing"),
        ([{"route": {"default": "TRUE"}}], "default is the name for"),
        ([{"union": ["a"]}], "its rows would come twice"),
        ([{"expression": {"n": "t || ''"}}, {"union": ["a"]}], '"n" is int64 in a, but text'),
        ([{"sequence": {"field": "n"}}], "would both be named n"),
        ([{"sequence": {"field": "id", "step": 0}}], "a step of 0"),
        ([{"sequence": {"field": "id"}}, {"fields": {"exclude": "id"}}, {"sequence": {"field": "ID"}}], "also saves"),
        ([{"normalize": {"v": ["n", "t"]}}], '"t" is text, but the fields before it are int64'),
        ([{"flatten": ["n"]}], "only a list, map or struct"),
    ],
)
def test_a_wrong_step_is_explained(lakegate, steps, message):
    said = lakegate.run_spec(spec_of(lakegate, steps, {"a": "n,t\n1,x\n"}), status=2).stderr
    assert message in said and "spec.yaml:" in said
