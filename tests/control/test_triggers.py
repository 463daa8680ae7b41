"""Specs that stay active."""

import json
import os
import time
from datetime import datetime, timedelta

import pytest

from harness.jobs import copy_spec, drop, mapping_held, runs, status_of, until, until_waiting, wait

pytestmark = pytest.mark.parametrize("lake", ["local"], indirect=True)


def trigger_of(mount, name="job"):
    return json.loads((mount / f"control/jobs/{name}/trigger.json").read_text())


def is_active(mount, name="job"):
    return "trigger.json" in os.listdir(mount / f"control/jobs/{name}")


def until_run(mount, number, name="job"):
    """Gives its status once it has ended."""
    run = mount / f"control/jobs/{name}/{number}"
    until(run.exists)
    wait(run)
    return status_of(run)


def loader(lake, every):
    lake.put("in/0.csv", "id\n0\n")
    return (
        f"trigger: {{on_arrival: true, every: {every}}}\n"
        f"source: {{path: {lake.path('in/*.csv')}, incremental: true, columns: {{id: int64}}}}\n"
        f"target: {{path: {lake.path('out.csv')}, if_exists: append}}\n"
    )


def kill(lakegate, mount):
    lakegate.daemon.kill()
    lakegate.daemon.wait()
    lakegate.run("unmount", mount, status=1)


def test_a_file_written_or_moved_through_the_mount_is_loaded_without_waiting_for_a_poll(lakegate, lake):
    with lakegate.mount() as mount:
        assert wait(drop(mount, loader(lake, "1h")))[0] == 0
        assert trigger_of(mount)["trigger"] == "on arrival, looking every 1h"
        (mount / lake.path("in/1.csv")).write_text("id\n1\n")
        assert until_run(mount, 2)["rows_written"] == 1
        (mount / lake.path("2.csv")).write_text("id\n2\n")
        (mount / lake.path("2.csv")).rename(mount / lake.path("in/2.csv"))
        assert until_run(mount, 3)["rows_written"] == 1
    assert lake.get("out.csv").split() == b"id 0 1 2".split()


def test_a_poll_makes_a_run_only_if_it_finds_something(lakegate, lake):
    with lakegate.mount() as mount:
        wait(drop(mount, loader(lake, "100ms")))
        first = until(lambda: trigger_of(mount)["last_looked_at"])
        until(lambda: trigger_of(mount)["last_looked_at"] != first)
        assert runs(mount / "control") == [1]
        lake.put("1.csv", "id\n1\n")
        (lake.root / lake.base / "1.csv").rename(lake.root / lake.base / "in/1.csv")
        assert until_run(mount, 2)["rows_written"] == 1


def test_a_spec_can_wait_for_a_folder_that_is_not_there_yet(lakegate, lake):
    spec = loader(lake, "100ms").replace("in/", "later/")
    with lakegate.mount() as mount:
        wait(drop(mount, spec))
        until(lambda: trigger_of(mount)["last_looked_at"])
        assert runs(mount / "control") == [1]
        (mount / lake.path("in")).rename(mount / lake.path("later"))
        assert until_run(mount, 2)["rows_written"] == 1


def test_files_that_keep_arriving_during_runs_are_each_loaded_once(lakegate, lake):
    with lakegate.mount() as mount:
        drop(mount, loader(lake, "1h"))
        for number in range(1, 60):
            (mount / lake.path(f"in/{number}.part")).write_text(f"id\n{number}\n")
            (mount / lake.path(f"in/{number}.part")).rename(mount / lake.path(f"in/{number}.csv"))
            time.sleep(0.005)
        until(lambda: "out.csv" in lake.list() and len(lake.get("out.csv").split()) > 60)
    assert sorted(map(int, lake.get("out.csv").split()[1:])) == list(range(60))


def test_a_failing_run_is_retried_less_and_less_often_until_it_works(lakegate, lake):
    spec = loader(lake, "100ms")
    lake.put("in/bad.csv", "id\nnot a number\n")
    with lakegate.mount() as mount:
        drop(mount, spec)
        statuses = [until_run(mount, number) for number in range(1, 5)]
        assert {status["state"] for status in statuses} == {"failed"}
        ended, queued = datetime.fromisoformat(statuses[2]["finished_at"]), statuses[3]["queued_at"]
        assert (datetime.fromisoformat(queued) - ended).total_seconds() >= 0.39
        (mount / lake.path("in/bad.csv")).unlink()
        until(lambda: "out.csv" in lake.list())


def test_files_that_arrived_while_the_mount_was_dead_are_loaded_at_the_next(lakegate, lake):
    with lakegate.mount() as mount:
        wait(drop(mount, loader(lake, "1h")))
        kill(lakegate, mount)
    lake.put("in/1.csv", "id\n1\n")
    with lakegate.mount() as mount:
        assert until_run(mount, 2)["rows_written"] == 1


def test_periodic_runs_do_not_pile_up_behind_a_slow_one(lakegate, lake):
    with lakegate.mount() as mount:
        with mapping_held(lakegate, "job"):
            until_waiting(drop(mount, "trigger: {every: 100ms}\n" + copy_spec(lake)))
            time.sleep(0.4)
            assert runs(mount / "control") == [1]
        assert until_run(mount, 3)["state"] == "succeeded"


def test_a_remount_keeps_the_schedule_and_runs_nothing(lakegate, lake):
    with lakegate.mount() as mount:
        wait(drop(mount, "trigger: {every: 1h}\n" + copy_spec(lake)))
        before = trigger_of(mount)
    assert datetime.fromisoformat(before["next_at"]) - datetime.fromisoformat(before["active_since"]) == timedelta(
        hours=1
    )
    with lakegate.mount() as mount:
        assert trigger_of(mount) == before
    assert os.listdir(lakegate.state_dir / "jobs/job") == ["1"]


def test_a_trigger_outlives_a_kill_that_came_before_its_first_run(lakegate, lake):
    with mapping_held(lakegate, "job"), lakegate.mount() as mount:
        until_waiting(drop(mount, copy_spec(lake)))
        drop(mount, "trigger: {every: 100ms}\n" + copy_spec(lake))
        until((lakegate.state_dir / "jobs/job/2/ticket").exists)
        kill(lakegate, mount)
    with lakegate.mount() as mount:
        assert until_run(mount, 3)["state"] == "succeeded"


def test_cancelling_the_first_run_leaves_the_trigger_active(lakegate, lake):
    with lakegate.mount() as mount:
        with mapping_held(lakegate, "job"):
            drop(mount, copy_spec(lake))
            run = drop(mount, "trigger: {every: 1h}\n" + copy_spec(lake))
            (run / "cancel").write_text("\n")
        until(lambda: is_active(mount))


@pytest.mark.parametrize("end", ["remove", "rename", "empty", "plain", "invalid"])
def test_a_trigger_ends_with_its_file(lakegate, lake, end):
    with lakegate.mount() as mount:
        wait(drop(mount, "trigger: {every: 1h}\n" + copy_spec(lake)))
        assert is_active(mount)
        file = mount / "control/job.yaml"
        if end == "remove":
            file.unlink()
        elif end == "rename":
            file.rename(file.with_suffix(".off"))
        else:
            file.write_text({"empty": "", "plain": copy_spec(lake), "invalid": "trigger: {every: 1h}\n"}[end])
        wait(mount / "control/jobs/job/latest")
        assert not is_active(mount)
    assert os.listdir(lakegate.state_dir / "triggers") == []


def test_after_follows_each_success_of_the_named_mapping_however_it_ran(lakegate, lake):
    first = "name: orders\n" + copy_spec(lake)
    with lakegate.mount() as mount:
        wait(drop(mount, "trigger: {after: orders}\n" + copy_spec(lake, "second.csv")))
        wait(drop(mount, first, "first"))
        until_run(mount, 2)
        lakegate.run_spec(first)
        until_run(mount, 3)
        assert wait(drop(mount, first.replace("orders.csv", "missing.csv"), "first"))[0] == 1
    with lakegate.mount() as mount:
        assert runs(mount / "control") == [1, 2, 3]
    lakegate.run_spec(first)
    with lakegate.mount() as mount:
        until_run(mount, 4)


def test_a_cycle_of_after_is_refused(lakegate, lake):
    with lakegate.mount() as mount:
        for name, other in ["ab", "bc"]:
            assert wait(drop(mount, f"trigger: {{after: {other}}}\n" + copy_spec(lake, f"{name}.csv"), name))[0] == 0
        status, line = wait(drop(mount, "trigger: {after: a}\n" + copy_spec(lake), "c"))
        assert status == 1 and "c after a after b after c" in line
        assert not is_active(mount, "c")


def test_check_shows_the_trigger_and_run_runs_once(lakegate, lake):
    spec = lakegate.write_spec("trigger: {every: 90m}\n" + copy_spec(lake))
    assert "trigger    every 90m\n" in lakegate.run("check", spec).stdout
    lakegate.run("run", spec)
    assert not (lakegate.state_dir / "triggers").exists()


@pytest.mark.parametrize(
    ("trigger", "message"),
    [
        ("{}", "never fires"),
        ("{every: 0s}", "every"),
        ("{after: spec}", "another mapping"),
        ("{after: a, every: 1h}", "keep one"),
        ("{evry: 1h}", "did you mean every"),
    ],
)
def test_a_trigger_that_cannot_work_is_refused(lakegate, lake, trigger, message):
    spec = lakegate.write_spec(f"trigger: {trigger}\n" + copy_spec(lake))
    error = lakegate.run("check", spec, status=2).stderr
    assert "spec.yaml:1:" in error and message in error
