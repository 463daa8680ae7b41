"""Builds Parquet files of the kinds that pyarrow will not write. A Thrift struct is a dict by field id."""

import struct

REQUIRED, OPTIONAL, REPEATED = range(3)
INT32 = 1
MAP, KEY_VALUE, LIST = 1, 2, 3


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def thrift(value):
    """The wire type and the bytes. A tuple is both already."""
    if isinstance(value, tuple):
        return value
    if isinstance(value, int):
        return 6, varint(value << 1 ^ value >> 63)
    if isinstance(value, str | bytes):
        data = value.encode() if isinstance(value, str) else value
        return 8, varint(len(data)) + data
    if isinstance(value, list):
        items = [thrift(item) for item in value]
        return 9, bytes([0xF0 | items[0][0]]) + varint(len(items)) + b"".join(data for _, data in items)
    fields = ((number, *thrift(item)) for number, item in sorted(value.items()))
    return 12, b"".join(bytes([kind]) + varint(2 * number) + data for number, kind, data in fields) + b"\0"


def group(name, repetition, n_children, converted=None):
    return {3: repetition, 4: name, 5: n_children} | ({6: converted} if converted else {})


def leaf(name, repetition):
    return {1: INT32, 3: repetition, 4: name}


def levels(numbers):
    data = b"".join(bytes([2, number]) for number in numbers)
    return struct.pack("<I", len(data)) + data if numbers else b""


def page(count, body, level_encoding=3, expanded=None):
    header = {1: 0, 2: expanded or len(body), 3: len(body), 5: {1: count, 2: 0, 3: level_encoding, 4: level_encoding}}
    return count, thrift(header)[1] + body


def int_page(values, definitions=(), repetitions=()):
    body = levels(repetitions) + levels(definitions) + struct.pack(f"<{len(values)}i", *values)
    return page(len(definitions or values), body)


def parquet_file(elements, n_rows, columns, details=None, chunk=None, footer=None):
    """One field and one row group. `columns` has the pages of each leaf. The dicts add to the footer's structs."""
    data, chunks = b"PAR1", []
    for pages in columns:
        stored = b"".join(body for _, body in pages)
        own = {4: 0, 5: sum(count for count, _ in pages), 6: len(stored), 7: len(stored), 9: len(data)}
        chunks.append({2: 0, 3: own | (details or {})} | (chunk or {}))
        data += stored
    schema = [{4: "root", 5: 1}, *elements]
    tail = thrift({1: 1, 2: schema, 3: 0, 4: [{1: chunks, 2: 0, 3: n_rows}]} | (footer or {}))[1]
    return data + tail + struct.pack("<I", len(tail)) + b"PAR1"
