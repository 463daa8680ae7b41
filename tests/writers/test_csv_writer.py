"""CSV files, byte for byte and as Python and pyarrow read them."""

import csv

import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from random_tables import as_csv, random_table


def computed(columns):
    """A step that gives each field its own value, so that it is printed rather than copied as typed."""
    return [{"expression": {name: f"IIF(row >= 0, {name}, NULL)" for name in columns}}]


@pytest.mark.parametrize("delimiter", [",", "\t", ".", "-"])
def test_computed_values_of_every_type_read_back(convert, delimiter):
    table, columns = random_table(3000, 3000, 0.2)
    options = {"source": {"columns": columns}, "steps": computed(columns), "delimiter": delimiter}
    env = {"LAKEGATE_SLICE_BYTES": "50000"}
    one, two = (convert(as_csv(table), f"{n}.csv", env=env | {"LAKEGATE_THREADS": n}, **options) for n in "12")

    assert one.read_bytes() == two.read_bytes()
    parsing = pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True)
    typing = pyarrow.csv.ConvertOptions(
        column_types=table.schema, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
    )
    assert pyarrow.csv.read_csv(one, parse_options=parsing, convert_options=typing).equals(table)


def test_untouched_fields_are_written_as_typed(convert):
    table, _ = random_table(3000, 3000, 0.2)
    path = convert(as_csv(table), "out.csv")
    with path.open(newline="") as written, (path.parent / "in.csv").open(newline="") as read:
        assert list(csv.reader(written)) == list(csv.reader(read))


def test_a_value_larger_than_any_buffer_is_whole(convert):
    text = 'a,b\n1,"' + 'x""' * 1000000 + '"\n2,y\n'
    assert convert(text, "out.csv").read_text() == text


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, 'a,b\n1.50,\n2,""\n3,"x,""y"""\n4,NA;\n'),
        ({"delimiter": ";", "line_end": "crlf"}, 'a;b\r\n1.50;\r\n2;""\r\n3;"x,""y"""\r\n4;"NA;"\r\n'),
        ({"delimiter": "||", "quote": "'", "header": False}, "1.50||\n2||''\n3||x,\"y\"\n4||NA;\n"),
        ({"null_value": "NA;"}, 'a,b\n1.50,NA;\n2,""\n3,"x,""y"""\n4,"NA;"\n'),
        ({"delimiter": "tab", "quote": "none", "null_value": "\\N"}, 'a\tb\n1.50\t\\N\n2\t\n3\tx,"y"\n4\tNA;\n'),
    ],
)
def test_keys_set_the_spelling(convert, keys, expected):
    path = convert('a,b\n1.50,\n"2",""\n3,"x,""y"""\n4,NA;\n', "out.csv", **keys)
    assert path.read_bytes().decode() == expected


def test_no_rows_give_the_header(convert):
    assert convert("a,b\n1,2\n", "out.csv", steps=[{"filter": "a > 1"}]).read_text() == "a,b\n"


@pytest.mark.parametrize("values", [[None, 1, None, 2, None], [None, "x", None, "y", None]])
def test_the_null_rows_of_one_column_survive(convert, values):
    text = "row,v\n" + "".join(f"{row},{value or ''}\n" for row, value in enumerate(values))
    path = convert(text, "out.csv", steps=[{"fields": {"include": ["v"]}}])
    assert pq.read_table(convert(path.read_text(), "out.parquet"))["v"].to_pylist() == values


def test_a_value_that_needs_quotes_is_not_written_without(convert, tmp_path):
    assert 'field "b": "x,y" cannot be written' in convert('a,b\n1,"x,y"\n', "out.csv", quote="none", status=1)
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("key", "value"), [("delimiter", ""), ("delimiter", '"'), ("quote", "ab"), ("null_value", "a,b")]
)
def test_keys_that_would_garble_the_file_are_refused(convert, key, value):
    assert f"{key} cannot be" in convert("a,b\n1,2\n", "out.csv", status=2, **{key: value})


@pytest.mark.parametrize(
    ("existing", "keys", "added"),
    [
        ("", {}, "id,Unit_Price\n1,x\n"),
        ("id,Unit_Price\n0,w\n", {}, "1,x\n"),
        ("id,Unit_Price", {}, "\n1,x\n"),
        ("id,Unit_Price\r\n0,w", {}, "\r\n1,x\r\n"),
        ('\ufeff"UNIT PRICE";"ID"\r\n', {}, "x;1\r\n"),
        ("id, Unit Price\r", {}, "1,x\r"),
        ("0\tw\n", {"header": False}, "1\tx\n"),
    ],
)
def test_appended_rows_follow_the_file(convert, tmp_path, existing, keys, added):
    (tmp_path / "out.csv").write_bytes(existing.encode())
    path = convert("id,Unit Price\n1,x\n", "out.csv", if_exists="append", **keys)
    assert path.read_bytes().decode() == existing + added


@pytest.mark.parametrize(
    ("existing", "keys", "reason"),
    [
        (b"a,c\n", {}, 'the file has a column "c"'),
        (b"a\n", {}, 'the rows have a field "b"'),
        (b"a,b,A\n", {}, 'two columns named "A"'),
        (b"1,2,3\n", {"header": False}, "the file has 3 columns"),
        (b"a;b\n", {"delimiter": ","}, 'delimiter is ";"'),
        (b"a,b\r\n", {"line_end": "lf"}, "lines end in crlf"),
        ("a,b\n".encode("utf-16"), {}, "not UTF-8"),
        ("a,b\né,12345\n".encode("cp1252"), {}, "not UTF-8"),
    ],
)
def test_rows_that_would_not_match_the_file_are_refused(convert, tmp_path, existing, keys, reason):
    (tmp_path / "out.csv").write_bytes(existing)
    assert reason in convert("a,b\n1,2\n", "out.csv", if_exists="append", status=2, **keys)
    assert (tmp_path / "out.csv").read_bytes() == existing
