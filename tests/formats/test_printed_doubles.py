"""Long numbers with no exponent are doubles only if that loses no digit."""

import math
import random
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

PRINTED = "54.015642598406146"


@pytest.fixture(params=["csv", "jsonl"])
def read(request, lakegate):
    def read_columns(columns):
        rows = list(zip(*columns, strict=True))
        if request.param == "csv":
            lines = [",".join(f"c{i}" for i in range(len(columns))), *map(",".join, rows)]
        else:
            lines = ["{" + ",".join(f'"c{i}":{cell}' for i, cell in enumerate(row)) + "}" for row in rows]
        (lakegate.folder / f"in.{request.param}").write_text("\n".join(lines) + "\n")
        lakegate.run_spec({"source": f"./in.{request.param}", "target": "./out.parquet"})
        return list(pq.read_table(lakegate.folder / "out.parquet").to_pydict().values())

    return read_columns


def survives(text):
    return f"{float(text):.{len(text.partition('.')[2])}f}" == text


@pytest.mark.parametrize("spell", [repr, "{:.17g}".format], ids=["shortest", "17 digits"])
def test_printed_doubles_are_doubles(read, spell):
    rng = random.Random(1)
    columns = [[rng.choice([-1, 1]) * rng.uniform(1, 9) * 10.0**tens for _ in range(3000)] for tens in range(-3, 4)]
    found = read([[spell(value) for value in column] for column in columns])
    assert found == columns
    assert {type(column[0]) for column in found} == {float}


def test_one_digit_that_a_double_would_change_keeps_a_field_exact(read):
    rng = random.Random(2)
    digits = [rng.randrange(10**15, 10 ** rng.choice([16, 17, 18])) for _ in range(1500)]
    texts = [f"{Decimal(number).scaleb(-rng.randrange(4, 21)):f}" for number in digits]
    kinds = []
    for text, number, column in zip(texts, digits, read([[PRINTED, text] for text in texts]), strict=True):
        kinds.append(float if survives(text) and number < 10**17 else Decimal)
        assert (type(column[1]), column[1]) == (kinds[-1], kinds[-1](text)), text
    assert 300 < kinds.count(float) < 1200


@pytest.mark.parametrize("last", ["0.12345678901234567", "9007199254740993", "1.000000000000000000001"])
def test_such_a_value_on_the_last_line_is_kept(read, last):
    (column,) = read([[PRINTED] * 70_000 + [last]])
    assert (column[0], column[-1]) == (Decimal(PRINTED), Decimal(last))


def test_long_amounts_and_padded_decimals_stay_exact(read):
    texts = ["12345678901234.25", "1.5000000000000000", "0.000000000000000001"]
    assert [repr(value) for (value,) in read([[text] for text in texts])] == [repr(Decimal(text)) for text in texts]


def doubles_and_near_misses(rng, count):
    for _ in range(count):
        value = (
            rng.choice([-1, 1])
            * rng.choice([rng.uniform(1, 10), 2.0 ** rng.randrange(4)])
            * 10.0 ** rng.randrange(-16, 14)
        )
        halfway = (Decimal(value) + Decimal(math.nextafter(value, rng.choice([0, 2 * value])))) / 2
        yield rng.choice(
            [repr(value), f"{value:.{rng.randrange(18)}f}", f"{halfway:.17g}", f"{value:.{rng.randrange(17)}E}"]
        )


@pytest.mark.parametrize("vectors", ["none", "avx2", "best"])
def test_every_processor_reads_the_nearest_double(lakegate, vectors):
    rng = random.Random(3)
    texts = [*doubles_and_near_misses(rng, 30_000), "-0", "0.0", "1.", ".5", "007"]
    bad = ["1.2.3", "--1", "-", "1-2", "1e-", "e-05", "1.5e-0x", "1 2", "1.5e-05x", "-.e-05"]
    texts += bad
    rng.shuffle(texts)
    (lakegate.folder / "in.csv").write_text("id,v\n" + "".join(f"{i},{text}\n" for i, text in enumerate(texts)))
    source = {"path": "./in.csv", "columns": {"v": "double"}, "decimal_separator": "."}
    spec = {"source": source, "max_errors": 100, "target": "./out.parquet"}
    lakegate.run_spec(spec, env={"LAKEGATE_VECTORS": vectors})
    found = dict(zip(*pq.read_table(lakegate.folder / "out.parquet").to_pydict().values(), strict=True))
    wanted = {i: float(text).hex() for i, text in enumerate(texts) if text not in [*bad, "1."]}
    assert {i: value.hex() for i, value in found.items()} == wanted


def test_a_digit_that_would_change_is_noticed_at_any_place(read):
    rng = random.Random(4)
    texts = [f"{rng.randrange(10, 99)}.{rng.randrange(10**15):015}" for _ in range(40)]
    columns = [[PRINTED] * 3000 for _ in texts]
    for column, text in zip(columns, texts, strict=True):
        column[-rng.randrange(1, 200)] = text
    assert [type(column[0]) for column in read(columns)] == [float if survives(text) else Decimal for text in texts]
