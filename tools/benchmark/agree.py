"""Compares outputs by their values. pyarrow reads them; DuckDB reads JSON and Polars Avro, for their speed."""

from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
from pyarrow import csv, orc, parquet

from benchmark.jobs import AGGREGATES, RESULT, Task


def output_schema(task: Task) -> pa.Schema:
    schema = parquet.read_schema(task.twin())
    if task.job.join:
        return schema.append(pa.field(RESULT, pa.string()))
    if key := task.job.group_by:
        fields = ", ".join(f"NULL::{kind} AS {name}" for name, (_, kind) in AGGREGATES.items())
        totals: pa.Table = duckdb.execute(f"SELECT {fields}").to_arrow_table()
        return totals.schema.insert(0, schema.field(key))
    if task.job.computes:
        result: pa.Table = duckdb.execute(f"SELECT NULL::{task.formula().type} AS {RESULT}").to_arrow_table()
        return schema.append(result.field(0))
    return schema


def read_source(task: Task) -> pa.Table:
    return parquet.read_table(task.twin())


def read_output(task: Task, path: Path) -> pa.Table:
    """The rows in the shape's exact types, to which a peer's doubles are rounded."""
    schema = output_schema(task)
    if task.job.format.startswith("csv"):
        table = csv.read_csv(path, convert_options=csv.ConvertOptions(column_types=schema, strings_can_be_null=True))
    elif task.job.format.startswith("json"):
        with duckdb.connect() as database:
            database.execute("SET enable_progress_bar = false")
            table = database.read_json(str(path), columns=task.output_types()).to_arrow_table()
    elif task.job.format == "avro":
        table = pl.read_avro(path).to_arrow()
    else:
        table = {"orc": orc, "parquet": parquet}[task.job.format].read_table(path)
    return table.cast(schema)


def disorder(task: Task, found: pa.Table) -> str | None:
    if not (keys := task.sort_keys()):
        return None
    rows = pl.DataFrame(found.select(list(keys)))
    return None if rows.equals(rows.sort(list(keys), descending=list(keys.values()))) else "rows out of order"


def difference(found: pa.Table, expected: pa.Table) -> str | None:
    """Without regard to the order of rows. The first column is unique."""
    if found.num_rows != expected.num_rows:
        return f"{found.num_rows} rows against {expected.num_rows}"
    key = expected.column_names[0]
    if not found[key].equals(expected[key]):
        found, expected = found.sort_by(key), expected.sort_by(key)
    unlike = [name for name in expected.column_names if not found[name].equals(expected[name])]
    return f"other values in {', '.join(unlike[:10])}" if unlike else None
