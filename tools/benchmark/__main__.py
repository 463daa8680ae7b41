"""Runs lakegate and its peers in turn on warm, made-up input, checks that they agree, and prints the figures."""

import argparse
import contextlib
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmark import mount_race
from benchmark.agree import difference, digest, disorder
from benchmark.delta_tables import DELTA_JOBS, race_on_table
from benchmark.generate import generate
from benchmark.jobs import ENGINE_JOBS, FORMAT_JOBS, JOBS, Job, Task
from benchmark.latency import print_latency
from benchmark.many_files import FILE_JOBS, race_on_files
from benchmark.measure import Contender, Sample, Unavailable
from benchmark.ours import OURS
from benchmark.peers import Processes, peers
from benchmark.report import Result, print_results, print_setting, print_summary
from benchmark.shapes import SHAPES, SIZES, Shape
from harness.paths import REPO

TRIAL_SHARE = 0.15  # Of the rows, on which --best tries the modes.
FAR_BEHIND = 1.5


@contextlib.contextmanager
def attempt(contender: Contender, task: Task) -> Iterator[Sample]:
    """One run, whose output lasts as long as the block."""
    with tempfile.TemporaryDirectory(dir=task.source.parent) as folder:
        yield contender.run(task, Path(folder))


def warm_up_and_check(task: Task, contenders: list[Contender]) -> list[Result]:
    """Runs everyone once. Returns a result for each that can run here."""
    results: list[Result] = []
    expected = digest(task, task.twin()) if task.keeps_rows() else None
    for contender in contenders:
        try:
            with attempt(contender, task) as sample:
                found, misplaced = digest(task, sample.output), disorder(task, sample.output)
                result = Result(contender, sample.output.stat().st_size, [sample.seconds])
        except Unavailable as reason:
            print(f"\n{task.job.name} on {task.shape.name}: {contender.name} is left out: {reason}")
            continue
        if expected is None:
            expected = found
        elif unlike := misplaced or difference(found, expected):
            if contender.peer and not (task.job.computes or task.grouping()):
                print(f"\n{task.job.name} on {task.shape.name}: {contender.name} is left out: its output has {unlike}")
                continue
            sys.exit(f"bench: {task.job.name} on {task.shape.name}: the output of {contender.name} has {unlike}")
        results.append(result)
    return results


def race(task: Task, contenders: list[Contender], rounds: int) -> list[Result]:
    results = [Result(first.contender, first.output_bytes) for first in warm_up_and_check(task, contenders)]
    for _ in range(rounds):
        for result in results:
            with attempt(result.contender, task) as sample:
                result.seconds.append(sample.seconds)
                result.peak_bytes = max(result.peak_bytes, sample.peak_bytes)
    return results


def best_modes(trial: Task, processes: Processes) -> set[str]:
    """The name of each peer's best mode on a smaller input, unless the peer is far behind another."""
    results = warm_up_and_check(trial, peers(trial.job, processes, apart=False))
    seconds = {result.contender: result.median() for result in results}
    best = {contender.peer: contender for contender in sorted(seconds, key=seconds.__getitem__, reverse=True)}
    return {contender.name for contender in best.values() if seconds[contender] < FAR_BEHIND * min(seconds.values())}


def race_on_shapes(jobs: list[Job], arguments: argparse.Namespace) -> None:
    def task_of(job: Job, shape: Shape, share: float) -> Task:
        rows = max(20, round(shape.rows * SIZES[arguments.size] * job.row_share() * share))
        data = arguments.data.resolve()
        task = Task(job, shape, generate(shape, rows, job.source_format, data))
        return (
            replace(task, other=generate(join.other, join.other.rows, "csv", data)) if (join := task.join()) else task
        )

    races = []
    names = arguments.shape or (["orders", "wide", "nested"] if arguments.formats else ["orders", "readings"])
    with Processes() as trial_processes:
        for shape, job in ((SHAPES[name], job) for name in names for job in jobs if job.suits(SHAPES[name])):
            with Processes() as processes:
                rivals = peers(job, processes, apart=True)
                if arguments.best:
                    kept = best_modes(task_of(job, shape, TRIAL_SHARE), trial_processes)
                    rivals = [rival for rival in rivals if rival.name in kept]
                task = task_of(job, shape, 1)
                races.append((task, race(task, rivals + (OURS[:1] if arguments.run_only else OURS), arguments.rounds)))
            print_results(*races[-1])
    if races:
        print_summary(races)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/bench", description=__doc__)
    jobs = [*(JOBS | FORMAT_JOBS), *FILE_JOBS, *DELTA_JOBS]
    parser.add_argument("--job", choices=jobs, action="append", help="may be repeated")
    parser.add_argument("--mount", action="store_true", help="measure the mount instead; see --mount --help")
    parser.add_argument("--engine", action="store_true", help="the eight main jobs on each shape that has them all")
    parser.add_argument("--formats", action="store_true", help="read and write each format: narrow, wide and nested")
    parser.add_argument("--best", action="store_true", help="race only the best mode of each peer that is in reach")
    parser.add_argument("--run-only", action="store_true", help="time only `lakegate run` on local files")
    parser.add_argument("--shape", choices=SHAPES, action="append", help="may be repeated")
    parser.add_argument("--size", choices=SIZES, default="full", help="full (the default) is up to 500 MB, medium 100")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of each contender (default: 3)")
    parser.add_argument("--data", type=Path, default=REPO / ".cache/bench", help="where input is kept and output goes")
    arguments = parser.parse_args()
    if arguments.engine:
        arguments.job = arguments.job or ENGINE_JOBS
        arguments.shape = arguments.shape or [name for name, shape in SHAPES.items() if shape.races_engine()]
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print_setting(arguments.rounds)
    if not arguments.run_only:
        print_latency(arguments.data.resolve())
    usual = [*JOBS, *([] if arguments.shape else [*FILE_JOBS, *DELTA_JOBS])]
    names = arguments.job or (list(FORMAT_JOBS) if arguments.formats else usual)
    for name in names:
        if name in FILE_JOBS:
            race_on_files(name, arguments.rounds, arguments.data.resolve())
        elif name in DELTA_JOBS:
            race_on_table(name, SIZES[arguments.size], arguments.rounds, arguments.data.resolve())
    race_on_shapes([(JOBS | FORMAT_JOBS)[name] for name in names if name in JOBS | FORMAT_JOBS], arguments)


if "--mount" in sys.argv:
    mount_race.main()
else:
    main()
