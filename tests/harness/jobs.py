"""What tests of runs share: a small mapping, and ways to hold a run and look at it."""

import contextlib
import fcntl
import hashlib
import json
import os
import subprocess
import time
from pathlib import Path

from harness.lakegate import TIMEOUT

ORDERS = "Id,Unit Price\n1,9.50\n2,20.00\n3,7.25\n"


def copy_spec(lake, target="out.csv"):
    """A spec that copies orders.csv, which this puts in the lake."""
    if "orders.csv" not in lake.list():
        lake.put("orders.csv", ORDERS)
    return f"source: {lake.path('orders.csv')}\ntarget:\n  path: {lake.path(target)}\n  if_exists: overwrite\n"


def drop(mount, spec, name="job"):
    """Gives the run's folder."""
    (mount / f"control/{name}.yaml").write_text(spec)
    return (mount / f"control/jobs/{name}/latest").resolve()


def wait(run):
    done = subprocess.run(["cat", run / "wait"], capture_output=True, text=True, timeout=TIMEOUT)
    return done.returncode, done.stdout


def runs(control, name="job"):
    return sorted(int(entry) for entry in os.listdir(control / "jobs" / name) if entry.isdigit())


def until(condition):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


def status_of(run):
    return json.loads((run / "status.json").read_text())


@contextlib.contextmanager
def mapping_held(lakegate, mapping):
    """Holds a mapping's lock, as a long run of it would."""
    locks = lakegate.state_dir / "locks"
    locks.mkdir(parents=True, exist_ok=True)
    with (locks / hashlib.sha256(mapping.encode()).hexdigest()).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def until_waiting(run):
    """Returns once the run's process is waiting for its turn."""
    until(lambda: (run / "log").exists() and "waiting for" in (run / "log").read_text())


def children_of(process):
    children = []
    for file in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):  # It has just ended.
            if f"\nPPid:\t{process.pid}\n" in file.read_text():
                children.append(int(file.parent.name))
    return children
