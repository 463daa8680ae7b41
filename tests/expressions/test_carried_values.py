"""Variables, running functions, and the parameters that expressions set."""

import json
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from expression_runs import run, write_csv

from harness.jobs import status_of

VARIABLES = {
    "visit": "IIF(key = previous, visit + 1, 1)",
    "before": "previous",
    "previous": "key",
    "gap": "amount - last_amount",
    "last_amount": "amount",
    "a": "IIF(n = 0, key, SUBSTR(b || n, -5))",
    "b": "UPPER(a)",
    "total": "total + IIF(ISNULL(amount), 0, amount)",
    "balance": {"type": "decimal(12,2)", "value": "balance * 0.5 + n"},
    "checked": "IIF(n = 19 AND last_n != 3, ERROR('unlucky'), n)",
    "last_n": "n",
}
FIELDS = {f"{name}_out": name for name in ["visit", "before", "gap", "b", "total", "balance"]} | {
    "cume": "CUME(amount, n > 4)",
    "moving": "MOVINGSUM(amount, 7)",
    "mean": "MOVINGAVG(TO_FLOAT(n), 4)",
    "inverse": "ROUND(1 / (n - 18), 1) * 0",
}


def model(rows):
    visit, previous, last_amount, b, total, balance, last_n, cume = 0, "", 0, "", 0, Decimal(0), 0, None
    amounts, numbers = [], []
    for key, amount, n in rows:
        if n == 18 or (n == 19 and last_n != 3):
            continue
        visit = visit + 1 if key == previous else 1
        gap = None if None in (amount, last_amount) else amount - last_amount
        b = (key if n == 0 else f"{b}{n}"[-5:]).upper()
        total += amount or 0
        balance = (balance / 2 + n).quantize(Decimal("0.01"), "ROUND_HALF_UP")
        if amount is not None:
            amounts.append(amount)
            cume = (cume or 0) + amount if n > 4 else cume
        numbers.append(n)
        moving = sum(amounts[-7:]) if len(amounts) >= 7 else None
        mean = sum(numbers[-4:]) / 4 if len(numbers) >= 4 else None
        yield (key, amount, n, visit, previous, gap, b, total, balance, cume, moving, mean, 0)
        previous, last_amount, last_n = key, amount, n


@pytest.mark.parametrize("most", [17, 19], ids=["all sound", "some rejected"])
def test_carried_values_agree_with_python(lakegate, most):
    rng = random.Random(3)
    rows = [
        (rng.choice("aaé"), None if rng.random() < 0.1 else Decimal(rng.randrange(9999)) / 100, rng.randint(0, most))
        for _ in range(6000)
    ]
    columns = dict(zip(["key", "amount", "n"], zip(*rows, strict=True), strict=True))
    steps = [{"expression": FIELDS, "variables": VARIABLES}]
    done, table = run(lakegate, steps, columns, {"amount": "decimal(6,2)"}, settings={"max_errors": 6000})
    assert table is not None, done.stderr
    assert table.column_names == [*columns, *FIELDS]
    pairs = zip((tuple(row.values()) for row in table.to_pylist()), model(rows), strict=True)
    assert [pair for pair in pairs if pair[0] != pair[1]][:2] == []


def write_spec(lakegate, steps, start, source="./in.csv", **more):
    target = {"path": "./out.parquet", "if_exists": "overwrite", "nanoseconds": True}
    spec = {"parameters": {"mark": start}, "source": source, "steps": steps, "target": target} | more
    (lakegate.folder / "spec.json").write_text(json.dumps(spec))


def saved(lakegate):
    lines = lakegate.run("state", "spec").stdout.splitlines()
    return next((line.partition("=")[2] for line in lines if line.lower().startswith("mark=")), None)


WATERMARK = [
    {"filter": "x > $$mark"},
    {"expression": {"m": "SETMAXVARIABLE($$MARK, x)"}},
    {"fields": {"exclude": ["m"]}},
]


@pytest.mark.parametrize(
    ("values", "start", "text"),
    [
        (pa.array([5, 1793000000123456789], pa.timestamp("ns", "UTC")), "1960-01-01", "2026-10-26T07:33:20.123456789Z"),
        (pa.array([Decimal(1), Decimal("9" * 28 + ".0000000001")]), "0", "9" * 28 + ".0000000001"),
        (pa.array([0.1, 0.1 + 0.2]), "0", "0.30000000000000004"),
        (pa.array(["007", "é "]), "0", "é "),
    ],
)
def test_a_watermark_is_saved_exactly_and_loads_each_row_once(lakegate, values, start, text):
    pq.write_table(pa.table({"x": values}), lakegate.folder / "in.parquet")
    write_spec(lakegate, WATERMARK, start, "./in.parquet", time_zone="Europe/Oslo")
    for number, n_rows in [(1, 2), (2, 0)]:
        lakegate.run("run", "spec.json")
        assert pq.read_table(lakegate.folder / "out.parquet").num_rows == n_rows
        assert saved(lakegate) == text
        assert status_of(lakegate.state_dir / "jobs/spec" / str(number))["parameters"]["mark"] == text


def test_values_are_saved_only_with_a_published_run(lakegate):
    write_csv(lakegate.folder / "in.csv", {"x": [1, 2]})
    write_spec(lakegate, WATERMARK, 0)
    lakegate.run("check", "spec.json")
    lakegate.run("preview", "spec.json")
    write_spec(lakegate, [*WATERMARK, {"sort": ["x"]}, {"filter": "ISNULL(ABORT('no'))"}], 0)
    lakegate.run("run", "spec.json", status=1)
    assert saved(lakegate) is None
    assert status_of(lakegate.state_dir / "jobs/spec/1")["parameters"]["mark"] == "0"


@pytest.mark.parametrize(
    ("condition", "start", "expected"),
    [
        ("SETMINVARIABLE($$mark, x) > 0", "", "2"),
        ("SETVARIABLE($$mark, x) > 0", 1, "4"),
        ("SETVARIABLE($$mark, x) > 0", 6, "6"),
        ("SETVARIABLE($$mark, x, 'Max') > 0", 6, "6"),
        ("SETVARIABLE($$mark, x, 'min') > 0", 6, "4"),
        ("SETVARIABLE($$mark, x, 'min') > 0", 3, "3"),
        ("SETVARIABLE($$mark, x, 'last') > 0", 6, "4"),
        ("SETVARIABLE($$mark, x, 'last') > 0", 3, "4"),
        ("SETMAXVARIABLE($$mark, 12) < 0", 1, "12"),
        ("SETCOUNTVARIABLE($$mark) > 0 AND 1 / (x - 9) < 0", 10, "13"),
    ],
)
def test_each_function_saves_its_value_from_a_filter(lakegate, condition, start, expected):
    pq.write_table(pa.table({"x": [2, 9, 4, None]}), lakegate.folder / "in.parquet", row_group_size=1)
    write_spec(lakegate, [{"filter": condition}, {"filter": "x > 100"}], start, "./in.parquet", max_errors=1)
    lakegate.run("run", "spec.json")
    assert saved(lakegate) == expected


@pytest.mark.parametrize("threads", ["1", "4"])
def test_a_widened_attempt_is_not_counted_at_any_thread_count(lakegate, threads):
    n_rows = 400_000
    (lakegate.folder / "in.csv").write_text("x,pad\n" + f"1,{'p' * 40}\n" * (n_rows - 1) + "1.5,p\n")
    write_spec(lakegate, [{"expression": {"n": "SETCOUNTVARIABLE($$mark)", "sum": "CUME(x)"}}], 0)
    lakegate.run("run", "spec.json", env={"LAKEGATE_THREADS": threads})
    table = pq.read_table(lakegate.folder / "out.parquet", columns=["n", "sum"])
    assert table["n"].to_pylist() == list(range(1, n_rows + 1))
    assert table["sum"][-1].as_py() == n_rows + 0.5
    assert saved(lakegate) == str(n_rows)


def test_text_that_grows_leaves_earlier_rows_as_they_were(lakegate):
    rng = random.Random(5)
    rows = [(rng.randrange(60), "é" * rng.randrange(3) + str(rng.randrange(999))) for _ in range(5000)]
    variables = {
        "tail": "DECODE(n, 0, x, 1, tail, 2, SUBSTR(tail, 1, 9), 3, SUBSTR(tail || x, 4), 4, NULL, tail || ',' || x)",
        "both": "IIF(n = 5, '', x || CONCAT(older, IIF(n = 6, older, '.')))",
        "older": "IIF(n = 7, ERROR('no'), SUBSTR(both, -900))",
        "before": "gathered",
        "gathered": "IIF(n = 8, x, before || x)",
    }
    steps = [{"expression": {"a": "tail", "b": "both", "c": "before"}, "variables": variables}]
    columns = dict(zip("nx", zip(*rows, strict=True), strict=True))
    done, table = run(lakegate, steps, columns, {"x": "text"}, settings={"max_errors": 5000})
    assert table is not None, done.stderr

    tail, older, gathered, expected = "", "", "", []
    for n, x in rows:
        if n == 7:
            continue
        text = tail or ""
        cut = None if tail is None else tail[:9]
        tail = {0: x, 1: tail, 2: cut, 3: (text + x)[3:], 4: None}.get(n, f"{text},{x}")
        both = "" if n == 5 else x + older + (older if n == 6 else ".")
        older = both[-900:]
        expected.append({"a": tail, "b": both, "c": gathered})
        gathered = x if n == 8 else gathered + x
    assert table.select(["a", "b", "c"]).to_pylist() == expected


def test_a_long_list_is_gathered_without_a_copy_for_each_row(lakegate):
    """Copies would pass the limit on a batch's text."""
    n_rows, word = 8000, "w" * 200
    columns = {"n": range(n_rows), "x": [word] * n_rows}
    steps = [{"expression": {"all": "list"}, "variables": {"list": "list || x"}}, {"filter": f"n = {n_rows - 1}"}]
    done, table = run(lakegate, steps, columns, {"x": "text"})
    assert table is not None, done.stderr
    assert table["all"].to_pylist() == [word * n_rows]


def test_a_seed_gives_each_row_one_number_whatever_else_happens(lakegate):
    def numbers(step, **settings):
        done, table = run(lakegate, [step], {"n": range(6000)}, {"n": "int64"}, settings=settings)
        assert table is not None, done.stderr
        return dict(zip(table["n"].to_pylist(), table["r"].to_pylist(), strict=True))

    first = numbers({"expression": {"r": "RAND(7)"}})
    assert len(set(first.values())) == 6000 and 0 <= min(first.values()) < 0.01 < 0.99 < max(first.values()) < 1
    assert not set(first.values()) & set(numbers({"expression": {"r": "RAND(8)"}}).values())
    assert numbers({"expression": {"r": "v"}, "variables": {"v": "v * 0 + RAND(7)"}}) == first
    kept = numbers({"expression": {"r": "IIF(RAND(7) < 0.02, ERROR('low'), RAND(7))"}}, max_errors=6000)
    assert kept == {n: r for n, r in first.items() if r >= 0.02}
