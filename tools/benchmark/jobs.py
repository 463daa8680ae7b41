"""The jobs that are measured."""

from dataclasses import dataclass
from pathlib import Path

from benchmark.formulas import FORMULAS, Formula
from benchmark.joins import JOINS, Join
from benchmark.shapes import ORDERS, Shape

RESULT = "Result"  # The field that a shape's formula fills.
TEXT = ("csv", "json", "jsonl")

# What a job that groups the orders works out: formulas that mean the same to lakegate and in SQL, and their types.
AGGREGATES = {
    "Orders": ("COUNT(*)", "BIGINT"),
    "Revenue": ("SUM(Qty * Unit_Price)", "DECIMAL(38,2)"),
    "Top_Price": ("MAX(Unit_Price)", "DECIMAL(18,2)"),
}


@dataclass(frozen=True)
class Job:
    name: str
    format: str  # Of the output.
    computes: bool  # Applies the shape's condition and formula.
    typings: tuple[str, ...]  # The ways for a peer to type the input, of which the fastest counts. See Task.types.
    source_format: str = "csv"
    sorts: bool = False  # By the shape's order.
    group_by: str = ""  # A field of the orders.
    formula: Formula | None = None  # In place of the shape's.
    join: Join | None = None

    def suits(self, shape: Shape) -> bool:
        if self.formula or self.join or self.group_by:
            return shape is ORDERS
        if self.sorts:
            return bool(shape.order)
        is_flat = "csv" in (self.source_format, self.format)
        return not (is_flat and shape.is_nested) and (bool(shape.condition) or not self.computes)

    def row_share(self) -> float:
        """JSON repeats its keys, so fewer rows make a file of the same size."""
        return 0.4 if "json" in self.name else 1


JOBS = {
    job.name: job
    for job in (
        Job("csv-to-parquet", "parquet", computes=False, typings=("decimal", "double")),
        Job("filter-expression", "parquet", computes=True, typings=("decimal", "double")),
        *(Job(name, "parquet", True, ("decimal", "double"), formula=formula) for name, formula in FORMULAS.items()),
        Job("csv-to-csv", "csv", computes=False, typings=("text",)),
        Job("csv-to-gzip", "csv.gz", computes=False, typings=("text",)),
        Job("sort", "parquet", computes=False, typings=("decimal", "double"), sorts=True),
        *(Job(name, "parquet", False, ("decimal", "double"), join=join) for name, join in JOINS.items()),
        Job("group-few", "parquet", computes=False, typings=("decimal", "double"), group_by="Status"),
        Job("group-many", "parquet", computes=False, typings=("decimal", "double"), group_by="Customer"),
        Job("group-unique", "parquet", computes=False, typings=("decimal", "double"), group_by="Order_ID"),
    )
}


# Reading a format is timed into Parquet, and writing one out of it.
FORMAT_JOBS = {
    job.name: job
    for name in ("csv", "jsonl", "json", "parquet", "avro", "orc")
    for job in (
        Job(f"{name}-to-parquet", "parquet", False, ("decimal", "double")[: 2 if name in TEXT else 1], name),
        Job(f"parquet-to-{name}", name, False, ("decimal",), "parquet"),
    )
}


@dataclass(frozen=True)
class Task:
    """A job on one file."""

    job: Job
    shape: Shape
    source: Path
    other: Path | None = None  # The CSV file that a join reads too.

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

    def sort_keys(self) -> dict[str, bool]:
        """The fields that the output is sorted by, and whether each descends."""
        return {key.removesuffix(" desc"): key.endswith(" desc") for key in self.shape.order if self.job.sorts}

    def formula(self) -> Formula:
        shared = self.shape.formula
        return self.job.formula or Formula(shared, shared, lambda pl: pl.sql_expr(shared), self.shape.formula_type)

    def output_types(self) -> dict[str, str]:
        return self.types("decimal") | ({RESULT: self.formula().type} if self.job.computes else {})

    def spec(self, source: str, target: str) -> dict[str, object]:
        """The job for lakegate, which is told no types."""
        spec: dict[str, object] = {"source": source, "target": {"path": target}}
        if self.job.computes:
            spec["steps"] = [{"filter": self.shape.condition}, {"expression": {RESULT: self.formula().ours}}]
        if self.job.group_by:
            fields = {name: formula for name, (formula, _) in AGGREGATES.items()}
            spec["steps"] = [{"aggregate": {"by": self.job.group_by, "fields": fields}}]
        if self.job.sorts:
            spec["steps"] = [{"sort": self.shape.order}]
        if self.job.join:
            spec["sources"] = {"main": spec.pop("source"), "other": f"{source.rpartition('/')[0]}/other.csv"}
            spec["steps"] = [self.job.join.ours]
        return spec
