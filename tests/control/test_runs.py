"""What control/jobs shows of a run, and how runs end."""

import json
import os
import signal
import subprocess

import pytest

from harness.jobs import children_of, copy_spec, drop, mapping_held, status_of, until, until_waiting, wait
from harness.lakegate import TIMEOUT

pytestmark = pytest.mark.parametrize("lake", ["local"], indirect=True)


def test_a_run_has_its_files(lakegate, lake):
    with lakegate.mount() as mount:
        run = drop(mount, copy_spec(lake))
        assert wait(run)[0] == 0
        assert sorted(os.listdir(run)) == ["cancel", "log", "rejects.csv", "spec.yaml", "status.json", "wait"]
        assert status_of(run)["rows_written"] == 3
        assert "succeeded" in (run / "log").read_text()
        assert not (run.parent / "2").exists() and not (run.parent / "01").exists()


def test_a_bad_spec_is_a_failed_run_that_gives_line_and_column(lakegate, lake):
    with lakegate.mount() as mount:
        run = drop(mount, copy_spec(lake) + "stepz: []\n")
        status, line = wait(run)
        assert status == 1 and line.count("\n") == 1 and "failed: job.yaml:5:1" in line
        assert "did you mean steps?" in status_of(run)["error"]
    assert lake.list() == ["orders.csv"]


def test_a_dropped_spec_reaches_connections_only(lakegate, lake, tmp_path):
    with lakegate.mount() as mount:
        assert wait(drop(mount, copy_spec(lake).replace(lake.path("out.csv"), str(tmp_path / "out.csv"))))[0] == 1
    assert not (tmp_path / "out.csv").exists()


def test_a_config_broken_since_mounting_fails_the_run_with_its_error(lakegate, lake):
    with lakegate.mount() as mount:
        lakegate.config.write_text("connectoins: {}\n")
        assert "config.yaml:1:1" in wait(drop(mount, copy_spec(lake)))[1]


@pytest.mark.parametrize("through", ["control", "command"])
def test_the_output_shows_in_the_mount_once_wait_returns(lakegate, lake, through):
    lakegate.configure(lake=lake.connection(), settings={"freshness": "1h"})
    spec = copy_spec(lake)
    lake.put("out.csv", "old")
    with lakegate.mount() as mount:
        assert (mount / lake.path("out.csv")).read_text() == "old"
        if through == "control":
            drop(mount, spec)
        else:
            lakegate.run_spec(spec, name="job")
        assert wait(mount / "control/jobs/job/latest")[0] == 0
        assert (mount / lake.path("out.csv")).read_bytes() == lake.get("out.csv") != b"old"


def test_cancel_stops_a_started_run_and_a_queued_one(lakegate, lake):
    with lakegate.mount() as mount, mapping_held(lakegate, "job"):
        started, queued = drop(mount, copy_spec(lake)), drop(mount, copy_spec(lake))
        until_waiting(started)
        for run in (queued, started):
            (run / "cancel").write_text("\n")
            assert wait(run) == (1, f"job: run {run.name} cancelled\n")
    assert lake.list() == ["orders.csv"]


def test_cancel_stops_a_run_from_the_command_line(lakegate, lake):
    with lakegate.mount() as mount, mapping_held(lakegate, "spec"):
        process = lakegate.start("run", lakegate.write_spec(copy_spec(lake)))
        until_waiting(mount / "control/jobs/spec/1")
        (mount / "control/jobs/spec/1/cancel").write_text("\n")
        assert process.wait(TIMEOUT) == 1


def test_a_killed_job_is_a_failed_run_and_the_next_one_works(lakegate, lake):
    with lakegate.mount() as mount:
        with mapping_held(lakegate, "job"):
            run = drop(mount, copy_spec(lake))
            until_waiting(run)
            [child] = children_of(lakegate.daemon)
            os.kill(child, signal.SIGKILL)
            status, line = wait(run)
            assert status == 1 and "killed by signal 9" in line
        assert wait(drop(mount, copy_spec(lake)))[0] == 0


def test_after_the_daemon_dies_a_started_run_finishes_and_a_queued_one_runs_at_the_next_mount(lakegate, lake):
    with mapping_held(lakegate, "job"), lakegate.mount() as mount:
        started, queued = drop(mount, copy_spec(lake, "first.csv")), drop(mount, copy_spec(lake, "second.csv"))
        until_waiting(started)
        until((lakegate.state_dir / "jobs/job/2/ticket").exists)
        lakegate.daemon.kill()
        lakegate.daemon.wait()
        lakegate.run("unmount", mount, status=1)
    with lakegate.mount():
        assert wait(started)[0] == 0
        assert wait(queued)[0] == 0
    assert lake.list() == ["first.csv", "orders.csv", "second.csv"]


def test_a_run_that_had_a_process_is_never_started_again(lakegate, lake):
    with mapping_held(lakegate, "job"), lakegate.mount() as mount:
        run = drop(mount, copy_spec(lake))
        until_waiting(run)
        for pid in [lakegate.daemon.pid, *children_of(lakegate.daemon)]:
            os.kill(pid, signal.SIGKILL)
        lakegate.daemon.wait()
        lakegate.run("unmount", mount, status=1)
    with lakegate.mount():
        status, line = wait(run)
        assert status == 1 and "stopped before this run ended" in line
    assert lake.list() == ["orders.csv"]


def test_no_more_jobs_start_than_parallel_allows(lakegate, lake):
    lakegate.configure(lake=lake.connection(), settings={"jobs": {"parallel": 2}})
    with lakegate.mount() as mount:
        with mapping_held(lakegate, "same"):
            runs = [drop(mount, "name: same\n" + copy_spec(lake), name) for name in "abc"]
            until_waiting(runs[0])
            until_waiting(runs[1])
            assert len(children_of(lakegate.daemon)) == 2
        assert [wait(run)[0] for run in runs] == [0, 0, 0]


def test_many_waiters_leave_the_mount_usable_and_can_be_interrupted(lakegate, lake):
    with lakegate.mount() as mount, mapping_held(lakegate, "job"):
        run = drop(mount, copy_spec(lake))
        waiters = [subprocess.Popen(["cat", run / "wait"]) for _ in range(80)]
        until(lambda: all(os.path.exists(f"/proc/{waiter.pid}/fd/3") for waiter in waiters))
        assert status_of(run)["state"] == "queued"
        for waiter in waiters:
            waiter.terminate()
        assert {waiter.wait(TIMEOUT) for waiter in waiters} == {-signal.SIGTERM}


def test_tail_follows_the_log(lakegate, lake):
    with lakegate.mount() as mount:
        with mapping_held(lakegate, "job"):
            run = drop(mount, copy_spec(lake))
            until_waiting(run)
            follow = ["timeout", str(TIMEOUT), "tail", "-f", "-s", "0.02", run / "log"]
            tail = subprocess.Popen(follow, stdout=subprocess.PIPE, text=True)
            assert any("waiting for" in line for line in tail.stdout)
        with tail:
            followed = any("succeeded" in line for line in tail.stdout)
            tail.terminate()
        assert followed


def test_stats_count_what_the_mount_did(lakegate, lake):
    with lakegate.mount() as mount:
        (mount / lake.path("a.txt")).write_text("12345")
        stats = json.loads((mount / "control/stats.json").read_text())
        assert (stats["commits"], stats["failed_commits"], stats["bytes_written"]) == (1, 0, 5)
