"""Copies a table to Parquet as a data engineer's script would: database_peer.py WAY SECRET_FILE [OUTPUT].

Without OUTPUT it drops the rows, and prints how long the server and the driver took to give them.
"""

import datetime as dt
import sys
import time
from collections import deque
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

QUERY = "SELECT * FROM orders"
BATCH_ROWS = 65536


def by_arrow_odbc(connection_string: str) -> Iterator[pa.RecordBatch]:
    from arrow_odbc import read_arrow_batches_from_odbc

    yield from read_arrow_batches_from_odbc(QUERY, connection_string, batch_size=BATCH_ROWS, fetch_concurrently=True)


def by_pyodbc(connection_string: str) -> Iterator[pa.RecordBatch]:
    import pyodbc

    connection = pyodbc.connect(connection_string)
    for kind in (pyodbc.SQL_CHAR, pyodbc.SQL_WCHAR):
        connection.setdecoding(kind, encoding="utf-8", ctype=pyodbc.SQL_CHAR)
    cursor = connection.execute(QUERY)
    types = {int: pa.int64(), float: pa.float64(), str: pa.string(), Decimal: pa.decimal128(12, 2)}
    types |= {dt.date: pa.date32(), dt.datetime: pa.timestamp("us")}
    schema = pa.schema((column[0], types[column[1]]) for column in cursor.description)
    while rows := cursor.fetchmany(BATCH_ROWS):
        yield pa.record_batch(list(zip(*rows, strict=True)), schema=schema)


def main(way: str, secret_file: str, output: str = "") -> None:
    batches = {"arrow-odbc": by_arrow_odbc, "pyodbc": by_pyodbc}[way](Path(secret_file).read_text())
    if not output:
        began = time.perf_counter()
        deque(batches, maxlen=0)
        print(time.perf_counter() - began)
        return
    first = next(batches)
    with pq.ParquetWriter(output, first.schema) as writer:
        writer.write_batch(first)
        for batch in batches:
            writer.write_batch(batch)


if __name__ == "__main__":
    main(*sys.argv[1:])
