"""Members of structs, items of lists and values of maps."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = [
    {"s": {"id": 1, "odd name": "x", "in": {"tags": ["a", None]}}, "l": [{"q": 5}, None], "m": [("k", 7), ("j", 8)]},
    {"s": {"id": None, "odd name": "y", "in": None}, "l": [], "m": []},
    {"s": None, "l": None, "m": None},
]
INNER = pa.struct({"tags": pa.list_(pa.string())})
SCHEMA = pa.schema(
    {
        "s": pa.struct({"id": pa.int32(), "odd name": pa.string(), "in": INNER}),
        "l": pa.list_(pa.struct({"q": pa.int64()})),
        "m": pa.map_(pa.string(), pa.int64()),
    }
)
EXPECTED = {
    "-s.ID + 3": [2, None, None],
    's."odd name"': ["x", "y", None],
    "s.in": [{"tags": ["a", None]}, None, None],
    "s.in.tags[0] || '.'": ["a.", ".", "."],
    "ISNULL(s.in.tags[1])": [True, True, True],
    "l[s.id - 1].q": [5, None, None],
    "l[1].q": [None, None, None],
    "l[-1]": [None, None, None],
    "m['j']": [8, None, None],
    "m.k": [7, None, None],
    "m['K']": [None, None, None],
    "SIZE(l) + SIZE(m)": [4, 0, None],
}


def run_on_rows(lakegate, expressions, status):
    pq.write_table(pa.Table.from_pylist(ROWS * 1000, SCHEMA), lakegate.folder / "in.parquet")
    steps = [{"expression": {f"r{i}": expression for i, expression in enumerate(expressions)}}]
    spec = {"source": "./in.parquet", "steps": steps, "target": "./out.parquet"}
    (lakegate.folder / "spec.json").write_text(json.dumps(spec))
    return lakegate.run("run", "spec.json", status=status)


def test_what_is_absent_is_null(lakegate):
    run_on_rows(lakegate, EXPECTED, 0)
    table = pq.read_table(lakegate.folder / "out.parquet")
    for i, (expression, values) in enumerate(EXPECTED.items()):
        assert table[f"r{i}"].to_pylist() == values * 1000, expression


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("s.in.tag", 'has no member "tag"; did you mean'),
        ("l.q", "pick an item first, as in l[0]"),
        ("s.id.x", "not a struct, list or map"),
        ("SIZE(s)", "takes a list or a map"),
        ("l[0", "expected an operator or ]"),
    ],
)
def test_a_wrong_path_is_explained(lakegate, expression, message):
    assert message in run_on_rows(lakegate, [expression], 2).stderr
