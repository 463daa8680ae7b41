"""What a job costs apart from its data: from the drop of a small spec until `wait` returns."""

import json
import statistics
import tempfile
from pathlib import Path

from benchmark.measure import Meter, Unavailable
from benchmark.ours import drop_and_wait, mounted, write_config

ROWS = 100
DROPS = 30
GOAL_MS = 50


def measure(folder: Path) -> list[float]:
    """Milliseconds for each drop, the shell, `cp` and `cat` included."""
    files, spec = folder / "files", folder / "spec.yaml"
    files.mkdir()
    (files / "in.csv").write_text("id,name\n" + "".join(f"{row},name {row}\n" for row in range(ROWS)))
    write_config(folder, {"files": {"type": "local", "root": str(files)}})
    target = {"path": "files/out.parquet", "if_exists": "overwrite"}
    spec.write_text(json.dumps({"source": "files/in.csv", "target": target}))
    with mounted(folder, Meter(folder)) as mount:
        return [1000 * drop_and_wait(spec, mount) for _ in range(DROPS)]


def print_latency(data: Path) -> None:
    data.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=data) as folder:
            times = measure(Path(folder))
    except Unavailable as reason:
        print(f"\nThe small job is left out: {reason}")
        return
    spread = f"{min(times):.0f}-{max(times):.0f}"
    print(f"\nA small job: {ROWS} rows from CSV to Parquet on a local connection, {DROPS} times\n")
    print(f"| {'':30} | Median ms |    Range | Goal ms |")
    print(f"|{'-' * 32}|----------:|---------:|--------:|")
    print(f"| {'drop to wait':30} | {statistics.median(times):9.1f} | {spread:>8} | {GOAL_MS:7} |", flush=True)
