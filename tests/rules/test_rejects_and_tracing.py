"""max_errors, rejects.csv and the tracing levels."""

import csv
import json

import pytest

DIVIDE = {"expression": {"share": "10 / d"}}


def kept(lakegate, name):
    return next(lakegate.state_dir.rglob(name))


def rejects(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def spec_for(lakegate, text, steps=(DIVIDE,), **keys):
    (lakegate.folder / "in.csv").write_bytes(text.encode())
    return {"source": "./in.csv", "steps": steps, "target": "./out.csv", **keys}


def test_a_rejected_row_is_kept_as_its_file_had_it(lakegate):
    text = 'd,note\r\n1,a\r\n0,"say ""b"",\nc"\r\n2,x,extra\r\n5,e\r\n'
    spec = spec_for(lakegate, text, [{"fields": {"include": ["d"]}}, DIVIDE], max_errors=2)
    status = json.loads(lakegate.run_spec(spec, "--json").stdout)
    found = rejects(kept(lakegate, "rejects.csv"))
    assert [(row["line"], row["step"], row["row"]) for row in found] == [
        ("3", "step 2 (expression)", '0,"say ""b"",\nc"'),
        ("5", "source", "2,x,extra"),
    ]
    assert found[0]["file"].endswith("in.csv") and "3 fields, not 2" in found[1]["reason"]
    assert (status["rows_read"], status["rows_written"], status["rows_rejected"]) == (4, 2, 2)


@pytest.mark.parametrize(("threads", "slice_bytes"), [(1, 512), (8, 512), (4, 150_000)])
def test_rejects_are_in_input_order_at_any_thread_count(lakegate, threads, slice_bytes):
    rows = range(60_000)
    steps = [DIVIDE, {"filter": "1 / (d - 1) > 0"}]
    spec = spec_for(lakegate, "n,d\n" + "".join(f"{n},{n % 3}\n" for n in rows), steps, max_errors=40_000)
    env = {"LAKEGATE_SLICE_BYTES": str(slice_bytes), "LAKEGATE_THREADS": str(threads)}
    lakegate.run_spec(spec | {"tracing": "terse"}, env=env)
    assert [int(row["line"]) - 2 for row in rejects(kept(lakegate, "rejects.csv"))] == [n for n in rows if n % 3 < 2]


@pytest.mark.parametrize("limit", [0, 700])
def test_the_row_past_the_limit_fails_the_run_and_says_how_to_go_on(lakegate, limit):
    spec = spec_for(lakegate, "d\n" + "0\n" * 5000, max_errors=limit)
    done = lakegate.run_spec(spec, "--json", status=1, env={"LAKEGATE_SLICE_BYTES": "512", "LAKEGATE_THREADS": "8"})
    assert f"in.csv:{limit + 2}: " in done.stderr and "max_errors" in done.stderr
    assert len(rejects(kept(lakegate, "rejects.csv"))) == json.loads(done.stdout)["rows_rejected"] == limit
    assert not (lakegate.folder / "out.csv").exists()


def test_abort_names_its_row_whatever_max_errors_allows(lakegate):
    spec = spec_for(lakegate, "d\n1\n2\n", [{"expression": {"x": "IIF(d = 2, ABORT('stop'), 1)"}}], max_errors=9)
    assert 'in.csv:3: field "x": ABORT: stop' in lakegate.run_spec(spec, status=1).stderr


def test_the_mount_shows_rejects(lakegate):
    (lakegate.folder / "files").mkdir()
    (lakegate.folder / "files/in.csv").write_text("d\n1\n0\n")
    lakegate.configure(files={"type": "local", "root": lakegate.folder / "files"})
    spec = {"source": "files/in.csv", "steps": [DIVIDE], "target": "files/out.csv", "max_errors": 1}
    with lakegate.mount() as point:
        (point / "control/job.yaml").write_text(json.dumps(spec))
        (point / "control/jobs/job/latest/wait").read_text()
        found = rejects(point / "control/jobs/job/latest/rejects.csv")
    assert [(row["file"], row["line"], row["row"]) for row in found] == [("files/in.csv", "3", "0")]


@pytest.mark.parametrize(("rank", "level"), list(enumerate(["terse", "normal", "verbose_init", "verbose_data"])))
def test_each_tracing_level_adds_to_the_log_and_only_the_last_logs_values(lakegate, rank, level):
    steps = [{"expression": {"n": "TO_INTEGER(d)"}}]
    spec = spec_for(lakegate, "d\n918273\nprivate-one\nprivate-two\n", steps, max_errors=1, tracing=level)
    assert "private-two" in lakegate.run_spec(spec, status=1).stderr
    log = kept(lakegate, "log").read_text()
    marks = [
        "in.csv:4",
        "in.csv:3",
        "3 rows in, 1 out",
        "source: the field d is text",
        "918273",
        "private-one",
        "private-two",
    ]
    assert [mark in log for mark in marks] == [rank >= least for least in (0, 1, 1, 2, 3, 3, 3)]


def test_a_step_has_its_own_tracing(lakegate):
    steps = [{"filter": "d > 1", "tracing": "verbose_data"}, DIVIDE]
    lakegate.run_spec(spec_for(lakegate, "d\n1\n2\n", steps, tracing="terse"))
    log = kept(lakegate, "log").read_text()
    assert 'in.csv:3: d="2"' in log and "in.csv:2" not in log and "step 2" not in log
