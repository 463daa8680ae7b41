"""Steps that hold rows: with an empty side, ahead of a filter, and when a spilled run goes wrong."""

import signal
import subprocess
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

JOIN = {"join": {"with": "r", "keys": ["k"]}}
LEFT_JOIN = {"join": {"with": "r", "keys": ["k"], "type": "left"}}
LOOKUP = {"lookup": {"in": "r", "where": "r.k = k", "fields": "b"}}
RANGE_LOOKUP = {"lookup": {"in": "r", "where": "r.k <= k", "fields": "b", "multiple": "first"}}


def csv_spec(lakegate, left, right, *steps, **settings):
    (lakegate.folder / "l.csv").write_text(left)
    (lakegate.folder / "r.csv").write_text(right)
    target = {"path": "./out.csv", "if_exists": "overwrite"}
    return {"sources": {"l": "./l.csv", "r": "./r.csv"}, "steps": steps, "target": target, **settings}


def lines_of(lakegate, spec):
    lakegate.run_spec(spec)
    return (lakegate.folder / "out.csv").read_text().split()


@pytest.mark.parametrize("right", ["", "k,b\n"])
@pytest.mark.parametrize(("step", "kept"), [(JOIN, []), (LEFT_JOIN, ["1"]), (LOOKUP, ["1"]), (RANGE_LOOKUP, ["1"])])
def test_an_empty_file_matches_nothing(lakegate, right, step, kept):
    assert [line.rstrip(",") for line in lines_of(lakegate, csv_spec(lakegate, "k\n1\n", right, step))[1:]] == kept


@pytest.mark.parametrize("step", [JOIN, LEFT_JOIN, LOOKUP, RANGE_LOOKUP, {"union": ["r"]}])
@pytest.mark.parametrize("incremental", ["l", "r"])
def test_a_run_with_nothing_new_leaves_the_target_whatever_other_sources_it_has(lakegate, step, incremental):
    spec = csv_spec(lakegate, "k\n1\n", "k,b\n1,x\n", step)
    spec["sources"][incremental] = {"path": f"./{incremental}.csv", "incremental": True}
    first = lines_of(lakegate, spec)
    assert (first[0], first[-1]) == ("k,b", "1,x")
    assert lines_of(lakegate, spec) == first


@pytest.mark.parametrize(
    ("step", "condition", "field", "expected"),
    [
        ({"join": {"with": "r", "keys": ["k"], "type": "full"}}, "ISNULL(n)", "k", [9]),
        (LEFT_JOIN, "ISNULL(b)", "k", [1, 2]),
        ({"lookup": RANGE_LOOKUP["lookup"] | {"multiple": "last"}}, "b = 0", "k", [0, 1, 2]),
        ({"aggregate": {"by": "g", "fields": {"n": "SUM(n)"}}}, "n > 5", "n", [6]),
        ({"rank": {"order": "n"}}, "n > 2", "RANKINDEX", [4]),
        ({"distinct": {"by": "g"}}, "n > 0", "n", []),
        ({"sequence": {"field": "id"}}, "n > 2", "id", [4]),
    ],
)
def test_a_later_filter_hides_no_row_group_from_a_step(lakegate, step, condition, field, expected):
    tables = {"l": {"k": range(4), "n": range(4), "g": [0] * 4}, "r": {"k": [0, 3, 9], "b": [0, 3, 9]}}
    sources = {name: f"./{name}.parquet" for name in ("lr" if {"join", "lookup"} & set(step) else "l")}
    for name in sources:
        pq.write_table(pa.table(tables[name]), lakegate.folder / sources[name], row_group_size=1)
    steps = [step, {"filter": condition}]
    lakegate.run_spec({"sources": sources, "steps": steps, "target": "./out.parquet"})
    assert pq.read_table(lakegate.folder / "out.parquet")[field].to_pylist() == expected


def spilling(lakegate, n_rows, *steps):
    left, right = (f"k,{name}\n" + "".join(f"{k},{'x' * 100}\n" for k in range(n_rows)) for name in "ab")
    return csv_spec(lakegate, left, right, *steps, memory="1MiB")


def has_spilled(lakegate):
    return any("will wait under" in log.read_text() for log in lakegate.state_dir.rglob("log"))


def leftovers(lakegate, state_dir):
    files = [path for path in state_dir.rglob("*") if path.is_file() and not path.name.startswith("journal.db")]
    large = [path for path in files if path.stat().st_size > 1 << 16]
    return large + list(lakegate.folder.rglob("*out.csv*"))


@pytest.mark.parametrize(("kind", "place"), [("inner", "l.csv:15002: "), ("right", "r.csv:20002: ")])
def test_a_row_error_after_a_spilled_join_names_its_line(lakegate, kind, place):
    bad = 15_000 if kind == "inner" else -1
    steps = {"join": JOIN["join"] | {"type": kind}}, {"expression": {"q": f"1 / (k - ({bad}))"}}
    spec = spilling(lakegate, 20_000, *steps)
    with (lakegate.folder / "r.csv").open("a") as right:
        right.write("-1,unmatched\n")
    assert place in lakegate.run_spec(spec, status=1).stderr
    assert has_spilled(lakegate)


@pytest.mark.parametrize("megabytes", [1, 4, 7])  # It fills with the held rows, the streamed rows or the pairs.
def test_a_full_disk_in_a_join_is_named_and_leaves_nothing(lakegate, megabytes):
    disk = lakegate.folder / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user cannot mount a tmpfs")
    try:
        lakegate.configure(settings={"state_dir": disk})
        said = lakegate.run_spec(spilling(lakegate, 20_000, JOIN), status=1).stderr
        assert "cannot keep rows under state_dir" in said and "No space left" in said
        assert not leftovers(lakegate, disk)
    finally:
        subprocess.run(["umount", disk], check=True)


def test_a_cancel_in_a_spilled_join_leaves_nothing(lakegate):
    process = lakegate.start("run", lakegate.write_spec(spilling(lakegate, 300_000, JOIN)), stderr=subprocess.PIPE)
    try:
        while not has_spilled(lakegate):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
        assert b"cancel" in process.communicate(timeout=60)[1] and process.returncode > 0
    finally:
        process.kill()
    assert not leftovers(lakegate, lakegate.state_dir)
