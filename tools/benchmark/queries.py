"""How each peer does a task. A function imports its own library, so that a peer's process loads no other."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmark.jobs import Task
from benchmark.shapes import RESULT

Query = Callable[[], object]
RECORDS_AT_ONCE = 5000


def duckdb_write(rows: Any, format_name: str, target: Path) -> None:
    options = {
        "csv": "FORMAT csv, HEADER",
        "csv.gz": "FORMAT csv, HEADER, COMPRESSION gzip",
        "json": "FORMAT json, ARRAY true",
        "jsonl": "FORMAT json",
        "parquet": "FORMAT parquet, COMPRESSION snappy",
    }
    quoted = str(target).replace("'", "''")
    rows.query("copied", f"COPY copied TO '{quoted}' ({options[format_name]})")


def duckdb_rows(database: Any, task: Task, typing: str) -> Any:
    source, types = str(task.to_read(task.source)), task.types(typing)
    if task.job.source_format == "csv":
        rows = database.read_csv(source, header=True, columns=types, auto_detect=False)
    elif task.job.source_format == "parquet":
        rows = database.read_parquet(source)
    else:
        rows = database.read_json(source, columns=types)
    if task.job.computes:
        rows = rows.filter(task.shape.condition).project(f"*, {task.formula().duckdb} AS {RESULT}")
    if (join := task.join()) and task.other:
        columns = {column.name: column.type for column in join.other.columns}
        other = database.read_csv(str(task.to_read(task.other)), header=True, columns=columns, auto_detect=False)
        rows = rows.set_alias("main").join(other.set_alias("other"), join.duckdb).project(f"main.*, {RESULT}")
    if group := task.grouping():
        fields = (f"{sql} AS {name}" for name, sql in group.fields.items())
        rows = rows.aggregate(", ".join([*group.keys, *fields]), ", ".join(group.keys))
    if task.job.sorts:
        rows = rows.order(", ".join(task.shape.order))
    return rows


def duckdb_query(task: Task, typing: str, mode: str, target: Path) -> Query:
    import duckdb

    database = duckdb.connect()
    database.execute(f"SET enable_progress_bar = false; SET preserve_insertion_order = {mode == 'ordered'}")
    rows = duckdb_rows(database, task, typing)
    return lambda: duckdb_write(rows, task.job.format, target)


def polars_query(task: Task, typing: str, mode: str, target: Path) -> Query:
    import polars as pl

    source, exact = task.to_read(task.source), pl.read_parquet_schema(task.twin())
    plain = {"VARCHAR": pl.String(), "DOUBLE": pl.Float64()}
    schema = {name: plain.get(kind, exact[name]) for name, kind in task.types(typing).items()}
    scans: dict[str, Callable[[], pl.LazyFrame]] = {
        "csv": lambda: pl.scan_csv(source, schema=schema),
        "jsonl": lambda: pl.scan_ndjson(source, schema=schema),
        "json": lambda: pl.read_json(source, schema=schema).lazy(),
        "parquet": lambda: pl.scan_parquet(source),
        "avro": lambda: pl.read_avro(source).lazy(),
    }
    settings: dict[str, tuple[str, dict[str, object]]] = {
        "csv.gz": ("csv", {"compression": "gzip", "compression_level": 1}),
        "jsonl": ("ndjson", {}),
        "parquet": ("parquet", {"compression": "snappy"}),
        "avro": ("avro", {"compression": "snappy", "name": "Row"}),
    }
    name, options = settings.get(task.job.format, (task.job.format, {}))

    def query() -> None:
        rows = scans[task.job.source_format]()
        if task.job.computes:
            rows = rows.filter(pl.sql_expr(task.shape.condition))
            rows = rows.with_columns(task.formula().polars(pl).alias(RESULT))
        if (join := task.join()) and task.other:
            other = pl.scan_csv(
                task.to_read(task.other), schema=pl.read_parquet_schema(task.other.with_suffix(".parquet"))
            )
            rows = join.polars(rows, other)
        if group := task.grouping():
            rows = rows.group_by(group.keys).agg(pl.sql_expr(sql).alias(name) for name, sql in group.fields.items())
        if keys := task.sort_keys():
            rows = rows.sort(list(keys), descending=list(keys.values()))
        if mode == "streaming" and hasattr(rows, f"sink_{name}"):
            getattr(rows, f"sink_{name}")(target, **options)
        else:
            engine: Any = mode.replace(" ", "-")
            getattr(rows.collect(engine=engine), f"write_{name}")(target, **options)

    return query


def arrow_write(table: Any, format_name: str, target: Path) -> None:
    from pyarrow import orc, parquet

    {"orc": orc, "parquet": parquet}[format_name].write_table(table, target, compression="snappy")


def arrow_query(task: Task, typing: str, mode: str, target: Path) -> Query:
    from pyarrow import orc, parquet

    reader = {"orc": orc, "parquet": parquet}[task.job.source_format]
    return lambda: arrow_write(reader.read_table(task.to_read(task.source)), task.job.format, target)


def fastavro_write(source: Path, target: Path) -> None:
    import fastavro
    import pyarrow as pa
    from pyarrow import parquet

    from harness.avro_schema import avro_type

    file = parquet.ParquetFile(source)
    rows = (row for batch in file.iter_batches(RECORDS_AT_ONCE) for row in batch.to_pylist())
    with target.open("wb") as out:
        fastavro.writer(out, avro_type(pa.struct(file.schema_arrow), "Row"), rows, codec="snappy", sync_interval=64000)


def fastavro_query(task: Task, typing: str, mode: str, target: Path) -> Query:
    import fastavro
    import pyarrow as pa
    from pyarrow import parquet

    def to_parquet() -> None:
        schema = parquet.read_schema(task.twin())
        with task.to_read(task.source).open("rb") as file, parquet.ParquetWriter(target, schema) as writer:
            records = fastavro.reader(file)
            while rows := list(itertools.islice(records, RECORDS_AT_ONCE)):
                writer.write_table(pa.Table.from_pylist(rows, schema))

    return to_parquet if task.job.source_format == "avro" else lambda: fastavro_write(task.to_read(task.source), target)
