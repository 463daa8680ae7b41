"""Runs caught in the middle of their work, against a slow lake."""

import signal

import pytest

from harness.jobs import copy_spec, status_of, until
from harness.lakegate import TIMEOUT

pytestmark = pytest.mark.parametrize("lake", ["adls"], indirect=True)


def until_running(run):
    until(lambda: (run / "status.json").exists() and status_of(run)["state"] == "running")


def test_ctrl_c_stops_a_running_job_and_leaves_nothing(lakegate, lake):
    spec = lakegate.write_spec(copy_spec(lake))
    lake.server.set(latency="2s")
    process = lakegate.start("run", spec)
    until_running(lakegate.state_dir / "jobs/spec/1")
    process.send_signal(signal.SIGINT)
    assert process.wait(TIMEOUT) == 1
    assert status_of(lakegate.state_dir / "jobs/spec/1")["state"] == "cancelled"
    assert lake.list() == ["orders.csv"]


def test_a_dropped_job_shows_as_running_and_can_be_cancelled(lakegate, lake):
    with lakegate.mount() as mount:
        lake.server.set(latency="2s")
        (mount / "control/job.yaml").write_text(copy_spec(lake))
        run = mount / "control/jobs/job/latest"
        until_running(run)
        (run / "cancel").write_text("stop")
        until(lambda: status_of(run)["state"] != "running")
        assert status_of(run)["state"] == "cancelled"
    assert lake.list() == ["orders.csv"]
