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


def fastest(results: list[Result]) -> Result:
    """Of the peers."""
    return min((result for result in results if result.contender.peer), key=Result.median)


def print_summary(races: list[tuple[Task, list[Result]]]) -> None:
    cells: dict[str, dict[str, str]] = {}
    for task, results in races:
        ours, peer = next(result for result in results if not result.contender.peer), fastest(results)
        cell = f"{peer.median() / ours.median():.2f}x {peer.contender.peer} ({ours.median():.2f} s)"
        cells.setdefault(task.job.name, {})[task.shape.name] = cell
    shapes = list(dict.fromkeys(task.shape.name for task, _ in races))
    print("\nThe speed of `lakegate run` against the fastest peer, and its own time\n")
    print(f"| Job | {' | '.join(shapes)} |\n|---|{'---|' * len(shapes)}")
    for job, row in cells.items():
        print(f"| {job} | {' | '.join(row.get(shape, '') for shape in shapes)} |")


def print_results(task: Task, results: list[Result]) -> None:
    fastest_peer = fastest(results).median()
    print(f"\n{task.job.name} on {task.shape.name} ({task.source.stat().st_size / MB:.1f} MB); outputs agree\n")
    print(f"| {'':30} | Seconds |       Range | Speed | Peak MB | Output MB |")
    print(f"|{'-' * 32}|--------:|------------:|------:|--------:|----------:|")
    for result in sorted(results, key=lambda result: (bool(result.contender.peer), result.median())):
        spread = f"{min(result.seconds):.2f}-{max(result.seconds):.2f}"
        print(
            f"| {result.contender.name:30} | {result.median():7.3f} | {spread:>11} |"
            f" {fastest_peer / result.median():4.2f}x | {result.peak_bytes / MB:7.0f} |"
            f" {result.output_bytes / MB:9.1f} |",
            flush=True,
        )
