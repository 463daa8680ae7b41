"""Files as people save them give what a clean one gives."""

import pytest

CLEAN = {"id": [1, 2, 3], "name": ["Ann", "Bo, Jr", None], "city": ["Oslo", "Rome", "Bern"]}
ROWS = 'id,name,city\n1,Ann,Oslo\n2,"Bo, Jr",Rome\n3,,Bern\n'
SEMICOLONS = "id;name;city\n1;Ann;Oslo\n2;Bo, Jr;Rome\n3;;Bern\n"

SAVED = {
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "sep line": "\ufeffsep=^\r\n" + SEMICOLONS.replace(";", "^"),
    "title": "Customers\n" + ROWS,
    "title with a comma": "Customers, March\n\n" + SEMICOLONS,
    "padded titles": "Customers,,\nMarch,,\n,,\n" + ROWS,
    "blank rows": "\n" + ROWS.replace("\n", "\n\n,,\n  \n"),
    "trailing delimiters": ROWS.replace("\n", ",,\n"),
    "trailing delimiter on rows": ROWS.replace("\n", ",\n").replace("city,", "city"),
    "trailing delimiter on header": ROWS.replace("city", "city,"),
    "spaces": 'id, name, city\n1, Ann , Oslo\n2, "Bo, Jr" , Rome\n3, , Bern\n',
    "carriage returns": ROWS.replace("\n", "\r"),
    "no last line end": ROWS.rstrip(),
}


@pytest.mark.parametrize("name", SAVED)
def test_layout_is_worked_out(reader, name):
    assert reader.columns(SAVED[name]) == CLEAN


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (SEMICOLONS.replace(";", "~"), {"delimiter": "~"}),
        (ROWS.replace('"', "'"), {"quote": "'"}),
        (ROWS.replace('"Bo, Jr"', r"Bo\, Jr"), {"escape": "\\"}),
        ('"a,b,c\n' + ROWS, {"header": 2}),
        (ROWS.replace("city\n", "city\nno,text,text\n"), {"first_data_row": 3}),
        (ROWS + "Total,3\nEnd\n\n", {"footer_rows": 2}),
        (ROWS.replace("3,,", "3,N/A,"), {"null_values": ["N/A", "-"]}),
        (ROWS.replace("Ann", "  Ann "), {"trim": True}),
        (ROWS.split("\n", 1)[1], {"header": 0, "columns": {"id": "int32", "name": "text", "city": "text"}}),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else "",
)
def test_keys_say_what_cannot_be_worked_out(reader, content, keys):
    assert reader.columns(content, **keys) == CLEAN


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('a,b\n,""\n x ,y\n', {"a": [None, " x "], "b": ["", "y"]}),
        ("a\n1\n\n2\n", {"a": [1, None, 2]}),
        ("a\nx|y\nz\nw\n", {"a": ["x|y", "z", "w"]}),
        ("a,b\n1,x;y;z\n2,x;y;z\n", {"a": [1, 2], "b": ["x;y;z"] * 2}),
        (",a\n0,x\n1,y\n", {"Field_1": [0, 1], "a": ["x", "y"]}),
        ("a,b\n", {"a": [], "b": []}),
    ],
)
def test_values_are_not_taken_for_layout(reader, content, expected):
    assert reader.columns(content) == expected


def test_a_title_above_numbers_is_not_guessed_at(reader):
    assert "set header" in reader.error("Readings\n1;2;3\n4;5;6\n7;8;9\n")


def test_captions_above_the_names_are_skipped(reader):
    assert reader.columns("Who,,Where,\na,b,c,d\n1,2,3,4\n") == {"a": [1], "b": [2], "c": [3], "d": [4]}


@pytest.mark.parametrize("slice_bytes", ["3", "999"])
def test_totals_are_neither_counted_nor_dropped_unasked(reader, slice_bytes):
    content, env = "item,note,qty\nTotal,,1\nBolt,,2\nTotal:,,3\n\n\n\n", {"LAKEGATE_SLICE_BYTES": slice_bytes}
    assert "in.csv:4: the last row looks like totals\n  set footer_rows" in reader.error(content, env=env)
    assert reader.columns(content, env, footer_rows=1)["qty"] == [1, 2]
    assert reader.columns(content, env, footer_rows=0)["qty"] == [1, 2, 3]


def test_an_empty_file_has_no_rows(reader):
    assert reader.columns("", columns={"a": "int64"}) == {"a": []}


def test_check_reports_what_was_worked_out(reader):
    done = reader.run("Sales\n\nday;amount\n25/12/2024;1.299,50\n26/12/2024;3,10\n", {}, "check")
    for note in ['delimiter is ";"', "header is on line 3", "decimal commas", "thousands separators", "DD/MM/YYYY"]:
        assert note in done.stdout + done.stderr


@pytest.mark.parametrize(
    "keys",
    [
        {"delimiter": '|"'},
        {"delimiter": '"'},
        {"encoding": "klingon"},
        {"decimal_separator": ";"},
        {"thousands_separator": "x"},
        {"first_data_row": 1},
        {"header": "top"},
    ],
    ids=str,
)
def test_a_wrong_key_is_placed_and_named(reader, keys):
    message = reader.error(ROWS, status=2, **keys)
    assert "spec.yaml:" in message and next(iter(keys)) in message
