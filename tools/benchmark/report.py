"""Prints results as Markdown."""

import os
import platform
import statistics
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from benchmark.jobs import Task
from benchmark.measure import Contender

MB = 1e6


@dataclass
class Result:
    contender: Contender
    output_bytes: int
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0

    def median(self) -> float:
        return statistics.median(self.seconds)


def print_setting(rounds: int) -> None:
    models = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    processor = models[0].partition(": ")[2] if models else platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    print(f"{processor}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, Linux {platform.release()}")
    print(f"DuckDB {version('duckdb')} and Polars {version('polars')} are told the types and timed on the query alone.")
    print("lakegate works out the types and is timed as a whole process. Speed is against the fastest peer.")
    print(f"Seconds are the median of {rounds} rounds, taken in turn after one that warms up and checks the outputs.")


def print_results(task: Task, results: list[Result]) -> None:
    fastest_peer = min(result.median() for result in results if result.contender.is_peer)
    print(f"\n{task.job.name} on {task.shape.name} ({task.source.stat().st_size / MB:.1f} MB); outputs agree\n")
    print(f"| {'':30} | Seconds |       Range | Speed | Peak MB | Output MB |")
    print(f"|{'-' * 32}|--------:|------------:|------:|--------:|----------:|")
    for result in sorted(results, key=lambda result: (result.contender.is_peer, result.median())):
        spread = f"{min(result.seconds):.2f}-{max(result.seconds):.2f}"
        print(
            f"| {result.contender.name:30} | {result.median():7.3f} | {spread:>11} |"
            f" {fastest_peer / result.median():4.2f}x | {result.peak_bytes / MB:7.0f} |"
            f" {result.output_bytes / MB:9.1f} |",
            flush=True,
        )
