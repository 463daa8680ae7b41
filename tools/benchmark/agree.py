"""Compares outputs by sums that DuckDB takes of their values. pyarrow reads ORC for it, and Polars Avro."""

import functools
import math
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
from pyarrow import orc

from benchmark.jobs import Task
from benchmark.queries import duckdb_rows
from benchmark.shapes import RESULT

Digest = dict[str, int | float]  # A sum for each column, in which each value is tied to its row's key.
ROWS = "the number of rows"
SOURCE_DIGESTS: dict[Path, Digest] = {}


@functools.cache
def database() -> Any:
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    return connection


def output_types(task: Task) -> dict[str, str]:
    rows = duckdb_rows(database(), task, "decimal")
    return dict(zip(rows.columns, map(str, rows.types), strict=True))


def read(path: Path, types: dict[str, str]) -> Any:
    if path.suffix in (".csv", ".gz"):
        return database().read_csv(str(path), header=True, columns=types, auto_detect=False)
    if path.suffix in (".json", ".jsonl"):
        return database().read_json(str(path), columns=types)
    if path.suffix == ".parquet":
        return database().read_parquet(str(path))
    return database().from_arrow(orc.read_table(path) if path.suffix == ".orc" else pl.read_avro(path).to_arrow())


def digest(task: Task, path: Path) -> Digest:
    """Of the rows in the shape's exact types, to which a peer's doubles are rounded, whatever their order."""
    types, group = output_types(task), task.grouping()
    keys = group.keys if group else list(types)[:1]
    row = f"hash({', '.join(f'{key}::{types[key]}' for key in keys)})"
    sums = {ROWS: "count(*)"}
    for name, kind in types.items():
        if kind == "DOUBLE" and (group or name == RESULT):
            # The last bits of a computed double depend on the order and precision of the steps.
            sums[name] = f"fsum(({row} % 1000 + 1) * {name})"
        else:
            sums[name] = f"sum(hash(xor({row}, hash({name}::{kind}))))"
    return dict(zip(sums, read(path, types).aggregate(", ".join(sums.values())).fetchall()[0], strict=True))


def source_digest(task: Task) -> Digest:
    if task.twin() not in SOURCE_DIGESTS:
        SOURCE_DIGESTS[task.twin()] = digest(task, task.twin())
    return SOURCE_DIGESTS[task.twin()]


def disorder(task: Task, path: Path) -> str | None:
    if not (keys := task.sort_keys()):
        return None
    too_early = pl.lit(False)
    for name, descends in reversed(keys.items()):
        this, last = pl.col(name), pl.col(name).shift()
        too_early = (this > last if descends else this < last) | ((this == last) & too_early)
    return "rows out of order" if pl.scan_parquet(path).select(too_early.any()).collect().item() else None


def difference(found: Digest, expected: Digest) -> str | None:
    def is_alike(one: float, other: float) -> bool:
        return math.isclose(one, other, rel_tol=1e-11) if isinstance(one, float) else one == other

    if found[ROWS] != expected[ROWS]:
        return f"{found[ROWS]} rows against {expected[ROWS]}"
    unlike = [name for name in expected if not is_alike(found[name], expected[name])]
    return f"other values in {', '.join(unlike[:10])}" if unlike else None
