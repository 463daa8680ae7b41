"""Writes a shape's data."""

import hashlib
from pathlib import Path

import duckdb

from benchmark.shapes import SIZES, Shape

SEED = 1


def generate(shape: Shape, size: str, cache: Path) -> Path:
    """The shape as a CSV file in `cache`, written unless it is already there."""
    values = ", ".join(f"({column.value})::{column.type} AS {column.name}" for column in shape.columns)
    query = f"SELECT {values} FROM range({round(shape.rows * SIZES[size])}) AS numbers(i)"
    recipe = hashlib.sha256(f"{SEED} {duckdb.__version__} {query}".encode()).hexdigest()[:8]
    path = cache / f"{shape.name}-{size}-{recipe}.csv"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        with duckdb.connect() as database:
            database.execute("SET enable_progress_bar = false")
            database.execute(f"CREATE MACRO roll(i, salt, n) AS (hash(hash(i * 64 + salt) + {SEED}) % n)::INTEGER")
            database.execute("CREATE MACRO pick(i, salt, choices) AS choices[1 + roll(i, salt, len(choices))]")
            database.sql(query).write_csv(str(partial), header=True)
        partial.replace(path)
    return path
