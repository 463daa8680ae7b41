"""Files land from outside while the mount and its jobs are killed. LAKEGATE_FULL_SIZE=1 runs it at full size."""

import collections
import contextlib
import csv
import io
import json
import os
import random
import signal
import subprocess
import time

import pytest

from harness.host import is_mounted
from harness.jobs import children_of, until
from harness.lakegate import require_fuse

N_FILES, N_KILLS = (500, 20) if os.environ.get("LAKEGATE_FULL_SIZE") else (30, 3)


def start_mount(lakegate, point):
    daemon = lakegate.start("mount", point, "-f")
    until(lambda: is_mounted(point) or daemon.poll() is not None)
    assert daemon.poll() is None
    return daemon


def kill_mount(daemon, point, with_jobs):
    for child in children_of(daemon) if with_jobs else []:
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)
    daemon.kill()
    daemon.wait()
    subprocess.run(["fusermount3", "-uz", point], check=False)


def loaded_rows(lake):
    rows = collections.Counter()
    for name in lake.list():
        if name.startswith("out") and ".lakegate" not in name:
            rows.update(row["Id"] for row in csv.DictReader(io.StringIO(lake.get(name).decode())))
    return rows


def is_running(lakegate):
    return any('"running"' in file.read_text() for file in lakegate.state_dir.glob("jobs/feed/*/status.json"))


@pytest.mark.parametrize("lake", ["adls"], indirect=True)
@pytest.mark.parametrize(
    "target", [{"path": "out.csv"}, {"path": "out", "format": "csv", "partition_by": ["Part"]}], ids=["file", "folders"]
)
def test_every_good_row_arrives_once_per_version(lakegate, lake, tmp_path, target):
    require_fuse()
    chance, expected, point = random.Random(7), collections.Counter(), tmp_path / "mnt"
    point.mkdir()
    resent = set()
    lake.server.set(latency="5ms")
    lakegate.configure(lake=lake.connection(), settings={"jobs": {"keep_runs": 10000}})

    def land(number, version):
        ids = [f"f{number}v{version}r{row}" for row in range(3)]
        lake.put(f"in/{number}.csv", "Id,Part\n" + "".join(f"{id},p{chance.randrange(5)}\n" for id in ids))
        expected.update(ids)

    land(0, 0)
    lake.put("in/broken.csv", 'Id,Part\nbad,p0\n"never closed,p1\n')
    spec = {
        "trigger": {"on_arrival": True, "every": "100ms"},
        "source": {"path": lake.path("in/*.csv"), "incremental": True, "on_bad_file": "skip"},
        "target": target | {"path": lake.path(target["path"]), "if_exists": "append"},
    }
    daemon = start_mount(lakegate, point)
    try:
        (point / "control/feed.json").write_text(json.dumps(spec))
        (point / "control/jobs/feed/1/wait").read_text()
        for kill in range(N_KILLS):
            # Only a loaded file is sent again: a version that is replaced unread is owed no rows.
            rows = loaded_rows(lake)
            again = chance.choice([n for n in range(N_FILES) if f"f{n}v0r0" in rows and n not in resent] or [None])
            if again is not None:
                resent.add(again)
                land(again, 1)
            for number in range(1 + kill, N_FILES, N_KILLS):
                land(number, 0)
                if number % 7 == 0:  # Late: it is older than what has been loaded.
                    os.utime(lake.folder / f"in/{number}.csv", (1e9, 1e9))
            until(lambda: is_running(lakegate) or loaded_rows(lake) == expected)
            time.sleep(chance.uniform(0, 0.12))
            kill_mount(daemon, point, with_jobs=kill % 3 != 1)
            daemon = start_mount(lakegate, point)
        until(lambda: loaded_rows(lake).keys() >= expected.keys())
        lakegate.run("unmount", point)
    finally:
        kill_mount(daemon, point, with_jobs=True)
    assert loaded_rows(lake) == expected
    assert list(lake.folder.rglob(".lakegate*")) + list(lake.folder.rglob("_unpublished*")) == []
