"""Several sources and targets, and steps that branch."""

import json

import pyarrow.parquet as pq
import pytest

TINY = {"LAKEGATE_SLICE_BYTES": "512", "LAKEGATE_THREADS": "4"}
ROWS = range(1, 3001)
SPEC = """\
sources:
  orders: ./orders.csv
  rates: ./rates.csv
steps:
  - {name: even, filter: n % 2 = 0}
  - {name: doubled, from: orders, expression: {twice: n * 2}}
  - {name: inverse, from: rates, expression: {inverse: 8 / rate}}
targets:
  evens: {path: ./evens.parquet, from: even}
  doubles: {path: ./doubles.parquet, from: doubled}
  copy: {path: ./copy.csv, from: orders}
  inverses: ./inverses.parquet
"""


@pytest.fixture
def folder(lakegate):
    (lakegate.folder / "orders.csv").write_text("n,price\n" + "".join(f"{n},{n}.50\n" for n in ROWS))
    (lakegate.folder / "rates.csv").write_text("rate\n2\n4\n")
    return lakegate.folder


def test_a_source_is_read_once_for_all_its_branches(lakegate, folder):
    status = json.loads(lakegate.run_spec(SPEC, "--json", env=TINY).stdout)
    assert pq.read_table(folder / "evens.parquet")["n"].to_pylist() == list(ROWS[1::2])
    assert pq.read_table(folder / "doubles.parquet")["twice"].to_pylist() == [2 * n for n in ROWS]
    assert pq.read_table(folder / "inverses.parquet")["inverse"].to_pylist() == [4, 2]
    assert (folder / "copy.csv").read_text() == (folder / "orders.csv").read_text()
    assert (status["rows_read"], status["rows_written"], len(status["outputs"])) == (3002, 7502, 4)
    assert [entry["rows"] for entry in status["inputs"]] == [3000, 2]


def test_a_bad_row_of_a_later_source_names_its_file_and_nothing_is_published(lakegate, folder):
    (folder / "rates.csv").write_text("rate\n2\n0\n")
    assert "rates.csv:3: " in lakegate.run_spec(SPEC, status=1).stderr
    assert sorted(path.name for path in folder.iterdir()) == ["home", "orders.csv", "rates.csv", "spec.yaml"]


def test_each_source_widens_and_discarded_attempts_leave_no_trace(lakegate, folder):
    for name, last in ("a", "1.5"), ("b", "2.25"):
        (folder / f"{name}.csv").write_text("n\n1,bad\n" + "1234567\n" * 700_000 + f"{last}\n")
    sources = {name: {"path": f"./{name}.csv", "delimiter": ",", "header": 1} for name in "ab"}
    targets = {name: {"path": f"./{name}.parquet", "from": name} for name in "ab"}
    status = json.loads(lakegate.run_spec({"sources": sources, "targets": targets, "max_errors": 2}, "--json").stdout)
    assert [float(pq.read_table(folder / f"{name}.parquet")["n"][-1].as_py()) for name in "ab"] == [1.5, 2.25]
    assert (status["rows_rejected"], status["rows_written"], len(status["inputs"])) == (2, 1_400_002, 2)
    assert len(next(lakegate.state_dir.rglob("rejects.csv")).read_text().splitlines()) == 3
    assert next(lakegate.state_dir.rglob("log")).read_text().count("did not hold") == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("from: rates", "from: rats", '7:27: no source or step is named "rats"; did you mean rates?'),
        ("name: even,", "name: even, from: doubled,", "5:24: a step reads only what is above it"),
        ("from: even", "from: orders", "5:5: step 1 (even) feeds nothing"),
        ("steps:", "  spare: ./rates.csv\nsteps:", "4:3: source spare feeds nothing"),
        ("name: even", "name: rates", '5:12: source rates is also named "rates"'),
        ("from: even", "form: even", "did you mean from?"),
        ("from: rates", "tracing: verbos_data", "did you mean verbose_data?"),
        ("sources:", "source: ./rates.csv\nsources:", "1:9: a spec has source or sources, not both"),
        ("./copy.csv, from", "./evens.parquet, from", "evens.parquet"),
    ],
)
def test_a_wrong_graph_is_refused_where_it_goes_wrong(lakegate, folder, old, new, message):
    assert message in lakegate.run_spec(SPEC.replace(old, new), status=2).stderr


def test_check_shows_what_reads_what(lakegate, folder):
    shown = lakegate.run("check", lakegate.write_spec(SPEC)).stdout
    assert "step 2 (doubled), from source orders\n" in shown and "target inverses, from step 3 (inverse)\n" in shown
    assert shown.count("will be created") == 4 and not (folder / "copy.csv").exists()


@pytest.mark.parametrize(
    ("step", "rows"),
    [("orders", "n,price\n1,1.50\n"), ("2", "n,price,twice\n1,1.50,2\n"), ("evens", "n,price\n2,2.50\n")],
)
def test_any_source_step_or_target_can_be_previewed_without_the_other_sources(lakegate, folder, step, rows):
    (folder / "rates.csv").unlink()
    assert lakegate.run("preview", lakegate.write_spec(SPEC), "--step", step, "-n", 1, "--format=csv").stdout == rows
