"""The jobs that are measured."""

from dataclasses import dataclass
from pathlib import Path

from benchmark.shapes import Shape

RESULT = "Result"  # The field that a shape's formula fills.


@dataclass(frozen=True)
class Job:
    name: str
    format: str  # Of the output.
    computes: bool  # Applies the shape's condition and formula.
    typings: tuple[str, ...]  # The ways for a peer to type the input, of which the fastest counts. See Task.types.


JOBS = {
    job.name: job
    for job in (
        Job("csv-to-parquet", "parquet", computes=False, typings=("decimal", "double")),
        Job("filter-expression", "parquet", computes=True, typings=("decimal", "double")),
        Job("csv-to-csv", "csv", computes=False, typings=("text",)),
        Job("csv-to-gzip", "csv.gz", computes=False, typings=("text",)),
    )
}


@dataclass(frozen=True)
class Task:
    """A job on one file."""

    job: Job
    shape: Shape
    source: Path

    def types(self, typing: str) -> dict[str, str]:
        """The input's column types: exact (`decimal`), with doubles for decimals (`double`), or all `text`."""
        exact = {column.name: column.type for column in self.shape.columns}
        if typing == "text":
            return dict.fromkeys(exact, "VARCHAR")
        if typing == "double":
            return {name: "DOUBLE" if kind.startswith("DECIMAL") else kind for name, kind in exact.items()}
        return exact

    def output_types(self) -> dict[str, str]:
        return self.types("decimal") | ({RESULT: self.shape.formula_type} if self.job.computes else {})

    def spec(self, source: str, target: str) -> dict[str, object]:
        """The job for lakegate, which is told no types."""
        spec: dict[str, object] = {"source": source, "target": {"path": target}}
        if self.job.computes:
            spec["steps"] = [{"filter": self.shape.condition}, {"expression": {RESULT: self.shape.formula}}]
        return spec
