"""Jobs on many small files, served by lakesim with a delay on each request."""

import filecmp
import json
import random
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmark.measure import Command, timed
from benchmark.ours import lakegate
from harness.lakesim import Lakesim

LATENCY = "20ms"
N_FILES = 1000
Way = Callable[[Lakesim, Path, str], Command]  # Given a scratch folder and a new name for the output.


def our_run(server: Lakesim, folder: Path, spec: dict[str, object]) -> Command:
    config = {"state_dir": str(folder / "state"), "connections": {"lake": server.connection()}}
    (folder / "config.yaml").write_text(json.dumps(config))
    (folder / "spec.yaml").write_text(json.dumps(spec))
    return lakegate(folder, "run", folder / "spec.yaml")


def our_load(server: Lakesim, folder: Path, output: str) -> Command:
    return our_run(server, folder, {"source": "lake/raw/in", "target": f"lake/raw/{output}/all.csv"})


def our_copy(server: Lakesim, folder: Path, output: str) -> Command:
    source = {"path": "lake/raw/in", "format": "binary", "recursive": True}
    return our_run(server, folder, {"source": source, "target": f"lake/raw/{output}"})


def rclone_copy(server: Lakesim, folder: Path, output: str) -> Command:
    """Two remotes, so that the bytes pass through rclone as they do between two accounts."""
    remote = f"type = azureblob\nuse_emulator = true\nendpoint = {server.endpoint}\n"
    (folder / "rclone.conf").write_text(f"[from]\n{remote}[to]\n{remote}")
    options = ["--config", str(folder / "rclone.conf"), "--transfers=48", "--checkers=48", "--fast-list"]
    return ["rclone", "copy", *options, "from:raw/in", f"to:raw/{output}"]


def has_every_row(source: Path, output: Path) -> bool:
    rows = [row for file in sorted(source.iterdir()) for row in file.read_text().splitlines()[1:]]
    return (output / "all.csv").read_text().splitlines()[1:] == rows


def has_every_file(source: Path, output: Path) -> bool:
    names = sorted(file.name for file in source.iterdir())
    return filecmp.cmpfiles(source, output, names, shallow=False)[0] == names


FILE_JOBS: dict[str, tuple[dict[str, Way], Callable[[Path, Path], bool]]] = {
    "small-files": ({"lakegate run": our_load}, has_every_row),
    "tree-copy": ({"rclone copy": rclone_copy, "lakegate run": our_copy}, has_every_file),
}


def write_files(folder: Path) -> None:
    folder.mkdir(parents=True)
    numbers = random.Random(1)
    for file in range(N_FILES):
        rows = "".join(f"{file * 100 + row},{numbers.randrange(10**6)}\n" for row in range(100))
        (folder / f"{file:04}.csv").write_text("id,amount\n" + rows)


def race_on_files(job: str, rounds: int, data: Path) -> None:
    ways, is_right = FILE_JOBS[job]
    print(f"\n{job}: {N_FILES} files on lakesim, {LATENCY} a request")
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        folder = Path(scratch)
        raw = folder / "adls/raw"
        write_files(raw / "in")
        with Lakesim.as_emulator(folder / "adls", latency=LATENCY) as server:
            for number, (name, way) in enumerate(ways.items()):
                if way is rclone_copy and not shutil.which("rclone"):
                    print(f"  {name} is left out: rclone is not installed")
                    continue
                seconds = []
                for output in (f"out-{number}-{attempt}" for attempt in range(rounds)):
                    server.reset_stats()
                    seconds.append(timed(way(server, folder, output))[0])
                    if not is_right(raw / "in", raw / output):
                        sys.exit(f"bench: {job}: the output of {name} is wrong")
                print(f"  {name}: {statistics.median(seconds):.2f} s, {server.stats()['requests']} requests")
