"""Seeded tables of random schemas and values, and files of them from each format's reference writer."""

import datetime as dt
import json
import math
import random
import struct
from decimal import Decimal

import fastavro
import pyarrow as pa
from pyarrow import orc, parquet

from harness.avro_schema import avro_type
from harness.tables import FIXED_WIDTH, NANOS, Map, Moment, as_table

TEXT_FORMATS = ("csv", "fwf", "json", "jsonl")
FIRST_DAY, LAST_DAY = -719162, 2932896  # Of the years 1 and 9999.
DAY_MICROS = 86400 * 10**6

EVERYWHERE = [
    *(pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float32(), pa.float64()),
    *(pa.decimal128(*size) for size in [(1, 0), (9, 2), (18, 18), (19, 4), (38, 0), (38, 10)]),
    *(pa.string(), pa.string(), pa.date32(), pa.timestamp("us", "UTC")),
]
TYPED_ONLY = [pa.binary(), pa.timestamp("ns", "UTC"), pa.timestamp("us"), pa.timestamp("ns")]


def random_type(dice, leaves, depth):
    kind = dice.choice(["leaf", "leaf", "leaf", "list", "map", "struct"]) if depth else "leaf"
    if kind == "list":
        return pa.list_(random_type(dice, leaves, depth - 1))
    if kind == "map":
        return pa.map_(pa.string(), random_type(dice, leaves, depth - 1))
    if kind == "struct":
        return pa.struct({f"m{n}": random_type(dice, leaves, depth - 1) for n in range(dice.randint(1, 3))})
    return dice.choice(leaves)


def between(dice, least, greatest):
    small = max(least, min(greatest, dice.randint(-200, 200)))
    return dice.choice([least, greatest, 0, small, dice.randint(least, greatest), dice.randint(least, greatest)])


def random_real(dice, kind, formats):
    code = "f" if kind == pa.float32() else "d"
    any_bits = struct.unpack(code, dice.randbytes(kind.byte_width))[0]
    value = dice.choice([any_bits, any_bits, dice.uniform(-1e3, 1e3), 0.0, -0.0, math.inf, -math.inf, math.nan])
    return 0.5 if set(formats) & set(TEXT_FORMATS) and not math.isfinite(value) else value


def random_text(dice):
    return "".join(dice.choices('abc ,"\\\n\r\t;é€😀', k=dice.choice([0, 1, 7, 12, 13, 16, 17, 33, 130])))


def random_timestamp(dice, unit, formats):
    if unit == "ns" or "orc" in formats:  # pyarrow reads ORC only in nanoseconds.
        count = between(dice, -(2**63) + 10**9, 2**63 - 10**9) // NANOS[unit]
    else:
        count = between(dice, FIRST_DAY * DAY_MICROS, (LAST_DAY + 1) * DAY_MICROS - 1)
    # ORC stores the last second before 1970 as it does the first after.
    return abs(count) if -(10**9) < count * NANOS[unit] < 0 else count


def random_leaf(dice, kind, formats):
    if pa.types.is_integer(kind):
        return between(dice, -(2 ** (kind.bit_width - 1)), 2 ** (kind.bit_width - 1) - 1)
    if pa.types.is_floating(kind):
        return random_real(dice, kind, formats)
    if pa.types.is_decimal(kind):
        return Decimal(f"{between(dice, 1 - 10**kind.precision, 10**kind.precision - 1)}e-{kind.scale}")
    if pa.types.is_timestamp(kind):
        return random_timestamp(dice, kind.unit, formats)
    return {
        pa.bool_(): lambda: dice.random() < 0.5,
        pa.string(): lambda: random_text(dice),
        pa.binary(): lambda: dice.randbytes(dice.choice([0, 1, 16, 70])),
        pa.date32(): lambda: between(dice, FIRST_DAY, LAST_DAY),
        pa.time64("us"): lambda: between(dice, 0, DAY_MICROS - 1),
    }[kind]()


def random_value(dice, kind, null_share, formats):
    def inner(inner_kind):
        return random_value(dice, inner_kind, null_share, formats)

    if dice.random() < null_share:
        return None
    if pa.types.is_map(kind):
        is_name = formats[0].startswith("json") and "avro" in formats  # Then it is a member's, and Avro's are plain.
        return [(f"k{n}" if is_name else f"k{n} é", inner(kind.item_type)) for n in range(dice.choice([0, 1, 3]))]
    if pa.types.is_list(kind):
        return [inner(kind.value_type) for _ in range(dice.choice([0, 1, 2, 5]))]
    if pa.types.is_struct(kind):
        return {field.name: inner(field.type) for field in kind}
    return random_leaf(dice, kind, formats)


def random_column(dice, kind, n_rows, formats):
    """Few or many distinct values, with runs, since encodings turn on both."""
    null_share = dice.choice([0, 0, 0.1, 0.1, 0.6, 1])
    choices = [random_value(dice, kind, null_share, formats) for _ in range(dice.choice([3, 40, 200]))]
    values = []
    while len(values) < n_rows:
        values += [dice.choice(choices)] * dice.choice([1] * 30 + [4, n_rows // 4])
    return pa.array(values[:n_rows], kind)


def as_one_line(column):
    """Fixed width holds no line ends, no spaces at either end and no empty text."""
    if column.type != pa.string():
        return column
    return pa.array(
        [None if text is None else f"<{' '.join(text.split())}>" for text in column.to_pylist()], column.type
    )


def random_table(seed, formats, n_rows, n_fields):
    """What a file of `formats[0]` can say, and all of `formats` can hold. The first field numbers the rows."""
    dice = random.Random(f"{seed} {formats}")
    leaves = EVERYWHERE + ([] if set(formats) & set(TEXT_FORMATS) else TYPED_ONLY)
    leaves += [] if "orc" in formats else [pa.time64("us")]
    if formats[0] in ("json", "jsonl"):
        leaves = [pa.bool_(), pa.int32(), pa.int64(), pa.decimal128(9, 2), pa.decimal128(38, 10), pa.string()]
    is_flat = formats[0] == "csv" or "fwf" in formats
    kinds = [random_type(dice, leaves, depth=0 if is_flat else 3) for _ in range(n_fields)]
    columns = {f"c{n}": random_column(dice, kind, n_rows, formats) for n, kind in enumerate(kinds)}
    if "fwf" in formats:
        columns = {name: as_one_line(column) for name, column in columns.items()}
    return pa.table({"row": pa.array(range(n_rows), pa.int64())} | columns)


def avro_datum(value, kind):
    if isinstance(value, Map):
        return {key: avro_datum(item, kind.item_type) for key, item in value.pairs}
    if isinstance(value, list):
        return [avro_datum(item, kind.value_type) for item in value]
    if isinstance(value, dict):
        return {field.name: avro_datum(value[field.name], field.type) for field in kind}
    if isinstance(value, Moment):
        return value.nanos // (DAY_MICROS * 1000 if value.kind == "date" else NANOS[kind.unit])
    return value


def records(table):
    return [dict(zip(table.column_names, row, strict=True)) for row in zip(*as_table(table).columns, strict=True)]


def write_avro(table, path, **options):
    kind = pa.struct(table.schema)
    with path.open("wb") as file:
        rows = (avro_datum(row, kind) for row in records(table))
        fastavro.writer(file, avro_type(kind, "Row"), rows, **{"sync_marker": bytes(range(16))} | options)


def as_json(value):
    """The json module cannot write a Decimal as a number."""
    if isinstance(value, Map | dict):
        pairs = value.pairs if isinstance(value, Map) else value.items()
        return "{" + ", ".join(f"{json.dumps(key)}: {as_json(item)}" for key, item in pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_json, value)) + "]"
    return format(value, "f") if isinstance(value, Decimal) else json.dumps(value)


def cell(value):
    if isinstance(value, Moment):
        day, _, clock = (
            (dt.datetime(1970, 1, 1) + dt.timedelta(microseconds=value.nanos // 1000)).isoformat().partition("T")
        )
        return {"date": day, "time": clock, "timestamp": f"{day}T{clock}Z"}[value.kind]
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return "" if value is None else as_json(value)


def write_csv(table, path):
    rows = [table.column_names, *zip(*as_table(table).columns, strict=True)]
    path.write_bytes("".join(",".join(map(cell, row)) + "\n" for row in rows).encode())


def write_fixed(table, path):
    rows = [table.column_names, *zip(*as_table(table).columns, strict=True)]
    lines = ("".join((v if isinstance(v, str) else cell(v)).ljust(FIXED_WIDTH) for v in row) for row in rows)
    path.write_bytes("".join(line + "\n" for line in lines).encode())


WRITERS = {
    ".fwf": write_fixed,
    ".parquet": parquet.write_table,
    ".orc": orc.write_table,
    ".avro": write_avro,
    ".csv": write_csv,
    ".json": lambda table, path: path.write_text(as_json(records(table))),
    ".jsonl": lambda table, path: path.write_text("".join(as_json(row) + "\n" for row in records(table))),
}


def write(table, path, **options):
    """In the format that the extension names, with that writer's options."""
    WRITERS[path.suffix](table, path, **options)
