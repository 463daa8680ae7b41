"""Compares outputs by their values, as read by pyarrow, which wrote none of them."""

from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from benchmark.jobs import Task


def arrow_type(column_type: str) -> pa.DataType:
    if column_type.startswith("DECIMAL"):
        return pa.decimal128(*map(int, column_type.removeprefix("DECIMAL").strip("()").split(",")))
    return {"BIGINT": pa.int64(), "VARCHAR": pa.string(), "DATE": pa.date32(), "TIMESTAMP": pa.timestamp("us")}[
        column_type
    ]


def read_output(task: Task, path: Path) -> pa.Table:
    """The rows in the shape's exact types, to which a peer's doubles are rounded, in order of the unique column."""
    schema = pa.schema({name: arrow_type(kind) for name, kind in task.output_types().items()})
    if task.job.format != "parquet":
        table = csv.read_csv(path, convert_options=csv.ConvertOptions(column_types=schema, strings_can_be_null=True))
    else:
        table = parquet.read_table(path)
    return table.cast(schema).sort_by(schema.names[0])


def difference(found: pa.Table, expected: pa.Table) -> str | None:
    if found.num_rows != expected.num_rows:
        return f"{found.num_rows} rows against {expected.num_rows}"
    unlike = [name for name in expected.column_names if not found[name].equals(expected[name])]
    return f"other values in {', '.join(unlike)}" if unlike else None
