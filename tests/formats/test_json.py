"""JSON and JSON Lines, judged by Python's json module and pyarrow."""

import csv
import datetime
import gzip
import json
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = [
    {"id": i, "text": ['a"}\n{', "\\", "Tromsø 😀", None][i % 4], "at": {"x": [i, None], "ok": i % 2 == 0}}
    for i in range(60)
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
FILLER = '{"a":1,"o":{"x":1},"pad":"%s"}\n' % ("x" * 200) * 8000


@pytest.fixture
def convert(lakegate, tmp_path):
    """Runs one source into one target. Gives the target's path or, on an expected failure, the message."""

    def run(content, name="in.json", to="out.parquet", status=0, slices=None, spec=None, target=None, **keys):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        source = {"path": f"./{name}", **keys}
        target = {"path": f"./{to}", "if_exists": "overwrite", **(target or {})}
        env = {"LAKEGATE_SLICE_BYTES": str(slices)} if slices else {}
        done = lakegate.run_spec({"source": source, **(spec or {}), "target": target}, status=status, env=env)
        return done.stderr if status else tmp_path / to

    return run


def rows_of(path):
    return pq.read_table(path).to_pylist()


@pytest.mark.parametrize("slices", [None, 1, 97])
@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (LINES, {}),
        ("\ufeff\r\n" + LINES.replace("\n", "\r\n\r\n"), {}),
        (json.dumps(ROWS, ensure_ascii=False), {"name": "in.ndjson"}),
        ("\ufeff" + json.dumps(ROWS, indent=0), {}),
        ("".join(json.dumps(row, indent=2) for row in ROWS), {}),
        (json.dumps({"b": [{}], "s": '"a":[', "a": {"b": ROWS}, "z": [{"b": []}]}), {"records": "a.b"}),
        ("\n".join(json.dumps({"é.b": page}) for page in (ROWS[:9], [], None, ROWS[9:])), {"records": "é.b"}),
        (gzip.compress(LINES.encode()), {"name": "in.jsonl.gz"}),
    ],
    ids=["lines", "windows", "array", "pretty array", "run together", "records", "pages", "gzip"],
)
def test_every_layout_gives_the_same_rows(convert, content, keys, slices):
    assert rows_of(convert(content, slices=slices, **keys)) == ROWS


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("1, -9223372036854775808", [1, -(2**63)]),
        ("1, 9223372036854775808", [Decimal(1), Decimal(2**63)]),
        ("2, 0.12345678901234567890123", [Decimal(2), Decimal("0.12345678901234567890123")]),
        ("0.5, 1e-7", [0.5, 1e-7]),
        ("9007199254740993, 1e3", ["9007199254740993", "1e3"]),
        ("1e999, 1e-999", ["1e999", "1e-999"]),
        ('1, "1", null, [ "a b" ]', ["1", '"1"', None, '["a b"]']),
    ],
)
def test_a_type_holds_every_value_exactly(convert, written, values):
    found = [row["v"] for row in rows_of(convert("".join(f'{{"v":{v}}}\n' for v in written.split(", "))))]
    assert repr([type(v) for v in found]) == repr([type(v) for v in values]) and found == values


def test_the_last_line_adds_keys_and_widens_types(convert):
    rows = rows_of(convert(FILLER + '{"late":true,"o":{"y":"z"},"a":0.5}', file_name_field="file"))
    assert list(rows[0]) == ["a", "o", "pad", "late", "file"]
    assert (rows[-1]["a"], rows[-1]["o"], rows[-1]["late"]) == (Decimal("0.5"), {"x": None, "y": "z"}, True)


def test_a_step_may_name_a_key_that_comes_late(convert):
    assert len(rows_of(convert(FILLER + '{"late":7}', spec={"steps": [{"filter": "late = 7"}]}))) == 1


@pytest.mark.parametrize("count", [150, 5000])
def test_keys_that_are_data_make_a_map(convert, count):
    rows = rows_of(convert("".join(f'{{"m":{{"k{i}":{i}}}}}\n' for i in range(count))))
    assert rows == [{"m": [(f"k{i}", i)]} for i in range(count)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"a":1,"a":2}', "appears twice"),
        (b'{"s":"\\ud800"}', "surrogate"),
        (b'{"s":"\xe9"}', "set encoding"),
        (b'{"s":"open', "not closed"),
        (b'{"o":{"l":[1,', "not valid JSON"),
        (b'{"a":01}', "expected a value"),
        (b"12", "not a JSON object"),
        (b'{"a":' + b"[" * 100_000, "limit of 64"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_costs_only_its_row(convert, line, message):
    content = b'{"a":1,"s":"x","o":{"l":[1]}}\n' + line + b'\n{"a":3,"o":{"l":[3]}}\n'
    failure = convert(content, status=1)
    assert "in.json:2" in failure and message in failure
    rows = rows_of(convert(content, slices=16, spec={"max_errors": 1}))
    assert [(row["a"], row["o"]) for row in rows] == [(1, {"l": [1]}), (3, {"l": [3]})]


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        ('{"n":1,"r":{"data":[{"a":1}]}}', {}, 'records: "r.data"'),
        ('{"data":[{"a":1}]}', {"records": "date"}, 'no key "date"'),
        ('{"data":[{"a":1}]', {"records": "data"}, "cut short"),
        ('[{"a":1},{"a":2}', {}, "cut short"),
        ("a,b\n1,2\n", {}, "not valid JSON"),
    ],
)
def test_a_file_that_would_lose_rows_fails(convert, content, keys, message):
    assert message in convert(content, status=1, spec={"max_errors": 9}, **keys)


def test_declared_types_read_strings(convert):
    columns = {"d": "date", "n": "int32", "o": "text", "absent": "double"}
    rows = rows_of(convert('{"d":"2024-04-25","n":"7","o":{"x": 1}}', columns=columns))
    assert rows == [{"d": datetime.date(2024, 4, 25), "n": 7, "o": '{"x":1}', "absent": None}]


def test_written_files_read_back_equal(convert):
    assert json.loads(gzip.decompress(convert(LINES, to="out.json.gz", slices=200).read_bytes())) == ROWS
    assert json.loads(convert(LINES, to="out.json", spec={"steps": [{"filter": "id < 0"}]}).read_text()) == []


def test_lines_are_appended_and_an_array_is_not(convert, tmp_path):
    (tmp_path / "out.jsonl").write_text('{"id":-1}')
    lines = convert(LINES, to="out.jsonl", target={"if_exists": "append"}).read_text().splitlines()
    assert [json.loads(line) for line in lines] == [{"id": -1}, *ROWS]
    convert(LINES, to="out.json")
    assert "cannot append" in convert(LINES, to="out.json", target={"if_exists": "append"}, status=2)


def test_every_kind_of_value_is_written(convert, tmp_path):
    pairs = pa.array([[(1, b"\xff")]], pa.map_(pa.int32(), pa.binary()))
    table = {"m": pairs, "d": [datetime.date(2024, 4, 25)], "f": [3.0], "n": [Decimal("1.10")], "s": ["\x01\t"]}
    pq.write_table(pa.table(table), tmp_path / "in.parquet")
    written = convert(None, "in.parquet", "out.jsonl").read_text()
    assert written == '{"m":{"1":"/w=="},"d":"2024-04-25","f":3.0,"n":1.10,"s":"\\u0001\\t"}\n'


def test_nan_names_its_field(convert):
    assert 'field "v": JSON has no way to write NaN' in convert('{"v":[NaN]}', to="out.jsonl", status=1)


def test_the_first_row_that_json_cannot_hold_is_named(convert, tmp_path):
    table = {"a": [1.0] * 9 + [float("nan")], "b": [1.0] * 6 + [float("inf")] * 4}
    pq.write_table(pa.table(table), tmp_path / "in.parquet")
    message = convert(None, "in.parquet", "out.jsonl", status=1)
    assert "in.parquet:7" in message and 'field "b": JSON has no way to write infinity' in message


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_megabytes_of_awkward_cells_are_written_exactly(convert, tmp_path, use_dictionary):
    dice = random.Random(1)
    texts = [None] + ["".join(dice.choices('abcdefgø"\\,\n\x01', [9] * 8 + [1] * 5, k=n)) for n in range(1, 300)]
    numbers = [None] + [sign * (10**n + step) for n in range(19) for step in (-1, 0) for sign in (1, -1)]
    rows = [{"s": dice.choice(texts), "n": dice.choice(numbers), "l": dice.choices(texts, k=2)} for _ in range(20000)]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "in.parquet", use_dictionary=use_dictionary)

    def spell(value):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    lines = [spell(row) for row in rows]
    assert convert(None, "in.parquet", "out.jsonl").read_text().splitlines() == lines
    assert convert(None, "in.parquet", "out.json").read_bytes() == ("[\n" + ",\n".join(lines) + "\n]\n").encode()
    with convert(None, "in.parquet", "out.csv").open(newline="") as file:
        cells = list(csv.reader(file))[1:]
    assert cells == [[row["s"] or "", "" if row["n"] is None else str(row["n"]), spell(row["l"])] for row in rows]


def test_nested_values_are_json_text_in_csv_and_previews(convert, lakegate):
    assert convert('{"o":{"x":[1,2]}}', to="out.csv").read_text() == 'o\n"{""x"":[1,2]}"\n'
    assert '{"x":[1,2]}' in lakegate.run("preview", "./in.json").stdout


@pytest.mark.parametrize(("name", "records"), [("penguins.json", None), ("earthquakes.json", "features")])
def test_public_files_are_equal_when_rewritten(convert, shared, name, records):
    content = (shared / "corpus/json" / name).read_bytes()
    keys = {"records": records} if records else {}
    written = convert(content, to="out.json", spec={"field_names": "keep"}, **keys).read_text()
    expected = json.loads(content, parse_float=Decimal)
    assert json.loads(written, parse_float=Decimal) == (expected[records] if records else expected)


def test_a_row_may_leave_out_only_so_many_keys(convert):
    full = json.dumps({f"k{i}": i for i in range(100)})
    content = f'{{"id":1,"l":[{full},{{}}]}}\n{{"id":2,"l":[{"{}," * 1_000_000}{{}}]}}\n{{"id":3,"l":[{{}}]}}\n'
    failure = convert(content, status=1)
    assert "in.json:2" in failure and "limit of 2097152 keys" in failure
    assert [(row["id"], len(row["l"])) for row in rows_of(convert(None, spec={"max_errors": 1}))] == [(1, 2), (3, 1)]
    assert len(rows_of(convert(None, columns={"l": "text"}))) == 3


@pytest.mark.parametrize("name", ["in.json", "in.jsonl"])
@pytest.mark.parametrize("vectors", ["none", "avx2"])
def test_the_portable_and_vector_scanners_agree(lakegate, name, vectors):
    """Each special byte comes at every place in a block, and keys differ at every place."""
    rows = [
        {"text": "x" * n + special + "y" * (n % 19), "keys": {"k" * (n % 20) + "j" + "k" * (19 - n % 20): n}}
        for n in range(70)
        for special in ['"', "\\", '\\"', "\n", "é", "}]", "{["]
    ]
    lines = [json.dumps(row, ensure_ascii=False) for row in rows]
    (lakegate.folder / name).write_text("\n".join(lines) if name == "in.jsonl" else f"[{','.join(lines)}]")
    env = {"LAKEGATE_VECTORS": vectors, "LAKEGATE_SLICE_BYTES": "997"}
    lakegate.run_spec({"source": f"./{name}", "target": "./out.jsonl"}, env=env)

    found = [json.loads(line) for line in (lakegate.folder / "out.jsonl").read_text().splitlines()]
    assert [row | {"keys": {k: v for k, v in row["keys"].items() if v is not None}} for row in found] == rows
