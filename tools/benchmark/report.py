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


def print_machine() -> None:
    models = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    processor = models[0].partition(": ")[2] if models else platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    print(f"{processor}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, Linux {platform.release()}")


def print_setting(rounds: int) -> None:
    print_machine()
    libraries = ", ".join(f"{name} {version(name)}" for name in ("DuckDB", "Polars", "pyarrow", "fastavro"))
    print(f"The peers ({libraries}) are told the types and timed on the query alone.")
    print("lakegate works out the types and is timed as a whole process. Speed is against the fastest peer.")
    print(f"Seconds are the median of {rounds} rounds, taken in turn after one that warms up and checks the outputs.")
    print("Runs of seconds get fewer rounds, and a peer that is far behind only the first.")


def fastest(results: list[Result]) -> Result:
    """Of the peers."""
    return min((result for result in results if result.contender.peer), key=Result.median)


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def print_results(task: Task, results: list[Result]) -> None:
    has_peer = any(result.contender.peer for result in results)
    par = (fastest(results) if has_peer else results[0]).median()
    width = max(30, *(len(result.contender.name) for result in results))
    print(f"\n{task.job.name} on {task.shape.name} ({task.source.stat().st_size / MB:.1f} MB); outputs agree\n")
    print(f"| {'':{width}} | Seconds |       Range | Speed | Peak MB | Output MB |")
    print(f"|{'-' * (width + 2)}|--------:|------------:|------:|--------:|----------:|")
    for result in sorted(results, key=lambda result: (bool(result.contender.peer), result.median())):
        spread = f"{min(result.seconds):.2f}-{max(result.seconds):.2f}"
        print(
            f"| {result.contender.name:{width}} | {result.median():7.3f} | {spread:>11} |"
            f" {par / result.median():4.2f}x | {result.peak_bytes / MB:7.0f} |"
            f" {result.output_bytes / MB:9.1f} |",
            flush=True,
        )
