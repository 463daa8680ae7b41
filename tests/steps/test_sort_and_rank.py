"""sort and rank agree with DuckDB, however the work is shared out and wherever the rows wait."""

import datetime
import random
import signal
import subprocess
import time
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

N_ROWS = 20_000
WIDEST = Decimal("9" * 36 + ".99")
VALUES = {
    "text": (pa.string(), ["", "a", "a\0", "a\1", "a\2b", "ab", "B", "é", "東京", "x" * 300, "x" * 300 + "y"]),
    "bytes": (pa.binary(), [b"", b"\0", b"\xfd\xff", b"\xfe", b"\xfe\xfe", b"\xfe\xff", b"\xff", b"\xff\0"]),
    "whole": (pa.int64(), [-(2**63), -257, -256, -1, 0, 1, 255, 256, 2**63 - 1]),
    "real": (pa.float64(), [float("-inf"), -1.5, -0.0, 0.0, 5e-324, 2.5, float("inf"), float("nan")]),
    "wide": (pa.decimal128(38, 2), [WIDEST.copy_negate(), Decimal("-0.01"), Decimal(0), Decimal(2**64), WIDEST]),
    "day": (pa.date32(), [datetime.date(1, 1, 1), datetime.date(1969, 12, 31), datetime.date(2024, 2, 29)]),
    "items": (pa.list_(pa.string()), [[], ["a"], ["a", None], ["a", ""], ["b"]]),
    "same": (pa.int64(), [7]),
}
WAYS = {
    "in memory": ({}, {"LAKEGATE_THREADS": "1"}),
    "spilled": ({"memory": "1MiB"}, {"LAKEGATE_THREADS": "2", "LAKEGATE_SLICE_BYTES": "4096"}),
}


@pytest.fixture(scope="module")
def table():
    dice = random.Random(7)
    columns = {"id": pa.array(range(N_ROWS)), "spread": pa.array(dice.randrange(-5000, 5000) for _ in range(N_ROWS))}
    for name, (kind, values) in VALUES.items():
        columns[name] = pa.array(dice.choices(values if name == "same" else [*values, None], k=N_ROWS), kind)
    return pa.table(columns)


def run(lakegate, table, step, way):
    settings, env = WAYS[way]
    pq.write_table(table, lakegate.folder / "in.parquet", row_group_size=150)
    lakegate.run_spec({"source": "./in.parquet", "steps": [step], "target": "./out.parquet", **settings}, env=env)
    assert has_spilled(lakegate) == (way == "spilled") or "rank" in step
    return pq.read_table(lakegate.folder / "out.parquet")


def has_spilled(lakegate):
    return any("will wait under" in log.read_text() for log in lakegate.state_dir.rglob("log"))


def in_sql(keys):
    return ", ".join(f"{key} NULLS {'FIRST' if key.endswith('desc') else 'LAST'}" for key in keys)


def query(table, sql):
    with duckdb.connect() as database:
        database.register("t", table)
        return database.execute(sql).fetchall()


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "keys",
    [
        ["text", "real desc"],
        ["text desc", "wide"],
        ["whole desc", "day", "spread asc"],
        ["bytes", "wide desc", "whole"],
        ["wide", "bytes desc"],
        ["items"],
        ["same"],
    ],
)
def test_a_sort_is_stable_with_null_highest(lakegate, table, keys, way):
    found = run(lakegate, table, {"sort": keys}, way)
    order = [row for (row,) in query(table, f"SELECT id FROM t ORDER BY {in_sql(keys)}, id")]
    assert found["id"].to_pylist() == order
    for name in VALUES:
        assert repr(found[name].to_pylist()) == repr(table[name].take(order).to_pylist())


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("by", "order", "top"),
    [(["text", "day"], ["spread desc"], 3), (["day"], ["whole"], 3000), ([], ["real desc", "day"], None)],
)
def test_ties_share_a_rank_and_skip_the_next(lakegate, table, by, order, top, way):
    found = run(lakegate, table, {"rank": {"by": by, "order": order} | ({"top": top} if top else {})}, way)
    window = f"PARTITION BY {', '.join(by) or 'same'} ORDER BY {in_sql(order)}"
    expected = query(
        table,
        f"SELECT id, rank() OVER ({window}) FROM t QUALIFY row_number() OVER ({window}, id) <= {top or N_ROWS}"
        f" ORDER BY {in_sql(by + order)}, id",
    )
    assert list(zip(found["id"].to_pylist(), found["RANKINDEX"].to_pylist(), strict=True)) == expected


@pytest.mark.parametrize("way", WAYS)
def test_keys_that_differ_late_and_numbers_of_every_length_survive_a_merge(lakegate, way):
    dice = random.Random(3)
    texts = ["p" * length + end for length in (*range(12), *range(1255, 1275), 3000) for end in ("", "a", "z")]
    numbers = [sign * 2**bits - less for bits in range(63) for sign in (1, -1) for less in (0, 1)]
    table = pa.table({"id": range(6000), "text": dice.choices(texts, k=6000), "n": dice.choices(numbers, k=6000)})
    assert run(lakegate, table, {"sort": "text"}, way).equals(table.sort_by("text"))


def on_text(lakegate, text, *steps, status=0, **settings):
    (lakegate.folder / "in.csv").write_text(text)
    spec = {"source": "./in.csv", "steps": steps, "target": "./out.csv", **settings}
    done = lakegate.run_spec(spec, status=status)
    return done.stderr if status else (lakegate.folder / "out.csv").read_text()


def test_cells_stay_as_typed_and_are_ordered_by_value(lakegate):
    steps = {"sort": "Unit Price DESC"}, {"filter": "n > 0"}
    found = on_text(lakegate, "Unit Price,n\n9.5,1.0\n10.25,2\n,3.50\n", *steps, field_names="keep")
    assert found == "Unit Price,n\n,3.50\n10.25,2\n9.5,1.0\n"


def test_parameters_name_the_key_and_the_top(lakegate):
    step = {"rank": {"order": "$$key desc", "top": "$$top"}}
    assert on_text(lakegate, "a\n1\n3\n2\n", step, parameters={"key": "a", "top": 2}) == "a,RANKINDEX\n3,1\n2,2\n"


def test_no_rows_give_no_rows(lakegate):
    assert on_text(lakegate, "a\n", {"sort": "a"}, {"rank": {"order": "a"}}) == "a,RANKINDEX\n"


def test_a_row_error_after_a_spilled_sort_names_its_line(lakegate):
    text = "n\n" + "".join(f"{n}\n" for n in range(50_000))
    steps = {"sort": "n desc"}, {"expression": {"x": "1 / (n - 40000)"}}
    assert "in.csv:40002: " in on_text(lakegate, text, *steps, status=1, memory="1MiB")
    assert has_spilled(lakegate)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"sort": ["Regoin desc"]}, "Region"),
        ({"sort": []}, "sort needs a field"),
        ({"rank": {"by": "Region"}}, "order"),
        ({"rank": {"order": "Region", "top": 0}}, "top"),
        ({"rank": {"order": "Region"}}, "already a field"),
    ],
)
def test_a_wrong_step_is_refused_at_its_place(lakegate, step, message):
    said = on_text(lakegate, "Region,RankIndex\na,1\n", step, status=2)
    assert "spec.yaml:" in said and message in said


EACH_HOLDING_STEP = pytest.mark.parametrize(
    "step", [{"sort": "k"}, {"aggregate": {"by": "k", "fields": {"pads": "MAX(pad)"}}}], ids=["sort", "aggregate"]
)


def large_job(lakegate, step, n_rows, memory):
    duckdb.execute(
        f"COPY (SELECT hash(i) % 1000000 AS k, repeat('x', 120) AS pad FROM range({n_rows}) AS r(i))"
        f" TO '{lakegate.folder / 'in.csv'}'"
    )
    return {"source": "./in.csv", "steps": [step], "target": "./out.csv", "memory": memory}


def large_files(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size > 1 << 20]


@EACH_HOLDING_STEP
def test_a_full_disk_is_named_and_leaves_nothing(lakegate, step):
    disk = lakegate.folder / "disk"
    disk.mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs", disk], capture_output=True)
    if mounted.returncode:
        pytest.skip("this user cannot mount a tmpfs")
    try:
        lakegate.configure(settings={"state_dir": disk})
        said = lakegate.run_spec(large_job(lakegate, step, 100_000, "2MiB"), status=1).stderr
        assert "cannot keep rows under state_dir" in said and "No space left" in said
        assert not large_files(disk) and not (lakegate.folder / "out.csv").exists()
    finally:
        subprocess.run(["umount", disk], check=True)


@EACH_HOLDING_STEP
def test_a_cancel_leaves_nothing(lakegate, step):
    process = lakegate.start("run", lakegate.write_spec(large_job(lakegate, step, 1_000_000, "1MiB")))
    try:
        while not has_spilled(lakegate):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) != 0
    finally:
        process.kill()
    assert not large_files(lakegate.state_dir) and not (lakegate.folder / "out.csv").exists()
