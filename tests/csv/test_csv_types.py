"""Types are guessed without changing any value, and declared ones are held to."""

import random
from datetime import UTC, date, datetime, time
from decimal import Decimal as D

import pyarrow.parquet as pq
import pytest

PAST_THE_SAMPLE = 150_000  # Rows, of at least 8 bytes.


def column(cells, delimiter=","):
    """A file with `cells` as its field v."""
    return f"key{delimiter}v\n" + "".join(f'row1{delimiter}"{cell}"\n' for cell in cells)


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def case_id(value):
    return " ".join(value)[:40] if isinstance(value, list) and isinstance(value[0], str) else ""


@pytest.mark.parametrize(
    ("cells", "arrow_type", "values"),
    [
        (["1", " -20 ", "", "-9223372036854775808"], "int64", [1, -20, None, -(2**63)]),
        (["19.99", "5", "-.5"], "decimal128(18, 2)", [D("19.99"), 5, D("-0.5")]),
        (["1.234", "2.500"], "decimal128(18, 3)", [D("1.234"), D("2.5")]),
        (["9223372036854775808"], "decimal128(38, 0)", [2**63]),
        (["0.30000000000000004", "12.5"], "double", [0.30000000000000004, 12.5]),
        (["1.5e-7", "2", "1E5", "-inf"], "double", [1.5e-7, 2, 1e5, float("-inf")]),
        (["1,5", "1.299,50"], "decimal128(18, 2)", [D("1.5"), D("1299.5")]),
        (["1,234", "1,234,567", "12,34,567"], "int64", [1234, 1234567, 1234567]),
        (["1\u00a0234,5", "7"], "decimal128(18, 1)", [D("1234.5"), 7]),
        (["(1,299.50)", "2.25-"], "decimal128(18, 2)", [D("-1299.5"), D("-2.25")]),
        (["true", "FALSE"], "bool", [True, False]),
        (["2024-02-29"], "date32[day]", [date(2024, 2, 29)]),
        (["03/04/2024", "25/4/2024"], "date32[day]", [date(2024, 4, 3), date(2024, 4, 25)]),
        (["03/04/2024", "4/25/2024"], "date32[day]", [date(2024, 3, 4), date(2024, 4, 25)]),
        (["03.04.2024"], "date32[day]", [date(2024, 4, 3)]),
        (["3-Apr-2024"], "date32[day]", [date(2024, 4, 3)]),
        (["May 3, 2024", "April 3, 2024"], "date32[day]", [date(2024, 5, 3), date(2024, 4, 3)]),
        (["4/25/2024 1:05 PM"], "timestamp[us, tz=UTC]", [utc(2024, 4, 25, 13, 5)]),
        (
            ["2024-01-02", "2024-01-02T03:04:05.25+01:00"],
            "timestamp[us, tz=UTC]",
            [utc(2024, 1, 2), utc(2024, 1, 2, 2, 4, 5, 250_000)],
        ),
        (["03:04:05"], "time64[us]", [time(3, 4, 5)]),
    ],
    ids=case_id,
)
def test_a_type_is_guessed(reader, cells, arrow_type, values):
    found = reader.table(column(cells))["v"]
    assert (str(found.type), found.to_pylist()) == (arrow_type, values)


@pytest.mark.parametrize(
    "cells",
    [
        ["123", "00123"],
        ["+4712345678"],
        ["1E5", "12"],
        ["12E345", "1.5e3"],
        ["1e-5", "9007199254740993"],
        ["1" * 39],
        ["1.5", "1,5"],
        ["912 345 678", "412 345 678"],
        ["Nan", "Inf"],
        ["1.2.3", "10.11.12"],
        ["2023-02-29"],
        ["25/12/2024", "12/25/2024"],
        ["2024-01-02 03:04:05.123456789"],
        ["12:30"],
        ["(1)", "2"],
    ],
    ids=case_id,
)
def test_what_a_type_would_change_stays_text(reader, cells):
    assert reader.columns(column(cells))["v"] == cells


def test_random_numbers_keep_their_values(reader):
    rng = random.Random(1)
    for scale in (0, 2, 7, 9, 15):
        values = [D(rng.randint(-(10**n), 10**n)).scaleb(-rng.randint(0, scale)) for n in list(range(19)) * 60]
        assert reader.columns(column(f"{value:f}" for value in values))["v"] == values
    doubles = [rng.random() * 10 ** rng.randint(-reach, reach) for reach in [30, 300] * 5000]
    assert reader.columns(column(f"{value:.16e}" for value in doubles))["v"] == doubles


@pytest.mark.parametrize(
    ("usual", "last", "values"),
    [
        ("12", "1.5", [12, D("1.5")]),
        ("12", "007", ["12", "007"]),
        ("12", "1" * 30, [12, D("1" * 30)]),
        ("1.25", "1.255", [D("1.25"), D("1.255")]),
        ("1.25", "1" * 17, [D("1.25"), D("1" * 17)]),
        ("1.25", "1e-3", [1.25, 0.001]),
        ("1.234", "1,5", [1234, D("1.5")]),
        ("", "5", [None, 5]),
        ("true", "maybe", ["true", "maybe"]),
        ("2024-01-02", "2024-01-02 03:04", [utc(2024, 1, 2), utc(2024, 1, 2, 3, 4)]),
        ("03/04/2024", "04/25/2024", [date(2024, 3, 4), date(2024, 4, 25)]),
    ],
)
def test_the_last_line_widens_a_guess(reader, usual, last, values):
    env = {"LAKEGATE_SLICE_BYTES": "200000", "LAKEGATE_THREADS": "3"}
    found = reader.table(column([usual] * PAST_THE_SAMPLE + [last]), env)["v"]
    assert len(found) == PAST_THE_SAMPLE + 1 and [found[0].as_py(), found[-1].as_py()] == values


@pytest.mark.parametrize(
    ("cells", "delimiter", "keys", "value"),
    [
        (["01/01/2024", "03/04/2024"], ",", {"date_format": "MM/DD/YYYY"}, date(2024, 3, 4)),
        (["7", "1,234"], ",", {"decimal_separator": "."}, 1234),
        (["7", "1.234"], ";", {"decimal_separator": ","}, 1234),
    ],
)
def test_two_readings_stop_and_name_the_key(reader, cells, delimiter, keys, value):
    message = reader.error(column(cells, delimiter))
    assert f'in.csv:3: column "v": cannot tell whether "{cells[1]}"' in message and next(iter(keys)) in message
    assert reader.columns(column(cells, delimiter), **keys)["v"][1] == value


def test_another_field_settles_a_doubt(reader):
    columns = reader.columns("a;b;c;d\n1.234;2,5;03/04/2024;25/04/2024\n")
    assert (columns["a"], columns["c"]) == ([1234], [date(2024, 4, 3)])


def test_untouched_cells_reach_a_text_target_as_typed(lakegate):
    text = "a,b,c\n03/04/2024,1.50,TRUE\n04/05/2024,2,false\n"
    (lakegate.folder / "in.csv").write_text(text)
    lakegate.run_spec({"source": "./in.csv", "target": {"path": "./out.csv"}})
    assert (lakegate.folder / "out.csv").read_text() == text


@pytest.mark.parametrize(
    ("declared", "cells", "values"),
    [
        ("text", ["1", "2"], ["1", "2"]),
        ("int8", ["007", "+5", "-128", "1.0"], [7, 5, -128, 1]),
        ("decimal(4,2)", ["99.99", "1.500"], [D("99.99"), D("1.5")]),
        ("float", ["0.5"], [0.5]),
        ("boolean", ["Y", "0"], [True, False]),
        ("date", ["25/12/2024"], [date(2024, 12, 25)]),
    ],
)
def test_a_declared_type(reader, declared, cells, values):
    assert reader.columns(column(cells), columns={"V": declared})["v"] == values


@pytest.mark.parametrize(
    ("declared", "cells", "advice"),
    [
        ("decimal(10,2)", ["1.5", "1.299,50"], 'decimal_separator: ","'),
        ("decimal(4,2)", ["1.5", "1.255"], "would be rounded"),
        ("decimal(4,2)", ["1.5", "100"], "out of range"),
        ("int8", ["1", "128"], "out of range"),
        ("int64", ["1", "N/A"], "null_values"),
        ("date", ["2024-01-02", "1/2/24"], "date_format"),
        ("date", ["2024-01-02", "2024-01-02 03:04"], "timestamp"),
    ],
)
def test_a_misfit_says_what_where_and_how_to_mend(reader, declared, cells, advice):
    message = reader.error(column(cells), columns={"v": declared})
    assert f'in.csv:3: column "v": cannot read "{cells[1]}" as {declared}\n  the type is declared in ' in message
    assert advice in message


def test_an_unknown_column_gets_a_suggestion(reader):
    assert "did you mean amount?" in reader.error("amount\n1\n", status=2, columns={"amuont": "text"})


def test_long_decimals_become_the_nearest_doubles(lakegate):
    draw = random.Random(5)
    cells = [f"{draw.choice(['', '-'])}{D(f'{draw.getrandbits(draw.randrange(126))}e-20'):f}" for _ in range(20_000)]
    (lakegate.folder / "in.csv").write_text(column(cells))
    steps = [{"expression": {"real": "TO_FLOAT(v)"}}]
    lakegate.run("run", lakegate.write_spec({"source": "./in.csv", "steps": steps, "target": "./out.parquet"}))
    table = pq.read_table(lakegate.folder / "out.parquet")
    assert str(table["v"].type) == "decimal128(38, 20)"
    assert table["real"].to_pylist() == [float(cell) for cell in cells]
