"""Seeded columns of every type, and their spelling as a CSV source."""

import datetime as dt
import random
import struct
from decimal import Decimal

import pyarrow as pa

EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


def integer(bits):
    least, greatest = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
    return lambda dice: dice.choice([least, greatest]) if dice.random() < 0.01 else dice.randint(least, greatest)


def decimal(precision, scale):
    def draw(dice):
        greatest = 10 ** dice.randint(1, precision) - 1
        return Decimal(f"{dice.choice([greatest, -greatest, dice.randint(-greatest, greatest)])}e-{scale}")

    return pa.decimal128(precision, scale), draw


def real(dice):
    return dice.uniform(-1, 1) * 10.0 ** dice.randint(-30, 30)


def text(dice):
    return "".join(dice.choices('ab ,"\n\r;é€😀', k=dice.choice([0, 1, 7, 8, 14, 15, 16, 17, 33, 90])))


TYPES = {
    "boolean": (pa.bool_(), lambda dice: dice.random() < 0.5),
    "int8": (pa.int8(), integer(8)),
    "int16": (pa.int16(), integer(16)),
    "int32": (pa.int32(), integer(32)),
    "int64": (pa.int64(), integer(64)),
    "float": (pa.float32(), lambda dice: struct.unpack("f", struct.pack("f", real(dice)))[0]),
    "double": (pa.float64(), real),
    **{f"decimal({p},{s})": decimal(p, s) for p, s in [(9, 2), (10, 0), (18, 18), (19, 4), (28, 9), (38, 10)]},
    "text": (pa.string(), text),
    "binary": (pa.binary(), lambda dice: text(dice).encode()),
    "date": (pa.date32(), lambda dice: dt.date.fromordinal(dice.randint(1, dt.date.max.toordinal()))),
    "time": (pa.time64("us"), lambda dice: (EPOCH + dt.timedelta(days=dice.random())).time()),
    "timestamp": (pa.timestamp("us", "UTC"), lambda dice: EPOCH + dt.timedelta(days=dice.uniform(-7e5, 2e6))),
}


def random_column(dice, draw, n_rows, n_distinct, null_share):
    """Stretches of mixed values, of one value and of NULLs, since runs are encoded apart."""
    choices = [draw(dice) for _ in range(n_distinct)]
    values = []
    while len(values) < n_rows:
        values += [None if dice.random() < null_share else dice.choice(choices) for _ in range(dice.randint(1, 3000))]
        values += values[-1:] * dice.choice([0, 0, 9, 40, 300])
    return values[:n_rows]


def random_table(n_rows, n_distinct, null_share):
    """Gives the table and its `columns`. The first field numbers the rows, so that none is blank."""
    dice = random.Random(f"{n_rows} {n_distinct} {null_share}")
    arrays, columns = {"row": pa.array(range(n_rows))}, {"row": "int64"}
    for position, (name, (arrow_type, draw)) in enumerate(TYPES.items()):
        arrays[f"c{position}"] = pa.array(random_column(dice, draw, n_rows, n_distinct, null_share), arrow_type)
        columns[f"c{position}"] = name
    return pa.table(arrays), columns


def cell(value):
    if value is None:
        return ""
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def as_csv(table):
    rows = [table.column_names, *zip(*table.to_pydict().values(), strict=True)]
    return "".join(",".join(map(cell, row)) + "\n" for row in rows)
