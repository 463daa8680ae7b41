"""join and lookup agree with DuckDB, in the same order, however the work is shared out and wherever the rows wait."""

import random
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

WAYS = {
    "in memory": ({}, {"LAKEGATE_THREADS": "1"}),
    "spilled": ({"memory": "1MiB"}, {"LAKEGATE_THREADS": "2", "LAKEGATE_SLICE_BYTES": "16384"}),
}
TEXTS = ["", "a", "a ", "é", "東京", "x" * 40, "x" * 40 + "y", None]


def side(seed, n_rows, n_keys, heavy_share):
    dice = random.Random(seed)
    keys = [
        7 if dice.random() < heavy_share else dice.choice([None, *[dice.randrange(n_keys)] * 19]) for _ in range(n_rows)
    ]
    lows = [dice.choice([None, *[dice.randrange(100_000)] * 49]) for _ in range(n_rows)]
    highs = [low and low + dice.randrange(30) for low in lows]
    texts = dice.choices(TEXTS, k=n_rows)
    columns = {"id": range(n_rows), "k": keys, "t": texts, "low": lows, "high": highs}
    return pa.table(columns | {"items": [[text] for text in texts]})


@pytest.fixture(scope="module")
def sides():
    """One key has more rows on the held side than a worker's table takes."""
    return side(1, 600, 3000, 0.005), side(2, 9000, 4000, 0.5)


def spec(step, form="parquet", **settings):
    return {"sources": {"l": f"./l.{form}", "r": f"./r.{form}"}, "steps": [step], "target": f"./out.{form}", **settings}


def run(lakegate, sides, step, way="in memory", **extra):
    settings, env = WAYS[way]
    for name, table in zip("lr", sides, strict=True):
        pq.write_table(table, lakegate.folder / f"{name}.parquet", row_group_size=300)
    lakegate.run_spec(spec(step, **settings, **extra), env=env)
    assert any("will wait under" in log.read_text() for log in lakegate.state_dir.rglob("log")) == (way == "spilled")
    return pq.read_table(lakegate.folder / "out.parquet")


def run_csv(lakegate, left, right, step, *, status=0, then=(), **settings):
    (lakegate.folder / "l.csv").write_text(left)
    (lakegate.folder / "r.csv").write_text(right)
    done = lakegate.run_spec(spec(step, "csv", **settings) | {"steps": [step, *then]}, status=status)
    return done.stderr if status else (lakegate.folder / "out.csv").read_text()


def query(sides, sql):
    with duckdb.connect() as database:
        for name, table in zip("lr", sides, strict=True):
            database.register(name, table)
        return database.execute(sql).fetchall()


def rows(table, *names):
    return list(zip(*(table[name].to_pylist() for name in names), strict=True))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("kind", "keys"), [("inner", "k"), ("left", "kt"), ("right", "kt"), ("full", "k")])
def test_a_join_agrees_with_duckdb(lakegate, sides, kind, keys, way):
    found = run(lakegate, sides, {"join": {"with": "r", "keys": list(keys), "type": kind, "prefix": "r_"}}, way)
    sql = f"SELECT l.id, r.id, k, l.items, r.items FROM l {kind} JOIN r USING ({', '.join(keys)}) ORDER BY 1, 2"
    assert rows(found, "id", "r_id", "k", "items", "r_items") == query(sides, sql)
    assert "r_k" not in found.column_names


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("where", "multiple"),
    [
        ("r.k = k", "last"),
        ("r.k = k AND t = r.t", "first"),
        ("r.low <= low AND low < r.high", "all"),
        ("r.low <= low AND low < r.high", "error"),
        ("r.k = k", "error"),
        ("r.t = t AND r.low <= low", "last"),
        ("r.low > low + 50000", "any"),
        ("r.t != t AND r.low >= low AND r.low <= high", "all"),
        ("r.k = k AND r.t != t", "last"),
        ("r.t > t AND r.k = k", "first"),
    ],
)
def test_a_lookup_agrees_with_duckdb(lakegate, sides, where, multiple, way):
    step = {"lookup": {"in": "r", "where": where, "fields": ["id"], "prefix": "r_", "multiple": multiple}}
    found = run(lakegate, sides, step, way, max_errors=1000)
    on = where.replace(" = ", " IS NOT DISTINCT FROM ")
    left = "(SELECT id, k AS k_, t AS t_, low AS low_, high AS high_ FROM l) AS l"
    on = " ".join(f"{word}_" if word in ("k", "t", "low", "high") else word for word in on.split())
    pick, rest = {
        "all": ("r.id", ""),
        "last": ("max(r.id)", "GROUP BY 1"),
        "error": ("min(r.id)", "GROUP BY 1 HAVING count(*) = 1"),
    }.get(multiple, ("min(r.id)", "GROUP BY 1"))
    assert rows(found, "id", "r_id") == query(
        sides, f"SELECT l.id, {pick} FROM {left} LEFT JOIN r ON {on} {rest} ORDER BY 1, 2"
    )


@pytest.mark.parametrize(
    ("left", "right", "matches"),
    [
        (pa.array([2**53 + 1, 2**53, 3]), pa.array([2.0**53, 3.5]), [(1, 0)]),
        (pa.array([0, 2], pa.int8()), pa.array([Decimal("2.00"), Decimal("0.01")]), [(1, 0)]),
        (pa.array([Decimal("9" * 38), Decimal(1)]), pa.array([Decimal("9" * 28 + "." + "9" * 10), 1]), [(1, 1)]),
        (pa.array([-0.0, float("nan")]), pa.array([float("nan"), 0.0]), [(0, 1), (1, 0)]),
    ],
)
def test_numbers_of_different_types_match_exactly(lakegate, left, right, matches):
    tables = pa.table({"a": range(len(left)), "x": left}), pa.table({"b": range(len(right)), "y": right})
    assert rows(run(lakegate, tables, {"join": {"with": "r", "keys": {"x": "y"}}}), "a", "b") == matches


@pytest.mark.parametrize(
    ("left", "right", "kind", "expected"),
    [
        ("k,a\n1,1.50\n2,2.0\n", "k,b\n2,x\n3.5,y\n", "full", "k,a,b\n1.0,1.50,\n2.0,2.0,x\n3.5,,y\n"),
        ("k,a\n1,x\n", "k,b\n", "full", "k,a,b\n1,x,\n"),
        ("k,a\n", "k,b\n1,x\n", "right", "k,a,b\n1,,x\n"),
        ("k,a\n1,x\n", "", "left", "k,a\n1,x\n"),
        ("", "k,b\n1,x\n", "full", "k,b\n1,x\n"),
    ],
)
def test_a_shared_key_comes_from_either_side(lakegate, left, right, kind, expected):
    assert run_csv(lakegate, left, right, {"join": {"with": "r", "keys": ["k"], "type": kind}}) == expected


@pytest.mark.parametrize("n_keys", [150_000, 50_000])
def test_a_table_built_on_several_threads_keeps_every_row_in_order(lakegate, n_keys):
    held = [row * 7919 % n_keys for row in range(150_000)]
    right = "k,id\n" + "".join(f"{key},{row}\n" for row, key in enumerate(held))
    (lakegate.folder / "l.csv").write_text("k\n" + "".join(f"{key}\n" for key in range(n_keys + 9)))
    (lakegate.folder / "r.csv").write_text(right)
    env = {"LAKEGATE_THREADS": "4", "LAKEGATE_SLICE_BYTES": "65536"}
    lakegate.run_spec(spec({"join": {"with": "r", "keys": ["k"]}}, "csv"), env=env)
    expected = [f"{key},{row}" for key, row in sorted((key, row) for row, key in enumerate(held))]
    assert (lakegate.folder / "out.csv").read_text().split()[1:] == expected


def test_a_lookup_takes_parameters_original_names_and_an_empty_file(lakegate):
    step = {"lookup": {"in": "r", "where": 'r."Unit Code" = UPPER(c) AND r.n > $$least', "fields": "n"}}
    settings = {"parameters": {"least": "1"}}
    assert run_csv(lakegate, "c,d\na,1\nb,2\n", "Unit Code,n\nA,1\nA,2\n", step, **settings) == "c,d,n\na,1,2\nb,2,\n"
    assert (
        run_csv(lakegate, "c,d\na,1\n", "", step, target={"path": "./out.csv", "if_exists": "overwrite"}, **settings)
        == "c,d,n\na,1,\n"
    )


@pytest.mark.parametrize(("kind", "place"), [("inner", "l.csv:3"), ("right", "r.csv:2")])
def test_a_row_error_after_a_join_names_its_line(lakegate, kind, place):
    right = "k,b\n9,0\n1,1\n" + ("2,0\n" if kind == "inner" else "")
    step, divide = {"join": {"with": "r", "keys": ["k"], "type": kind}}, {"expression": {"q": "1 / b"}}
    assert place in run_csv(lakegate, "k,a\n1,x\n2,y\n", right, step, then=[divide], status=1)


@pytest.mark.parametrize(
    ("step", "status", "message"),
    [
        ({"join": {"with": "r", "keys": ["k"]}}, 2, 'both inputs have a field named "name"; add prefix: r_'),
        ({"join": {"with": "r", "keys": {"k": "name"}}}, 2, "k is int64 but name is text"),
        ({"join": {"with": "r", "keys": {"k": "nane"}}}, 2, 'in r: no field named "nane"; did you mean'),
        ({"join": {"with": "r", "keys": []}}, 2, "at least one key"),
        ({"lookup": {"in": "r", "where": "r.k = k OR r.k = 2"}}, 2, "comparisons joined by AND"),
        ({"lookup": {"in": "r", "where": "k = k"}}, 2, "needs r.Field on one side"),
        ({"lookup": {"in": "r", "where": "r.name = k"}}, 2, "is text"),
        ({"lookup": {"in": "r", "where": "r.k = k", "prefix": "r_"}}, 1, "l.csv:2: lookup: more than one row of r"),
        ({"lookup": {"in": "r", "where": "r.k = 1 / (k - 1)", "prefix": "r_"}}, 1, "l.csv:2: lookup"),
    ],
)
def test_a_mistake_is_explained(lakegate, step, status, message):
    assert message in run_csv(lakegate, "k,name\n1,x\n", "k,name\n1,y\n1,z\n", step, status=status)
