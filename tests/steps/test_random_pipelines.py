"""Seeded pipelines over every step, judged by DuckDB in rows and in order. PIPELINE_SEEDS sets how many.

Between moves the rows have the same four fields. In DuckDB they also have `o`, their place in the order.
"""

import os
import random
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

FIELDS = ["k", "s", "d", "v"]
LISTED = ", ".join(FIELDS)
SCHEMA = pa.schema([("k", pa.int64()), ("s", pa.string()), ("d", pa.decimal128(38, 4)), ("v", pa.int64())])
WORDS = [None, "", " ", "a", "A", "a ", "é", "e\u0301", "Tromsø", "東京", "🙂", "x" * 300]
LARGEST = Decimal("9" * 34 + ".9999")
DECIMALS = [None, LARGEST, LARGEST.copy_negate(), Decimal(0), Decimal("0.0001"), Decimal("-0.0001"), Decimal(2**63)]
MOST_ROWS = 40_000
WAYS = [("1", "1GiB"), ("2", "1GiB"), ("2", "1MiB")]


def random_table(rng, count):
    keys = [None, 0, 0, 0, -(2**63), 2**63 - 1]
    columns = [
        [rng.choice(keys) if rng.random() < 0.3 else rng.randrange(count) for _ in range(count)],
        [rng.choice(WORDS) if rng.random() < 0.6 else f"w{rng.randrange(2000)}" for _ in range(count)],
        [rng.choice(DECIMALS) if rng.random() < 0.5 else Decimal(rng.randrange(9999)) / 8 for _ in range(count)],
        [rng.randrange(-50, 50) if rng.random() < 0.9 else None for _ in range(count)],
    ]
    return pa.table(columns, schema=SCHEMA)


class Pipeline:
    """Each move adds steps to the spec, and gives the query for the same and what it is ordered by."""

    def __init__(self, seed, folder):
        self.rng, self.folder, self.db = random.Random(seed), folder, duckdb.connect(config={"threads": 1})
        self.sources, self.steps, self.names = {}, [], []
        self.top = self.source(self.rng.choice([0, 3, 9000, 9000, 9000, 9000]))

    def source(self, count, extra=None):
        name = f"in{len(self.sources)}"
        table = random_table(self.rng, count)
        self.sources[name] = f"./{name}.parquet"
        table = table.append_column("items", extra) if extra is not None else table
        pq.write_table(table, self.folder / f"{name}.parquet", row_group_size=700)
        self.db.from_arrow(table.append_column("o", pa.array(range(count), pa.int64()))).create(name)
        if extra is None:
            self.names.append(name)
        return name

    def other(self):
        """An earlier stage, whose rows will have to be held, or a new source."""
        return self.rng.choice(self.names) if self.rng.random() < 0.5 else self.source(self.rng.choice([0, 40, 6000]))

    def count(self, query):
        return self.db.sql(f"SELECT count(*) FROM ({query})").fetchall()[0][0]

    def move(self, kind):
        name = f"t{len(self.steps)}"
        steps, query, order = getattr(self, kind)(self.top)
        if self.count(query) > MOST_ROWS:
            return
        steps[0].setdefault("from", self.top)
        self.steps += [*steps, {"name": name, "fields": {"include": FIELDS}}]
        self.db.execute(
            f"CREATE TABLE {name} AS SELECT {LISTED}, row_number() OVER (ORDER BY {order}) o FROM ({query})"
        )
        self.top = name
        self.names.append(name)

    def condition(self):
        return self.rng.choice(["v > -30", "v < 20 OR k = 0", "s != 'a'", "d >= 0", "k > 100 AND v != 3"])

    def keys(self):
        return self.rng.sample(FIELDS, self.rng.randint(1, 2))

    def ordering(self):
        keys = [(key, self.rng.random() < 0.5) for key in self.keys()]
        sql = ", ".join(f"{key} DESC NULLS FIRST" if down else f"{key} NULLS LAST" for key, down in keys)
        return [f"{key} desc" if down else key for key, down in keys], sql

    def filter(self, top):
        condition = self.condition()
        return [{"filter": condition}], f"FROM {top} WHERE {condition}", "o"

    def expression(self, top):
        step = {"expression": {"v": "IIF(ISNULL(s), v % 7, LENGTH(s))"}}
        return [step], f"SELECT * REPLACE (if(s IS NULL, v % 7, length(s)) AS v) FROM {top}", "o"

    def sort(self, top):
        keys, sql = self.ordering()
        return [{"sort": keys}], f"FROM {top}", f"{sql}, o"

    def rank(self, top):
        (keys, sql), most = self.ordering(), self.rng.choice([1, 3, 500])
        steps = [{"rank": {"by": ["s"], "order": keys, "top": most}}, {"expression": {"v": "RANKINDEX + 0"}}]
        query = f"""SELECT k, s, d, rank() OVER (PARTITION BY s ORDER BY {sql}) AS v,
                    row_number() OVER (PARTITION BY s ORDER BY {sql.replace("v ", f"{top}.v ")}, o) AS place FROM {top}
                    QUALIFY place <= {most}"""
        return steps, query, "s NULLS LAST, place"

    def distinct(self, top):
        keys, keep = self.keys(), self.rng.choice(["first", "last"])
        chosen = f"{'min' if keep == 'first' else 'max'}(o) OVER (PARTITION BY {', '.join(keys)})"
        return [{"distinct": {"by": keys, "keep": keep}}], f"FROM {top} QUALIFY o = {chosen}", "o"

    def aggregate(self, top):
        keys = self.rng.sample(["k", "s", "d"], self.rng.randint(1, 2))
        values = {f: f"{self.rng.choice(['MIN', 'MAX'])}({f})" for f in FIELDS[:3] if f not in keys}
        values["v"] = self.rng.choice(["SUM(v)", "COUNT(v)", "COUNT(*)"])
        steps = [
            {"aggregate": {"by": keys, "fields": {f"new_{field}": value for field, value in values.items()}}},
            {"fields": {"rename": {f"new_{field}": field for field in values}, "cast": {"v": "int64"}}},
        ]
        listed = ", ".join([*keys, *(f"{value} AS {field}" for field, value in values.items())])
        return steps, f"SELECT {listed}, min(o) AS o FROM {top} GROUP BY {', '.join(keys)}", "o"

    def join(self, top):
        other, kind = self.other(), self.rng.choice(["inner", "left", "right", "full"])
        name = f"j{len(self.steps)}"
        keys = ["k", "v", *self.rng.sample(["s", "d"], self.rng.randint(0, 1))]
        steps = [
            {"name": name, "from": other, "fields": {"prefix": "r_"}},
            {"from": top, "join": {"with": name, "keys": {key: f"r_{key}" for key in keys}, "type": kind}},
            {"fields": {"include": ["k", "r_s", "r_d", "v"], "rename": {"r_s": "s", "r_d": "d"}}},
        ]
        on = " AND ".join(f"a.{key} = b.{key}" for key in keys)
        query = f"SELECT a.k, b.s, b.d, a.v, a.o AS ao, b.o AS bo FROM {top} a {kind} JOIN {other} b ON {on}"
        return steps, query, "ao NULLS LAST, bo"

    def lookup(self, top):
        other, multiple = self.other(), self.rng.choice(["first", "last"])
        bound = self.rng.choice(["", " AND {0}.v <= {1}v", " AND {0}.v > {1}v"])
        where = f"{other}.k = k" + bound.format(other, "")
        steps = [
            {"lookup": {"in": other, "where": where, "fields": ["s"], "prefix": "r_", "multiple": multiple}},
            {"fields": {"exclude": ["s"], "rename": {"r_s": "s"}}},
        ]
        pick = "arg_min_null" if multiple == "first" else "arg_max_null"
        query = f"""SELECT a.k, {pick}(b.s, b.o) AS s, a.d, a.v, a.o
                    FROM {top} a LEFT JOIN {other} b ON b.k IS NOT DISTINCT FROM a.k{bound.format("b", "a.")}
                    GROUP BY a.k, a.d, a.v, a.o"""
        return steps, query, "o"

    def union(self, top):
        other = self.other()
        return (
            [{"union": [other]}],
            f"SELECT *, 0 AS part FROM {top} UNION ALL BY NAME SELECT *, 1 AS part FROM {other}",
            "part, o",
        )

    def route(self, top):
        name, one, two = f"r{len(self.steps)}", self.condition(), self.condition()
        groups = [("one", one), ("two", two), ("default", f"({one}) IS NOT TRUE AND ({two}) IS NOT TRUE")]
        self.rng.shuffle(groups)
        first, *others = (f"{name}.{group}" for group, _ in groups)
        steps = [{"name": name, "route": {"one": one, "two": two}}, {"from": first, "union": others}]
        parts = (f"SELECT *, {part} AS part FROM {top} WHERE {test}" for part, (_, test) in enumerate(groups))
        return steps, " UNION ALL ".join(parts), "part, o"

    def sequence(self, top):
        steps = [{"sequence": {"field": "n", "start": 5, "step": -2, "reset": True}}, {"expression": {"v": "n + 0"}}]
        return steps, f"SELECT * REPLACE (7 - 2 * row_number() OVER (ORDER BY o) AS v) FROM {top}", "o"

    def normalize(self, top):
        steps = [{"normalize": {"x": ["k", "v"]}}, {"expression": {"k": "x + 0", "v": "GK_x * GCID_x"}}]
        query = f"""SELECT if(i = 1, k, v) AS k, s, d, n * i AS v, o, i
                    FROM (SELECT *, row_number() OVER (ORDER BY o) AS n FROM {top}), range(1, 3) r(i)"""
        return steps, query, "o, i"

    def flatten(self, top):
        lists = [self.rng.choice([None, [], [None], [1], [3, None, -4]]) for _ in range(2000)]
        nested, name = self.source(len(lists), pa.array(lists, pa.list_(pa.int64()))), f"f{len(self.steps)}"
        steps = [
            {"from": nested, "flatten": ["items"]},
            {"name": name, "fields": {"exclude": ["v"], "rename": {"items": "v"}}},
            {"from": top, "union": [name]},
        ]
        query = f"""SELECT {LISTED}, 0 AS part, o, 0 AS i FROM {top} UNION ALL
                    SELECT k, s, d, items[i], 1, o, i FROM {nested}, range(1, 4) r(i) WHERE i = 1 OR i <= len(items)"""
        return steps, query, "part, o, i"

    def spec(self):
        said = str(self.steps)
        sources = {name: path for name, path in self.sources.items() if name == "in0" or f"'{name}'" in said}
        return {"sources": sources, "steps": self.steps, "target": {"path": "./out.parquet", "if_exists": "overwrite"}}


KINDS = ["filter", "expression", "sort", "rank", "distinct", "aggregate", "join", "lookup"]
KINDS += ["union", "route", "sequence", "normalize", "flatten"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("PIPELINE_SEEDS", len(KINDS)))))
def test_a_pipeline_agrees_with_duckdb_however_it_is_run(lakegate, seed):
    pipeline = Pipeline(seed, lakegate.folder)
    for kind in [KINDS[seed % len(KINDS)], *pipeline.rng.choices(KINDS, k=4)]:
        pipeline.move(kind)
    wanted = pipeline.db.sql(f"SELECT {LISTED} FROM {pipeline.top} ORDER BY o").to_arrow_table().cast(SCHEMA)
    for threads, memory in WAYS:
        env = {"LAKEGATE_THREADS": threads, "LAKEGATE_SLICE_BYTES": "16384"}
        lakegate.run_spec(pipeline.spec() | {"memory": memory}, env=env)
        same = pq.read_table(lakegate.folder / "out.parquet").cast(SCHEMA).equals(wanted)
        assert same, f"with {threads} threads and {memory}: {pipeline.steps}"
