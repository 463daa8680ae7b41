"""The jobs that are measured."""

from dataclasses import dataclass, replace
from pathlib import Path

from benchmark.formulas import FORMULAS, Formula
from benchmark.joins import RANGE_LOOKUP, Join, on_key
from benchmark.shapes import ORDERS, RESULT, Grouping, Shape

TEXT = ("csv", "json", "jsonl")
NUMBERS = ("decimal", "double")


@dataclass(frozen=True)
class Job:
    name: str
    format: str  # Of the output.
    computes: bool  # Applies the shape's condition and formula.
    typings: tuple[str, ...]  # The ways for a peer to type the input, of which the fastest counts. See Task.types.
    source_format: str = "csv"
    sorts: bool = False  # By the shape's order.
    groups: bool = False  # By the shape's grouping.
    joins: bool = False  # With the shape's directory.
    group_by: str = ""  # This and the next two replace the shape's own, and are for the orders.
    formula: Formula | None = None
    join: Join | None = None

    def suits(self, shape: Shape) -> bool:
        if self.formula or self.join or self.group_by:
            return shape is ORDERS
        if (self.sorts and not shape.order) or (self.groups and not shape.group) or (self.joins and not shape.joined):
            return False
        is_flat = "csv" in (self.source_format, self.format)
        return not (is_flat and shape.is_nested) and (bool(shape.condition) or not self.computes)

    def row_share(self) -> float:
        """JSON repeats its keys, so fewer rows make a file of the same size."""
        return 0.4 if "json" in self.name else 1


JOBS = {
    job.name: job
    for job in (
        Job("csv-to-parquet", "parquet", computes=False, typings=NUMBERS),
        Job("filter-expression", "parquet", computes=True, typings=NUMBERS),
        *(Job(name, "parquet", True, NUMBERS, formula=formula) for name, formula in FORMULAS.items()),
        Job("csv-to-csv", "csv", computes=False, typings=("text",)),
        Job("csv-to-gzip", "csv.gz", computes=False, typings=("text",)),
        Job("sort", "parquet", computes=False, typings=NUMBERS, sorts=True),
        Job("join", "parquet", computes=False, typings=NUMBERS, joins=True),
        Job("range-lookup", "parquet", computes=False, typings=NUMBERS, join=RANGE_LOOKUP),
        Job("group", "parquet", computes=False, typings=NUMBERS, groups=True),
        Job("group-few", "parquet", computes=False, typings=NUMBERS, group_by="Status"),
        Job("group-many", "parquet", computes=False, typings=NUMBERS, group_by="Customer"),
        Job("group-unique", "parquet", computes=False, typings=NUMBERS, group_by="Order_ID"),
    )
}


# Reading a format is timed into Parquet, and writing one out of it.
FORMAT_JOBS = {
    job.name: job
    for name in ("csv", "jsonl", "json", "parquet", "avro", "orc")
    for job in (
        Job(f"{name}-to-parquet", "parquet", False, NUMBERS[: 2 if name in TEXT else 1], name),
        Job(f"parquet-to-{name}", name, False, ("decimal",), "parquet"),
    )
}

ENGINE_JOBS = (
    "csv-to-parquet",
    "parquet-to-csv",
    "filter-expression",
    "group",
    "jsonl-to-parquet",
    "sort",
    "csv-to-gzip",
    "join",
)


@dataclass(frozen=True)
class Task:
    """A job on one file."""

    job: Job
    shape: Shape
    source: Path
    other: Path | None = None  # The CSV file that a join reads too.
    placed_in: Path | None = None  # A folder in which a peer is to read them, under the names of `placed`.

    def placed(self, folder: Path) -> dict[Path, Path]:
        """Where the input files go in a folder."""
        other = {self.other: folder / "other.csv"} if self.other else {}
        return {self.source: folder / f"in{self.source.suffix}"} | other

    def to_read(self, path: Path) -> Path:
        return self.placed(self.placed_in)[path] if self.placed_in else path

    def twin(self) -> Path:
        """The same rows in Parquet, which states their types."""
        return self.source.with_suffix(".parquet")

    def types(self, typing: str) -> dict[str, str]:
        """The input's column types: exact (`decimal`), with doubles for decimals (`double`), or all `text`."""
        exact = {column.name: column.type for column in self.shape.columns}
        if typing == "text":
            return dict.fromkeys(exact, "VARCHAR")
        if typing == "double":
            return {name: "DOUBLE" if kind.startswith("DECIMAL") else kind for name, kind in exact.items()}
        return exact

    def typings(self) -> list[str]:
        """Those of the job that differ on this shape."""
        return list({tuple(self.types(typing).values()): typing for typing in self.job.typings}.values())

    def sort_keys(self) -> dict[str, bool]:
        """The fields that the output is sorted by, and whether each descends."""
        return {key.removesuffix(" desc"): key.endswith(" desc") for key in self.shape.order if self.job.sorts}

    def formula(self) -> Formula:
        shared = self.shape.formula
        return self.job.formula or Formula(shared, shared, lambda pl: pl.sql_expr(shared))

    def grouping(self) -> Grouping | None:
        if self.job.group_by and self.shape.group:
            return replace(self.shape.group, keys=(self.job.group_by,))
        return self.shape.group if self.job.groups else None

    def join(self) -> Join | None:
        return on_key(self.shape.joined) if self.job.joins and self.shape.joined else self.job.join

    def streams(self) -> bool:
        """Whether the job can be done without holding rows."""
        return not (self.job.sorts or self.grouping() or self.join())

    def keeps_rows(self) -> bool:
        """Whether the output holds just what the input does."""
        return not (self.job.computes or self.grouping() or self.join())

    def spec(self, source: str, target: str) -> dict[str, object]:
        """The job for lakegate, which is told no types."""
        spec: dict[str, object] = {"source": source, "target": {"path": target}}
        if self.job.computes:
            spec["steps"] = [{"filter": self.shape.condition}, {"expression": {RESULT: self.formula().ours}}]
        if group := self.grouping():
            spec["steps"] = [{"aggregate": {"by": group.keys, "fields": group.fields}}]
        if self.job.sorts:
            spec["steps"] = [{"sort": self.shape.order}]
        if join := self.join():
            spec["sources"] = {"main": spec.pop("source"), "other": f"{source.rpartition('/')[0]}/other.csv"}
            spec["steps"] = [join.ours]
        return spec
