"""Runs lakegate and its peers in turn on warm, made-up input, checks that they agree, and prints the figures."""

import argparse
import contextlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmark.agree import difference, read_output
from benchmark.generate import generate
from benchmark.jobs import JOBS, Task
from benchmark.latency import print_latency
from benchmark.many_files import FILE_JOBS, race_on_files
from benchmark.measure import Contender, Sample, Unavailable
from benchmark.ours import OURS
from benchmark.peers import peers
from benchmark.report import Result, print_results, print_setting
from benchmark.shapes import SHAPES, SIZES
from harness.paths import REPO


@contextlib.contextmanager
def attempt(contender: Contender, task: Task) -> Iterator[Sample]:
    """One run, whose output lasts as long as the block."""
    with tempfile.TemporaryDirectory(dir=task.source.parent) as folder:
        yield contender.run(task, Path(folder))


def warm_up_and_check(task: Task) -> list[Result]:
    """Runs everyone once. Returns an empty result for each that can run here."""
    results: list[Result] = []
    expected = None
    for contender in [*peers(task.job), *OURS]:
        try:
            with attempt(contender, task) as sample:
                found = read_output(task, sample.output)
                results.append(Result(contender, sample.output.stat().st_size))
        except Unavailable as reason:
            print(f"\n{contender.name} is left out: {reason}")
            continue
        if expected is None:
            expected = found
        elif unlike := difference(found, expected):
            sys.exit(f"bench: {task.job.name}: {contender.name} disagrees with {results[0].contender.name}: {unlike}")
    return results


def race(task: Task, rounds: int) -> list[Result]:
    results = warm_up_and_check(task)
    for _ in range(rounds):
        for result in results:
            with attempt(result.contender, task) as sample:
                result.seconds.append(sample.seconds)
                result.peak_bytes = max(result.peak_bytes, sample.peak_bytes)
    return results


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/bench", description=__doc__)
    parser.add_argument("--job", choices=[*JOBS, *FILE_JOBS], action="append", help="may be repeated (default: all)")
    parser.add_argument("--shape", choices=SHAPES, action="append", help="may be repeated (default: all)")
    parser.add_argument("--size", choices=SIZES, default="full", help="full is up to 500 MB a file (default)")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of each contender (default: 3)")
    parser.add_argument("--data", type=Path, default=REPO / ".cache/bench", help="where input is kept and output goes")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print_setting(arguments.rounds)
    print_latency(arguments.data.resolve())
    names = arguments.job or [*JOBS, *([] if arguments.shape else FILE_JOBS)]
    for shape in (SHAPES[name] for name in arguments.shape or SHAPES):
        for job in (JOBS[name] for name in names if name in JOBS):
            task = Task(job, shape, generate(shape, arguments.size, arguments.data.resolve()))
            print_results(task, race(task, arguments.rounds))
    for name in names:
        if name in FILE_JOBS:
            race_on_files(name, arguments.rounds, arguments.data.resolve())


main()
