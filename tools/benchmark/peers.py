"""The peers. Each runs in a process that loads only its library, lasts for all rounds and times only the query."""

import contextlib
import functools
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmark.jobs import Job, Task
from benchmark.measure import Contender, Sample, Unavailable, peak_bytes
from benchmark.queries import Query, arrow_query, duckdb_query, fastavro_query, polars_query


@dataclass(frozen=True)
class Peer:
    query: Callable[[Task, str, str, Path], Query]
    modes: tuple[str, ...]
    formats: tuple[str, ...]  # Besides Parquet.


PEERS = {
    "Polars": Peer(polars_query, ("streaming", "in memory"), ("csv", "csv.gz", "json", "jsonl", "avro")),
    "DuckDB": Peer(duckdb_query, ("ordered", "unordered"), ("csv", "csv.gz", "json", "jsonl")),
    "pyarrow": Peer(arrow_query, ("in memory",), ("orc",)),
    "fastavro": Peer(fastavro_query, ("streaming",), ("avro",)),
}


def run_here(peer: str, typing: str, mode: str, task: Task, folder: Path) -> Sample:
    target = folder / f"out.{task.job.format}"
    try:
        query = PEERS[peer].query(task, typing, mode, target)
        began = time.perf_counter()
        query()
    except Exception as error:  # Each library has its own, for a type or format that it lacks.
        raise Unavailable(str(error).partition("\n")[0]) from None
    seconds = time.perf_counter() - began
    return Sample(seconds, peak_bytes(os.getpid()), target)


class Processes(contextlib.ExitStack):
    """Starts one for each key, when first asked."""

    def __init__(self) -> None:
        super().__init__()
        self.by_key: dict[str, ProcessPoolExecutor] = {}

    def run(self, key: str, peer: str, typing: str, mode: str, task: Task, folder: Path) -> Sample:
        if key not in self.by_key:
            self.by_key[key] = self.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
        return self.by_key[key].submit(run_here, peer, typing, mode, task, folder).result()


def can_do(name: str, job: Job) -> bool:
    others = {job.source_format, job.format} - {"parquet"}
    return others <= set(PEERS[name].formats) if others else name != "fastavro"


def peers(task: Task, processes: Processes, *, apart: bool) -> list[Contender]:
    """Every peer in every setting that may be its best. Settings need processes `apart` for their peaks to be told."""
    return [
        Contender(label, name, functools.partial(processes.run, label if apart else name, name, typing, mode))
        for name, peer in PEERS.items()
        if can_do(name, task.job)
        for mode in peer.modes
        for typing in task.typings()
        for label in [f"{name}, {mode}, {typing}"]
    ]
