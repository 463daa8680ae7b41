"""Reads a file of any format with its reference reader, and compares tables by value.

    assert_same(read(written), read(original))     # or a pyarrow table, or a list of dicts, on either side
    assert_same(read(csv_or_json), typed_table, spelled=True)

Widths and units do not count; values do, exactly: 0.1 is not float32(0.1), -0.0 is not 0.0, True is not 1, "" is not
NULL, and a timestamp in UTC is not a zone-less one. NaN equals NaN. A union equals a struct with that one member set.
"""

import base64
import csv
import datetime as dt
import json
import math
import re
import uuid
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from unittest import mock

import fastavro
import pyarrow as pa
from pyarrow import orc, parquet

NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1, "millis": 10**6, "micros": 10**3, "nanos": 1}
DAY = 86400 * 10**9
FIXED_WIDTH = 140  # Of every column of a .fwf file.


@dataclass(frozen=True)
class Moment:
    """Python's own types lack nanoseconds and far years."""

    kind: str  # date, time, timestamp or local-timestamp
    nanos: int


@dataclass(frozen=True)
class Map:
    pairs: list


@dataclass(frozen=True)
class Branch:
    """The value of a union of several types."""

    value: object


@dataclass
class Table:
    names: list
    columns: list  # A list of values for each name.


def arrow_moments(array):
    kind = array.type
    if pa.types.is_date(kind):
        name, unit = "date", DAY if kind.bit_width == 32 else NANOS["ms"]
    elif pa.types.is_time(kind):
        name, unit = "time", NANOS[kind.unit]
    else:
        name, unit = "timestamp" if kind.tz else "local-timestamp", NANOS[kind.unit]
    counts = array.view(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pylist()
    return [None if count is None else Moment(name, count * unit) for count in counts]


def arrow_nested(array):
    """A value for each row, whether or not it is NULL."""
    if pa.types.is_struct(array.type):
        members = {field.name: arrow_values(array.field(i)) for i, field in enumerate(array.type)}
        return [{name: values[row] for name, values in members.items()} for row in range(len(array))]
    if pa.types.is_fixed_size_list(array.type):
        return arrow_nested(array.cast(pa.list_(array.type.value_field)))
    offsets = array.offsets.to_pylist()
    spans = [slice(offsets[row], offsets[row + 1]) for row in range(len(array))]
    if pa.types.is_map(array.type):
        pairs = list(zip(arrow_values(array.values.field(0)), arrow_values(array.values.field(1)), strict=True))
        return [Map(pairs[span]) for span in spans]
    elements = arrow_values(array.values)
    return [elements[span] for span in spans]


def arrow_values(array):
    kind = array.type
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in arrow_values(chunk)]
    if pa.types.is_dictionary(kind):
        return arrow_values(array.dictionary_decode())
    if isinstance(kind, pa.UuidType):
        return [value and str(value) for value in array.to_pylist()]
    if isinstance(kind, pa.BaseExtensionType):
        return arrow_values(array.storage)
    if pa.types.is_union(kind):
        return [Branch(arrow_values(pa.repeat(item.value, 1))[0]) if item.is_valid else None for item in array]
    if pa.types.is_date(kind) or pa.types.is_time(kind) or pa.types.is_timestamp(kind):
        return arrow_moments(array)
    if pa.types.is_nested(kind):
        present = array.is_valid().to_pylist()
        return [value if is_there else None for value, is_there in zip(arrow_nested(array), present, strict=True)]
    return (array.cast(pa.float64()) if pa.types.is_float16(kind) else array).to_pylist()


def as_table(data):
    """From a Table, a pyarrow table or a list of dicts, in which a key that is left out is NULL."""
    if isinstance(data, Table):
        return data
    if isinstance(data, pa.Table):
        return Table(data.column_names, [arrow_values(column) for column in data.columns])
    names = list(dict.fromkeys(name for row in data for name in row))
    return Table(names, [[row.get(name) for row in data] for name in names])


AVRO_MOMENTS = {"int-date": lambda days, *_: Moment("date", days * DAY)} | {
    f"{width}-{kind}-{unit}": lambda count, *_, kind=kind, unit=unit: Moment(kind, count * NANOS[unit])
    for width in ("int", "long")
    for kind in ("time", "timestamp", "local-timestamp")
    for unit in ("millis", "micros", "nanos")
}


def avro_union(value, branches, named):
    """Records come as (name, fields). A union has at most one array and one map."""
    if isinstance(value, tuple):
        value = avro_value(value[1], value[0], named)
    elif isinstance(value, list | dict):
        wanted = "array" if isinstance(value, list) else "map"
        branch = next(branch for branch in branches if isinstance(branch, dict) and branch["type"] == wanted)
        value = avro_value(value, branch, named)
    elif isinstance(value, uuid.UUID):
        value = str(value)
    n_types = sum(branch not in ("null", {"type": "null"}) for branch in branches)
    return Branch(value) if n_types > 1 and value is not None else value


def avro_value(value, schema, named):
    if isinstance(schema, list):
        return avro_union(value, schema, named)
    if isinstance(schema, str):
        schema = named.get(schema, {"type": schema})
    if schema["type"] in ("record", "error"):
        return {field["name"]: avro_value(value[field["name"]], field["type"], named) for field in schema["fields"]}
    if schema["type"] == "array":
        return [avro_value(item, schema["items"], named) for item in value]
    if schema["type"] == "map":
        return Map([(key, avro_value(item, schema["values"], named)) for key, item in value.items()])
    return str(value) if isinstance(value, uuid.UUID) else value


def read_avro(path):
    with path.open("rb") as file, mock.patch.dict(fastavro.read.LOGICAL_READERS, AVRO_MOMENTS):
        reader, named = fastavro.reader(file, return_record_name=True), {}
        schema = fastavro.parse_schema(json.loads(reader.metadata["avro.schema"]), named)
        rows = [avro_value(record, schema, named) for record in reader]
    if not isinstance(schema, dict) or "fields" not in schema:
        return Table(["value"], [rows])
    names = [field["name"] for field in schema["fields"]]
    return Table(names, [[row[name] for row in rows] for name in names])


def read_text(path):
    with pa.input_stream(path, compression="detect") as file:
        return file.read().decode("utf-8-sig")


def parse_json(text):
    return json.loads(text, parse_float=Decimal)


def read_csv(path):
    """Every cell is text, but for an unquoted empty one, which the csv module cannot tell from `""`."""
    marked = re.sub(r'"(?:[^"]|"")*"', lambda quoted: '"\ue000' + quoted[0][1:], read_text(path))
    names, *rows = (
        [cell.removeprefix("\ue000") if cell else None for cell in row or [""]]
        for row in csv.reader(re.findall(r"[^\n]*\n|[^\n]+", marked), strict=True)
    )
    return Table(names, [list(column) for column in zip(*rows, strict=True)] or [[] for _ in names])


def read_fixed(path):
    names, *rows = (
        [line[start : start + FIXED_WIDTH].strip(" ") or None for start in range(0, len(line), FIXED_WIDTH)]
        for line in read_text(path).splitlines()
    )
    return Table(names, [list(column) for column in zip(*rows, strict=True)])


READERS = {
    "fwf": read_fixed,
    "parquet": lambda path: parquet.ParquetFile(path).read(),
    "orc": lambda path: orc.ORCFile(path).read(),
    "avro": read_avro,
    "csv": read_csv,
    "json": lambda path: parse_json(read_text(path)),
    "jsonl": lambda path: [parse_json(line) for line in read_text(path).split("\n") if line.strip()],
}


def read(path, format_name=None):
    """By extension, .gz and .zst aside, unless the format is named."""
    path = Path(path)
    format_name = format_name or path.name.removesuffix(".gz").removesuffix(".zst").rpartition(".")[2]
    return as_table(READERS[format_name](path))


def parse_moment(text, kind):
    day, clock, fraction, zone = re.fullmatch(
        r"(\d{4}-\d\d-\d\d)?[T ]?(\d\d:\d\d:\d\d)?(?:\.(\d{1,9}))?(Z|\+00:00)?", text
    ).groups()
    if zone and kind != "timestamp":
        return text
    seconds = sum(int(part) * unit for part, unit in zip((clock or "0:0:0").split(":"), (3600, 60, 1), strict=True))
    days = (dt.date.fromisoformat(day or "1970-01-01") - dt.date(1970, 1, 1)).days
    return Moment(kind, days * DAY + seconds * 10**9 + int((fraction or "").ljust(9, "0")))


def unspell(found, expected):
    """What a text format's value means, for a reader who knows its type."""
    if isinstance(found, str) and isinstance(expected, list | dict | Map | Branch):
        found = parse_json(found)
    if isinstance(expected, Map) and isinstance(found, dict):
        return Map(list(found.items()))
    if isinstance(expected, Map) and isinstance(found, list):
        return Map([(pair["key"], pair["value"]) for pair in found])
    if isinstance(expected, float) and isinstance(found, str | int | Decimal):
        number = float(found)
        single = pa.scalar(number, pa.float32()).as_py()  # A float is printed with only the digits that it needs.
        return single if single == expected else number
    if not isinstance(found, str):
        return found
    if isinstance(expected, bool):
        return {"true": True, "false": False}.get(found, found)
    if isinstance(expected, int | Decimal):
        return Decimal(found)
    if isinstance(expected, Moment):
        return parse_moment(found, expected.kind)
    if isinstance(expected, bytes):
        return found.encode() if found.encode() == expected else base64.b64decode(found)
    return found


def same_scalar(found, expected):
    if isinstance(found, float) and isinstance(expected, float):
        return found.hex() == expected.hex() or (math.isnan(found) and math.isnan(expected))
    return found == expected and isinstance(found, bool) == isinstance(expected, bool)


def same(found, expected, spelled=False):
    if found is None or expected is None:
        return found is expected
    if spelled:
        found = unspell(found, expected)
    if isinstance(found, Branch):
        return same(found.value, expected.value) if isinstance(expected, Branch) else same(expected, found)
    if isinstance(expected, Branch):
        members = [value for value in found.values() if value is not None] if isinstance(found, dict) else []
        return len(members) == 1 and same(members[0], expected.value, spelled)
    if isinstance(expected, Map):
        return isinstance(found, Map) and same(found.pairs, expected.pairs, spelled)
    if (found, expected) == (Map([]), {}):  # No typed format has a struct with no members.
        return True
    if isinstance(expected, dict):
        return isinstance(found, dict) and all(same(found.get(k), expected.get(k), spelled) for k in found | expected)
    if isinstance(expected, list | tuple):
        alike = isinstance(found, list | tuple) and len(found) == len(expected)
        return alike and all(same(a, b, spelled) for a, b in zip(found, expected, strict=True))
    return same_scalar(found, expected)


def difference(found, expected, *, spelled=False, names=True):
    """The first way in which two tables differ, or None.

    `spelled`: `found` is from a text format. `names=False`: match columns by position, as when names were cleaned.
    """
    found, expected = as_table(found), as_table(expected)
    if len(found.names) != len(expected.names) or (names and found.names != expected.names):
        return f"the fields are {found.names}, not {expected.names}"
    for name, ours, theirs in zip(expected.names, found.columns, expected.columns, strict=True):
        if len(ours) != len(theirs):
            return f"{len(ours)} rows, not {len(theirs)}"
        for row, (value, wanted) in enumerate(zip(ours, theirs, strict=True), 1):
            if not same(value, wanted, spelled):
                return f"row {row}, field {name}: {value!r:.400}, not {wanted!r:.400}"
    return None


def assert_same(found, expected, **options):
    unlike = difference(found, expected, **options)
    assert unlike is None, unlike
