"""Parquet files made from typed sources: nested values, nanoseconds and zone-less timestamps."""

import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

POINT = pa.struct([("x", pa.float64()), ("tags", pa.list_(pa.string())), ("on", pa.bool_())])
SCHEMA = pa.schema(
    {
        "numbers": pa.list_(pa.int32()),
        "grid": pa.list_(pa.list_(pa.list_(pa.int64()))),
        "point": POINT,
        "boxed": pa.struct([("inner", pa.struct([("n", pa.int64())]))]),
        "points": pa.list_(POINT),
        "index": pa.map_(pa.string(), pa.map_(pa.int64(), POINT)),
    }
)


@pytest.fixture
def rewrite(lakegate):
    def run(table, *, steps=(), env=None, status=0, group_rows=None, **target):
        pq.write_table(table, lakegate.folder / "in.parquet", row_group_size=group_rows)
        target = {"path": "./out.parquet", "if_exists": "overwrite", **target}
        spec = {"source": "./in.parquet", "steps": list(steps), "target": target}
        done = lakegate.run_spec(spec, env=env, status=status)
        return done.stderr if status else lakegate.folder / "out.parquet"

    return run


def random_value(dice, kind, null_share):
    if dice.random() < null_share:
        return None
    if pa.types.is_struct(kind):
        return {member.name: random_value(dice, member.type, null_share) for member in kind}
    if pa.types.is_map(kind):
        keys = sorted({random_value(dice, kind.key_type, 0) for _ in range(dice.randrange(3))})
        return [(key, random_value(dice, kind.item_type, null_share)) for key in keys]
    if pa.types.is_list(kind):
        return [random_value(dice, kind.value_type, null_share) for _ in range(dice.randrange(4))]
    number = dice.randrange(1000)
    return f"t{number}" if kind == pa.string() else number % 2 == 0 if kind == pa.bool_() else number


def random_nested(n_rows, null_share):
    dice = random.Random(n_rows)
    columns = {field.name: [random_value(dice, field.type, null_share) for _ in range(n_rows)] for field in SCHEMA}
    return pa.table(columns, SCHEMA).append_column("id", pa.array(range(n_rows)))


@pytest.mark.parametrize(
    ("n_rows", "null_share", "group_rows"), [(1, 0, None), (50, 1, None), (3000, 0, 70), (15000, 0.2, None)]
)
def test_nested_values_read_back(rewrite, n_rows, null_share, group_rows):
    table = random_nested(n_rows, null_share)
    path = rewrite(table, group_rows=group_rows, env={"LAKEGATE_SLICE_BYTES": "1000"} if group_rows else None)
    assert pq.read_table(path).equals(table)
    assert duckdb.read_parquet(str(path)).arrow().read_all().cast(table.schema).equals(table)


def test_nested_values_follow_their_rows_through_a_filter(rewrite):
    table = random_nested(3000, 0.2)
    assert pq.read_table(rewrite(table, steps=[{"filter": "id % 3 = 0"}])).equals(table.take(list(range(0, 3000, 3))))


@pytest.mark.parametrize("before", [0, 40000])
def test_one_row_may_hold_more_values_than_a_dictionary(rewrite, before):
    table = pa.table({"v": [[1] * before, list(range(200000)), None, [], [7]]})
    assert pq.read_table(rewrite(table)).equals(table)


def test_nested_leaves_have_standard_names_and_statistics(rewrite):
    pairs = pa.array([[("b", 2)], None, [("a", None)]], pa.map_(pa.string(), pa.int64()))
    group = pq.read_metadata(rewrite(pa.table({"l": [[3, None], [], [-1]], "m": pairs}))).row_group(0)
    leaves = [group.column(i) for i in range(group.num_columns)]
    assert {c.path_in_schema: (c.statistics.min, c.statistics.max, c.statistics.null_count) for c in leaves} == {
        "l.list.element": (-1, 3, 2),
        "m.key_value.key": ("a", "b", 1),
        "m.key_value.value": (2, 2, 2),
    }


def moments(unit, values):
    kinds = {"utc": pa.timestamp(unit, "UTC"), "local": pa.timestamp(unit)}
    columns = {name: pa.array(values, kind) for name, kind in kinds.items()}
    times = pa.array([[value and abs(value)] for value in values], pa.list_(pa.time64(unit)))
    return pa.table(columns | {"times": times})


def test_nanoseconds_that_are_whole_microseconds_are_stored_so(rewrite):
    assert pq.read_table(rewrite(moments("ns", [-5000, None, 7000]))).equals(moments("us", [-5, None, 7]))


def test_finer_nanoseconds_need_their_key(rewrite):
    table = moments("ns", [1000, None, -1])
    message = rewrite(table, status=1)
    assert 'field "utc": 1969-12-31T23:59:59.999999999Z' in message and "nanoseconds: true" in message
    assert " 1969-12-31T23:59:59.999999999 " in rewrite(table.select(["local"]), status=1)
    assert 'field "times.element": 00:00:00.000000001 ' in rewrite(table.select(["times"]), status=1)
    assert pq.read_table(rewrite(table, nanoseconds=True)).equals(table)
