"""The command that is told of failed runs."""

import json
import os
import signal
from pathlib import Path

import pytest

from harness.jobs import children_of, copy_spec, drop, mapping_held, until_waiting, wait

pytestmark = pytest.mark.parametrize("lake", ["local"], indirect=True)


def configure(lakegate, lake, **jobs):
    lakegate.configure(lake=lake.connection(), settings={"jobs": jobs})


def test_invalid_and_crashed_runs_are_reported_and_no_others(lakegate, lake, tmp_path):
    pages = tmp_path / "pages; $HOME"
    pages.mkdir()
    configure(lakegate, lake, keep_runs=1, on_failure=["sh", "-c", 'cat > "$0/$$"', str(pages)])
    with lakegate.mount() as mount:
        wait(drop(mount, "stepz: []"))
        wait(drop(mount, copy_spec(lake)))
        with mapping_held(lakegate, "job"):
            crashed = drop(mount, copy_spec(lake))
            until_waiting(crashed)
            [job] = [pid for pid in children_of(lakegate.daemon) if Path(f"/proc/{pid}/fd/3").is_dir()]
            assert Path(f"/proc/{job}/oom_score_adj").read_text() == "1000\n"
            os.kill(job, signal.SIGKILL)
            wait(crashed)
            cancelled = drop(mount, copy_spec(lake))
            (cancelled / "cancel").write_text("\n")
            wait(cancelled)
    told = [json.loads(page.read_text()) for page in pages.iterdir()]
    assert sorted((status["run"], status["state"]) for status in told) == [(1, "failed"), (3, "failed")]


@pytest.mark.parametrize(
    ("command", "message"),
    [(["sleep", "600"], "sleep was killed at its time limit"), (["./missing"], "missing could not start")],
)
def test_a_command_that_hangs_or_is_missing_is_logged_and_holds_nothing_up(lakegate, lake, command, message):
    configure(lakegate, lake, on_failure=command, on_failure_timeout="100ms")
    with lakegate.mount() as mount:
        wait(drop(mount, "stepz: []"))
    assert message in (lakegate.state_dir / "jobs/job/1/log").read_text()


def test_a_command_line_in_one_string_is_refused(lakegate, lake):
    configure(lakegate, lake, on_failure="mail -s failed me")
    assert "no shell" in lakegate.run("check", lakegate.write_spec(copy_spec(lake)), status=2).stderr
