"""Writes a shape's data."""

import hashlib
from pathlib import Path

import duckdb

from benchmark.queries import arrow_write, duckdb_write, fastavro_write
from benchmark.shapes import Shape

SEED = 1


def write_parquet(query: str, path: Path) -> None:
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        database.execute(f"CREATE MACRO roll(i, salt, n) AS (hash(hash(i * 64 + salt) + {SEED}) % n)::INTEGER")
        database.execute("CREATE MACRO pick(i, salt, choices) AS choices[1 + roll(i, salt, len(choices))]")
        duckdb_write(database.sql(query), "parquet", path)


def convert(twin: Path, format_name: str, path: Path) -> None:
    from pyarrow import parquet

    if format_name == "avro":
        fastavro_write(twin, path)
    elif format_name == "orc":
        arrow_write(parquet.read_table(twin), "orc", path)
    else:
        with duckdb.connect() as database:
            database.execute("SET enable_progress_bar = false")
            duckdb_write(database.read_parquet(str(twin)), format_name, path)


def generate(shape: Shape, rows: int, format_name: str, cache: Path) -> Path:
    """The shape as a file in `cache`, with a Parquet twin, written unless it is already there."""
    values = ", ".join(f"({column.value})::{column.type} AS {column.name}" for column in shape.columns)
    query = f"SELECT {values} FROM range({rows}) AS numbers(i)"
    recipe = hashlib.sha256(f"{SEED} {duckdb.__version__} {query}".encode()).hexdigest()[:8]
    path = cache / f"{shape.name}-{rows}-{recipe}.{format_name}"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.partial")
        if format_name == "parquet":
            write_parquet(query, partial)
        else:
            convert(generate(shape, rows, "parquet", cache), format_name, partial)
        partial.replace(path)
    return path
