"""Tables of one figure for each job and shape."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from benchmark.jobs import Task
from benchmark.ours import AVX2, CONTROL, NO_VECTORS, ONE_CORE, RUN
from benchmark.report import MB, Result, fastest, print_table


@dataclass(frozen=True)
class Race:
    task: Task
    results: list[Result]

    def of(self, name: str) -> Result:
        return next(result for result in self.results if result.contender.name == name)

    def has(self, name: str) -> bool:
        return any(result.contender.name == name for result in self.results)


Figure = tuple[float, str]  # And how its cell shows it.
Footer = Callable[[dict[str, float]], str]  # Of a shape's figures, by job.


def extreme(choose: Callable[..., str], form: str) -> Footer:
    def footer(figures: dict[str, float]) -> str:
        job = choose(figures, key=figures.__getitem__)
        return f"{form.format(figures[job])} {job}"

    return footer


SPEED_FOOTERS: dict[str, Footer] = {
    "**Geometric mean**": lambda figures: f"**{statistics.geometric_mean(figures.values()):.2f}x**",
    "**Worst**": extreme(min, "**{:.2f}x**"),
}


def print_grid(title: str, races: list[Race], figure: Callable[[Race], Figure], footers: dict[str, Footer]) -> None:
    by_shape: dict[str, dict[str, Figure]] = {}
    for race in races:
        by_shape.setdefault(race.task.shape.name, {})[race.task.job.name] = figure(race)
    jobs = dict.fromkeys(race.task.job.name for race in races)
    rows = [[job, *(cells[job][1] if job in cells else "" for cells in by_shape.values())] for job in jobs]
    values = [{job: value for job, (value, _) in cells.items()} for cells in by_shape.values()]
    if rows:
        print_table(
            title, ["Job", *by_shape], rows + [[name, *map(footer, values)] for name, footer in footers.items()]
        )


def print_speeds(title: str, races: list[Race], ours: str, other: str | None = None) -> None:
    """Of one contender against another, or else against the fastest peer."""

    def speed(race: Race) -> Figure:
        rival, seconds = race.of(other) if other else fastest(race.results), race.of(ours).median()
        ratio = rival.median() / seconds
        return ratio, " ".join(filter(None, [f"{ratio:.2f}x", rival.contender.peer, f"({seconds:.2f} s)"]))

    def is_whole(race: Race) -> bool:
        return race.has(ours) and (race.has(other) if other else any(one.contender.peer for one in race.results))

    print_grid(f"{title}, and its own time", list(filter(is_whole, races)), speed, SPEED_FOOTERS)


def peak(race: Race) -> Figure:
    megabytes = race.of(RUN.name).peak_bytes / MB
    return megabytes, f"{megabytes:.0f} ({fastest(race.results).peak_bytes / MB:.0f})"


def size(race: Race) -> Figure:
    ratio = race.of(RUN.name).output_bytes / fastest(race.results).output_bytes
    return ratio, f"{ratio:.2f}"


def print_against_peers(races: list[Race]) -> None:
    print_speeds("The speed of `lakegate run` against the fastest peer", races, RUN.name)
    streaming = [race for race in races if race.task.streams()]
    title = "Peak MB of the streaming jobs, and the fastest peer's"
    print_grid(title, streaming, peak, {"**Most**": extreme(max, "**{:.0f}**")})
    title = (
        "The output's size over the fastest peer's. Parquet has Snappy."
        " For gzip, Polars is at level 1, its fastest that compresses, and DuckDB at the one level that it has"
    )
    print_grid(title, races, size, {"**Largest**": extreme(max, "**{:.2f}**")})


def print_variants(races: list[Race]) -> None:
    print_speeds("The speed of `lakegate run` on all cores against one", races, RUN.name, ONE_CORE.name)
    for capped in (AVX2, NO_VECTORS):
        print_speeds(f"The speed of `{capped.name}` against the fastest peer, which is not capped", races, capped.name)
    print_speeds("The speed of a job through `control/` against `lakegate run`", races, CONTROL.name, RUN.name)
