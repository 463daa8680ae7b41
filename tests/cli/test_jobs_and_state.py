"""`lakegate jobs` and `lakegate state`, and the progress bar."""

import contextlib
import json
import os
import pty
import re
import subprocess

import pytest

from harness.jobs import copy_spec, mapping_held
from harness.lakegate import TIMEOUT
from harness.lakes import simulated_lake

local = pytest.mark.parametrize("lake", ["local"], indirect=True)


def state(lakegate, *args):
    return json.loads(lakegate.run("state", "spec", "--json", *args).stdout)


@local
def test_jobs_lists_runs_newest_first(lakegate, lake):
    assert json.loads(lakegate.run("jobs", "--json").stdout) == []
    lakegate.run_spec(copy_spec(lake), name="b")
    lakegate.run_spec(copy_spec(lake), name="a")
    lakegate.run_spec("sorce: x", name="b", status=2)

    lines = lakegate.run("jobs").stdout.splitlines()[1:]
    assert [" ".join(line.split()[:3]) for line in lines] == ["b 2 failed", "a 1 succeeded", "b 1 succeeded"]
    assert "sorce" in lines[0]
    runs = json.loads(lakegate.run("jobs", "b", "--json").stdout)
    assert [(run["run"], run["rows_written"]) for run in runs] == [(2, 0), (1, 3)]
    assert "no spec named c has run" in lakegate.run("jobs", "c", status=1).stderr


def test_state_sets_unsets_and_resets_values(lakegate):
    assert "has saved nothing" in lakegate.run("state", "spec").stdout
    assert lakegate.run("state", "spec", "--set", "$$Mark=a=b", "--set", "n=1").stdout == "Mark=a=b\nn=1\n"
    assert state(lakegate, "--set", "mark=c", "--unset", "N")["values"] == {"Mark": "c"}
    assert state(lakegate, "--reset") == {"values": {}, "files": 0}


@pytest.mark.parametrize(
    ("wrong", "status"),
    [("--set=x", 2), ("--set=1x=2", 2), ("--set=LastRunTime=May", 2), ("--reset", 2), ("--forget=a/b", 1)],
)
def test_a_wrong_change_changes_nothing(lakegate, wrong, status):
    lakegate.run("state", "spec", "--set", "a=1", wrong, status=status)
    assert state(lakegate)["values"] == {}


def test_a_change_waits_for_the_mappings_lock(lakegate):
    with mapping_held(lakegate, "spec"):
        process = lakegate.start("state", "spec", "--set", "a=1", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert b"waiting for" in process.stderr.readline()
        assert state(lakegate)["values"] == {}
    assert process.communicate(timeout=TIMEOUT)[0] == b"a=1\n"


@local
def test_a_forgotten_file_loads_again(lakegate, lake):
    lake.put("in/a.csv", "x\na\n")
    lake.put("in/b.csv", "x\nb\n")
    spec = {
        "source": {"path": lake.path("in/*.csv"), "incremental": True},
        "target": {"path": lake.path("out.csv"), "if_exists": "overwrite"},
    }
    lakegate.run_spec(spec)
    assert "2 files loaded" in lakegate.run("state", "spec").stdout
    assert state(lakegate, "--forget", lake.path("in/b.csv"))["files"] == 1
    lakegate.run_spec(spec)
    assert lake.get("out.csv") == b"x\nb\n"


def test_a_terminal_shows_a_rising_percentage(lakegate, tmp_path):
    ours, theirs = pty.openpty()
    with simulated_lake(tmp_path, bandwidth="8MB") as lake:
        lakegate.configure(lake=lake.connection())
        lake.put("in.csv", "a,b\n" + f"1,{'x' * 97}\n" * 80_000)
        lakegate.env["LAKEGATE_SLICE_BYTES"] = str(2**18)
        spec = lakegate.write_spec({"memory": "4MiB", "source": lake.path("in.csv"), "target": lake.path("out.csv")})
        process = lakegate.start("run", spec, stderr=theirs, stdout=subprocess.DEVNULL)
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):  # EIO is its end.
            while chunk := terminal.read(4096):
                shown += chunk
        assert process.wait(TIMEOUT) == 0
    shares = [int(share) for share in re.findall(rb"\] +(\d+)%", shown)]
    assert shares == sorted(shares) and any(0 < share < 100 for share in shares) and shares[-1] <= 100
    assert shown.endswith(b"\r\x1b[K")
