"""What a job costs apart from its data."""

import json
import statistics
import tempfile
from pathlib import Path

from benchmark.measure import Meter, Unavailable, timed
from benchmark.ours import drop_and_wait, lakegate, mounted, write_config
from benchmark.report import print_table

ROWS = 100
TIMES = 30


def prepare(folder: Path) -> Path:
    files, spec = folder / "files", folder / "spec.yaml"
    files.mkdir()
    (files / "in.csv").write_text("id,name\n" + "".join(f"{row},name {row}\n" for row in range(ROWS)))
    write_config(folder, {"files": {"type": "local", "root": str(files)}})
    target = {"path": "files/out.parquet", "if_exists": "overwrite"}
    spec.write_text(json.dumps({"source": "files/in.csv", "target": target}))
    return spec


def run(folder: Path, spec: Path) -> list[float]:
    return [timed(lakegate(folder, "run", spec))[0] for _ in range(TIMES)]


def drop(folder: Path, spec: Path) -> list[float]:
    """The shell, `cp` and `cat` are included."""
    with mounted(folder, Meter(folder)) as mount:
        return [drop_and_wait(spec, mount) for _ in range(TIMES)]


def print_latency(data: Path) -> None:
    data.mkdir(parents=True, exist_ok=True)
    rows = []
    for name, way, goal_ms in (("`lakegate run`, whole process", run, 15), ("drop to wait", drop, 50)):
        try:
            with tempfile.TemporaryDirectory(dir=data) as folder:
                times = [1000 * seconds for seconds in way(Path(folder), prepare(Path(folder)))]
        except Unavailable as reason:
            print(f"\nA small job, {name}, is left out: {reason}")
            continue
        rows.append([name, f"{statistics.median(times):.1f}", f"{min(times):.0f}-{max(times):.0f}", str(goal_ms)])
    title = f"A small job: {ROWS} rows from CSV to Parquet on a local connection, {TIMES} times"
    print_table(title, ["", "Median ms", "Range", "Goal ms"], rows)
