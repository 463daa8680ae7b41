"""aggregate and distinct agree with DuckDB, however the work is shared out and wherever the groups wait."""

import datetime
import math
import random
import statistics
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

N_ROWS = 16_000
WIDEST = Decimal("9" * 36 + ".99")
VALUES = {
    "word": (
        pa.string(),
        ["", "a", "a\0", "\1", "seventeen letters\1", "ab", "B", "é", "東京", "x" * 300, "x" * 300 + "y"],
    ),
    "odd": (pa.float64(), [-math.inf, -1.5, -0.0, 0.0, 5e-324, math.inf, math.nan]),
    "wide": (pa.decimal128(38, 2), [WIDEST.copy_negate(), Decimal("-0.01"), Decimal(2**64), WIDEST]),
    "day": (pa.date32(), [datetime.date(1, 1, 1), datetime.date(1969, 12, 31), datetime.date(2024, 2, 29)]),
    "items": (pa.list_(pa.string()), [[], ["a"], ["a", None], ["b"]]),
    "qty": (pa.int64(), range(-50, 1000)),
    "price": (pa.decimal128(12, 2), [Decimal(cents) / 100 for cents in range(-999, 99999, 7)]),
}
WAYS = [
    ({}, {"LAKEGATE_THREADS": "1"}),
    ({}, {"LAKEGATE_THREADS": "2", "LAKEGATE_SLICE_BYTES": "4096"}),
    ({"memory": "1MiB"}, {"LAKEGATE_THREADS": "2", "LAKEGATE_SLICE_BYTES": "20000"}),
]
EXACT = {
    "COUNT(*)": "count(*)",
    "COUNT(word)": "count(word)",
    "COUNT(*, qty > 500)": "count(*) FILTER (qty > 500)",
    "SUM(qty)": "sum(qty)",
    "SUM(qty * price, word = 'a')": "sum(qty * price) FILTER (word = 'a')",
    "MAX(price) - MIN(price)": "max(price) - min(price)",
    "MIN(word)": "min(word)",
    "MAX(word)": "max(word)",
    "MIN(wide)": "min(wide)",
    "MAX(day)": "max(day)",
    "MIN(amount)": "min(amount)",
    "FIRST(word)": "arg_min(word, id)",
    "LAST(word, qty < 100)": "arg_max(word, id) FILTER (qty < 100)",
    "FIRST(wide)": "arg_min(wide, id)",
    "LAST(amount)": "arg_max(amount, id)",
    "qty + COUNT(*)": "arg_max_null(qty, id) + count(*)",
    "(items)": "arg_max_null(items, id)",
}
CLOSE = {
    "SUM(amount)": "fsum(amount)",
    "AVG(price)": "avg(price)",
    "AVG(1000 / qty, qty != 0)": "avg(1000 / nullif(qty, 0))",
    "SUM(qty * price) / COUNT(*)": "sum(qty * price) / count(*)",
    "MEDIAN(price)": "median(price::DOUBLE)",
    "MEDIAN(wide, qty > 0)": "median(wide::DOUBLE) FILTER (qty > 0)",
    "PERCENTILE(amount, 12.5)": "quantile_cont(amount, 0.125)",
    "PERCENTILE(qty, 100, price > 0)": "max(qty) FILTER (price > 0)",
    "VARIANCE(price)": "if(count(price) = 1, 0, var_samp(price))",
    "STDDEV(amount)": "if(count(amount) = 1, 0, stddev_samp(amount))",
}


@pytest.fixture(scope="module")
def table():
    dice = random.Random(7)
    columns = {
        "id": range(N_ROWS),
        "skewed": [dice.choice([0, None, dice.randrange(4000)]) for _ in range(N_ROWS)],
        "amount": [dice.choice([None, dice.uniform(-1, 3) * 10 ** dice.randrange(-30, 30)]) for _ in range(N_ROWS)],
    }
    for name, (kind, values) in VALUES.items():
        columns[name] = pa.array((None if dice.random() < 0.1 else dice.choice(values) for _ in range(N_ROWS)), kind)
    return pa.table(columns)


def rows_of(table):
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def run(lakegate, table, step, ways=WAYS):
    """The step's rows, which every way must give to the last bit."""
    pq.write_table(table, lakegate.folder / "in.parquet", row_group_size=max(len(table) // 60, 2))
    results = []
    for settings, env in ways:
        lakegate.run_spec({"source": "./in.parquet", "steps": [step], "target": "./out.parquet", **settings}, env=env)
        results.append(rows_of(pq.read_table(lakegate.folder / "out.parquet")))
        (lakegate.folder / "out.parquet").unlink()
    assert len({repr(rows) for rows in results}) == 1
    return results[0]


def aggregate(lakegate, table, by, expressions, ways=WAYS):
    fields = {f"f{n}": expression for n, expression in enumerate(expressions)}
    return run(lakegate, table, {"aggregate": {"by": by, "fields": fields}}, ways)


def query(table, sql):
    with duckdb.connect() as database:
        database.register("t", table)
        return database.execute(sql).fetchall()


def has_spilled(lakegate):
    return any("will wait under" in log.read_text() for log in lakegate.state_dir.rglob("log"))


def on_text(lakegate, text, step, status=0, *args, **settings):
    """What is written, or the error."""
    (lakegate.folder / "in.csv").write_text(text)
    spec = {"source": "./in.csv", "steps": [step], "target": "./out.csv", **settings}
    done = lakegate.run_spec(spec, *args, status=status)
    return done.stderr if status else (lakegate.folder / "out.csv").read_text()


@pytest.mark.parametrize("by", [[], ["word"], ["day", "word"], ["skewed"]])
def test_every_function_agrees_in_order_of_first_appearance(lakegate, table, by):
    found = aggregate(lakegate, table, by, EXACT | CLOSE)
    listed = ", ".join([*by, *EXACT.values(), *CLOSE.values()])
    expected = query(table, f"SELECT {listed} FROM t GROUP BY ALL ORDER BY min(id)")
    assert [row[: -len(CLOSE)] for row in found] == [row[: -len(CLOSE)] for row in expected]
    for ours, theirs in zip(found, expected, strict=True):
        for formula, one, other in zip(CLOSE, ours[-len(CLOSE) :], theirs[-len(CLOSE) :], strict=True):
            assert one == other or math.isclose(one, other, rel_tol=1e-9), formula
    assert has_spilled(lakegate) or by != ["skewed"]


@pytest.mark.parametrize(("by", "keep"), [(["odd", "items"], "first"), (["skewed", "qty"], "last"), (["id"], "first")])
def test_distinct_keeps_whole_rows_in_their_order(lakegate, table, by, keep):
    found = run(lakegate, table, {"distinct": {"by": by, "keep": keep}})
    chosen = query(
        table, f"SELECT {'min' if keep == 'first' else 'max'}(id) FROM t GROUP BY {', '.join(by)} ORDER BY 1"
    )
    assert repr(found) == repr(rows_of(table.take([row for (row,) in chosen])))


@pytest.mark.parametrize("body", [{}, ""])
def test_distinct_compares_values_and_passes_cells_on_as_typed(lakegate, body):
    assert on_text(lakegate, "a,b\n1.5,x\n1.50,x\n,x\n2,y\n,x\n", {"distinct": body}) == "a,b\n1.5,x\n,x\n2,y\n"


@pytest.mark.parametrize("by", [[], ["word"], ["day", "word"], ["skewed"], ["odd", "wide"]])
def test_groups_that_merge_in_place_agree(lakegate, table, by):
    """Without a percentile, nothing sends them through partitions."""
    found = aggregate(lakegate, table, by, EXACT)
    expected = query(
        table, f"SELECT {', '.join(EXACT.values())} FROM t GROUP BY {', '.join(by) or '()'} ORDER BY min(id)"
    )
    assert [row[len(by) :] for row in found] == expected
    firsts = query(table, f"SELECT min(id) FROM t GROUP BY {', '.join(by) or '()'} ORDER BY 1")
    assert not by or repr([row[: len(by)] for row in found]) == repr(
        rows_of(table.select(by).take([n for (n,) in firsts]))
    )


@pytest.mark.parametrize(("memory", "spills"), [("1GiB", False), ("120MiB", None), ("100MiB", None), ("48MiB", True)])
def test_keys_that_repeat_only_late_agree_wherever_room_runs_out(lakegate, memory, spills):
    key = "if(i < 300000, i, hash(i) % 400000)"
    rows = f"SELECT i AS id, {key} AS k, 'v' || hash(i + 1) % 9999 AS v FROM range(500000) r(i)"
    duckdb.execute(f"COPY ({rows}) TO '{lakegate.folder / 'in.csv'}'")
    steps = [{"aggregate": {"by": "k", "fields": {"n": "COUNT(*)", "top": "MAX(v)", "final": "LAST(id)"}}}]
    spec = {"source": "./in.csv", "steps": steps, "target": "./out.parquet", "memory": memory}
    lakegate.run_spec(spec, env={"LAKEGATE_THREADS": "2"})
    sql = f"SELECT k::BIGINT k, count(*) n, max(v) AS top, max(id) AS final FROM ({rows}) GROUP BY k ORDER BY min(id)"
    assert pq.read_table(lakegate.folder / "out.parquet").equals(duckdb.sql(sql).to_arrow_table())
    assert spills in (None, has_spilled(lakegate))


def test_partitions_and_groups_larger_than_memory(lakegate):
    dice = random.Random(1)
    keys = [dice.choice([-1, dice.randrange(10**6)]) for _ in range(300_000)]
    table = pa.table({"id": range(len(keys)), "k": keys, "n": [dice.randrange(-(10**9), 10**9) for _ in keys]})
    table = table.append_column("wide", table["n"].cast(pa.decimal128(38, 0)))
    fields = {"a": "MEDIAN(n)", "b": "PERCENTILE(wide, 25)", "c": "VARIANCE(n)"}
    pq.write_table(table, lakegate.folder / "in.parquet", row_group_size=10_000)
    steps = [{"aggregate": {"by": "k", "fields": fields}}]
    lakegate.run_spec({"source": "./in.parquet", "steps": steps, "target": "./out.parquet", "memory": "1MiB"})
    expected = duckdb.from_arrow(table).query(
        "t", "SELECT k, median(n) a, quantile_cont(n, 0.25) b FROM t GROUP BY k ORDER BY min(id)"
    )
    assert pq.read_table(lakegate.folder / "out.parquet").drop_columns("c").equals(expected.to_arrow_table())


def test_sums_and_variances_lose_nothing_to_cancellation(lakegate):
    dice = random.Random(2)
    large = [dice.uniform(0, 1e15) for _ in range(500)]
    sums = [*large, *(dice.random() for _ in large), *(-value for value in large)]
    near = [1e9 + dice.random() for _ in sums]
    [found] = aggregate(lakegate, pa.table({"s": sums, "n": near}), [], ["SUM(s)", "SUM(-s)", "VARIANCE(n)"])
    assert found == (math.fsum(sums), -math.fsum(sums), statistics.variance(near))


def test_infinities_and_nan(lakegate):
    table = pa.table({"k": [1, 1, 2, 2, 3, 3], "x": [math.inf, 1, math.inf, -math.inf, math.nan, 5e-324]})
    found = aggregate(lakegate, table, ["k"], ["SUM(x)", "MAX(x)", "STDDEV(x)", "SUM(x, x < 1)"], WAYS[:1])
    assert repr(found) == "[(1, inf, inf, nan, None), (2, nan, inf, nan, -inf), (3, nan, nan, nan, 5e-324)]"


def test_only_the_final_sum_has_to_fit(lakegate):
    values = [WIDEST] * 5 + [WIDEST.copy_negate()] * 4
    assert aggregate(lakegate, pa.table({"x": pa.array(values, pa.decimal128(38, 2))}), [], ["SUM(x)"]) == [(WIDEST,)]


@pytest.mark.parametrize(("value", "kind"), [(2**62, "int64"), (WIDEST, "decimal(38,2)"), (1e308, "double")])
def test_a_sum_that_does_not_fit_names_its_group(lakegate, value, kind):
    step = {"aggregate": {"by": "k", "fields": {"Total": "SUM(x)"}}}
    source = {"path": "./in.csv", "columns": {"x": kind}}
    message = on_text(lakegate, "k,x\na,1\n" + f"b,{value}\n" * 4, step, 1, source=source)
    assert f'in.csv:3: field "Total": the group\'s SUM(x) is too large for {kind}' in message


def test_a_row_that_fails_counts_in_no_aggregate(lakegate):
    step = {"aggregate": {"by": "k", "fields": {"n": "COUNT(*)", "q": "SUM(6 / x)"}}}
    assert on_text(lakegate, "k,x\nz,0\na,2\na,0\na,3\n", step, max_errors=2) == "k,n,q\na,2,5\n"
    (lakegate.folder / "out.csv").unlink()
    assert "in.csv:2: " in on_text(lakegate, "k,x\nz,0\na,2\n", step, 1)


def test_no_rows_make_no_group(lakegate):
    steps = [{"filter": "x > 1"}, {"aggregate": {"fields": {"n": "COUNT(*)"}}}]
    assert on_text(lakegate, "k,x\na,1\n", None, steps=steps) == "n\n"


def test_original_names_parameters_filters_and_rounding(lakegate):
    fields = {
        "Mean Price": 'ROUND(AVG("Unit Price"), 2)',
        "Label": "UPPER(Sales_Region) || $$tag",
        "Top": "PERCENTILE(Unit_Price, $$share)",
        "Rounded": "COUNT(*, Unit_Price - 0.51)",
    }
    text = "Sales Region,Unit Price\nn,1.00\nn,1.01\n"
    step = {"aggregate": {"by": "$$key", "fields": fields}}
    found = on_text(lakegate, text, step, parameters={"key": "Sales Region", "tag": "!", "share": "100"})
    assert found == "Sales_Region,Mean_Price,Label,Top,Rounded\nn,1.01,N!,1.01,1\n"


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (
            {"expression": {"y": "SUM(x)"}},
            "SUM works on a group of rows, so it belongs under the fields of an aggregate",
        ),
        ({"aggregate": {"fields": {"y": "MAX(1 + SUM(x))"}}}, "with the field\n    y: MAX(1 + Inner)"),
        ({"aggregate": {"fields": {"y": "SUM(kind)"}}}, "kind is text, not a number"),
        ({"aggregate": {"fields": {"y": "SUM(*)"}}}, "expected a value, not *"),
        ({"aggregate": {"fields": {"y": "PERCENTILE(x, 101)"}}}, "must be from 0 to 100"),
        ({"aggregate": {"fields": {"y": "PERCENTILE(x, x)"}}}, "must be a literal or a parameter"),
        ({"aggregate": {"by": "kind", "fields": {"Kind": "MAX(x)"}}}, "would both be named"),
        ({"aggregate": {"by": ["kind", "KIND"]}}, 'by names "kind" twice'),
        ({"aggregate": {}}, "aggregate needs by or fields"),
        ({"distinct": {"by": "kinds"}}, "did you mean"),
        ({"distinct": {"by": []}}, "by names no field"),
    ],
)
def test_a_mistake_is_explained(lakegate, step, message):
    found = on_text(lakegate, "kind,x\na,1\n", step, 2)
    assert message in found and "spec.yaml:" in found
