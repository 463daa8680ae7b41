"""What it costs when the last line of a CSV file shows that a column needs a wider type."""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import duckdb

from benchmark.jobs import JOBS, Task
from benchmark.ours import RUN
from benchmark.race import Setting, attempt
from benchmark.report import Result, print_table
from benchmark.shapes import Shape


def with_fraction_last(task: Task, folder: Path) -> Task:
    """One more row, in which the whole numbers of the first column meet 0.5."""
    source = Path(shutil.copy(task.source, folder))
    with source.open("a") as file:
        file.write("0.5" + "," * (len(task.shape.columns) - 1) + "\n")
    return replace(task, source=source)


def first_column(task: Task, path: Path) -> tuple[int, float]:
    """Its length and its sum."""
    rows = duckdb.read_parquet(str(path))
    count, total = rows.aggregate(f"count(*), sum({task.shape.columns[0].name})").fetchall()[0]
    return count, float(total)


def compare(task: Task, rounds: int) -> list[str]:
    count, total = first_column(task, task.twin())
    clean, widened = Result(RUN, 0), Result(RUN, 0)
    with tempfile.TemporaryDirectory(dir=task.source.parent) as folder:
        longer = with_fraction_last(task, Path(folder))
        for _ in range(rounds):
            with attempt(RUN, task) as sample:
                clean.seconds.append(sample.seconds)
            with attempt(RUN, longer) as sample:
                widened.seconds.append(sample.seconds)
                if first_column(task, sample.output) != (count + 1, total + 0.5):
                    sys.exit(f"bench: widening on {task.shape.name}: the output has other values")
    return [f"{clean.median():.2f}", f"{widened.median():.2f}", f"{widened.median() / clean.median():.2f}x"]


def print_widening(shapes: list[Shape], setting: Setting) -> None:
    job = JOBS["csv-to-parquet"]
    rows = [[shape.name, *compare(setting.task(job, shape), setting.rounds)] for shape in shapes if job.suits(shape)]
    title = f"{job.name} when the last line turns a column of integers into decimals"
    print_table(title, ["Shape", "Seconds without", "Seconds with", "Cost"], rows)
