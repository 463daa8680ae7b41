"""DuckDB and Polars. Each run is a process of its own, which loads only its library and times only the query."""

import functools
import pickle
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmark.jobs import RESULT, Job, Task
from benchmark.measure import Contender, Meter, Sample, timed

Query = Callable[[], object]


def duckdb_query(task: Task, typing: str, mode: str, target: Path) -> Query:
    import duckdb

    database = duckdb.connect()
    database.execute(f"SET enable_progress_bar = false; SET preserve_insertion_order = {mode == 'ordered'}")
    rows = database.read_csv(str(task.source), header=True, columns=task.types(typing), auto_detect=False)
    if task.job.computes:
        rows = rows.filter(task.shape.condition).project(f"*, {task.shape.formula} AS {RESULT}")
    if task.job.format != "parquet":
        return lambda: rows.write_csv(str(target), header=True)
    return lambda: rows.write_parquet(str(target), compression="snappy")


def polars_query(task: Task, typing: str, mode: str, target: Path) -> Query:
    import polars as pl

    def polars_type(column_type: str) -> pl.DataType:
        if column_type.startswith("DECIMAL"):
            return pl.Decimal(*map(int, column_type.removeprefix("DECIMAL").strip("()").split(",")))
        plain = {"BIGINT": pl.Int64(), "DOUBLE": pl.Float64(), "VARCHAR": pl.String(), "DATE": pl.Date()}
        return (plain | {"TIMESTAMP": pl.Datetime("us")})[column_type]

    rows = pl.scan_csv(task.source, schema={name: polars_type(kind) for name, kind in task.types(typing).items()})
    if task.job.computes:
        rows = rows.filter(pl.sql_expr(task.shape.condition))
        rows = rows.with_columns(pl.sql_expr(task.shape.formula).alias(RESULT))
    queries: dict[tuple[str, str], Query] = {
        ("streaming", "csv"): lambda: rows.sink_csv(target),
        ("streaming", "parquet"): lambda: rows.sink_parquet(target, compression="snappy"),
        ("streaming", "csv.gz"): lambda: rows.sink_csv(target, compression="gzip", compression_level=1),
        ("in memory", "csv.gz"): lambda: rows.collect(engine="in-memory").write_csv(
            target, compression="gzip", compression_level=1
        ),
        ("in memory", "csv"): lambda: rows.collect(engine="in-memory").write_csv(target),
        ("in memory", "parquet"): lambda: rows.collect(engine="in-memory").write_parquet(target, compression="snappy"),
    }
    return queries[mode, task.job.format]


PEERS = {
    "DuckDB": (duckdb_query, ("ordered", "unordered")),
    "Polars": (polars_query, ("streaming", "in memory")),
}


def run_peer(peer: str, typing: str, mode: str, task: Task, folder: Path) -> Sample:
    target, meter = folder / f"out.{task.job.format}", Meter(folder)
    order = pickle.dumps((peer, task, typing, mode, target))
    _, said = timed(meter.wrap([sys.executable, "-m", "benchmark.peers"]), order)
    return Sample(float(said), meter.peak_bytes(), target)


def peers(job: Job) -> list[Contender]:
    """Every peer in every setting that may be its best."""
    return [
        Contender(f"{peer}, {mode}, {typing}", True, functools.partial(run_peer, peer, typing, mode))
        for peer, (_, modes) in PEERS.items()
        for mode in modes
        for typing in job.typings
    ]


def serve_order() -> None:
    peer, *arguments = pickle.load(sys.stdin.buffer)
    query = PEERS[peer][0](*arguments)
    began = time.perf_counter()
    query()
    print(time.perf_counter() - began)


if __name__ == "__main__":
    serve_order()
