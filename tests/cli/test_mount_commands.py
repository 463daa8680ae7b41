"""`lakegate mount` and `lakegate unmount`."""

import subprocess

import pytest

from harness.host import is_mounted
from harness.jobs import copy_spec, mapping_held, until, until_waiting
from harness.lakegate import TIMEOUT, require_fuse

pytestmark = pytest.mark.parametrize("lake", ["local"], indirect=True)


@pytest.fixture
def point(tmp_path):
    require_fuse()
    folder = tmp_path / "my lake"
    folder.mkdir()
    yield folder
    if is_mounted(folder):
        subprocess.run(["fusermount3", "-uz", folder], check=True)


def test_mount_returns_once_serving_and_unmount_needs_no_config(lakegate, lake, point):
    lakegate.config.rename(lakegate.folder / "other.yaml")
    lakegate.run("mount", "my lake", "--config", "other.yaml")
    (point / "control/job.yaml").write_text(copy_spec(lake))
    assert "succeeded" in (point / "control/jobs/job/latest/wait").read_text()
    assert "already mounted" in lakegate.run("mount", point, "--config", "other.yaml", status=1).stderr
    lakegate.run("unmount", "my lake/")
    assert not is_mounted(point)
    assert "job: run 1 succeeded" in (lakegate.state_dir / "mount.log").read_text()


def test_a_broken_connection_stops_the_mount(lakegate, lake, point, tmp_path):
    lakegate.configure(lake=lake.connection(), broken={"type": "local", "root": tmp_path / "absent"})
    assert "absent" in lakegate.run("mount", point, status=1).stderr
    assert not is_mounted(point)


def test_state_inside_the_mount_is_refused(lakegate, lake, point):
    lakegate.configure(lake=lake.connection(), settings={"state_dir": point / "state"})
    assert "state_dir" in lakegate.run("mount", point, status=2).stderr
    assert not is_mounted(point)


def test_a_missing_folder_is_a_wrong_call(lakegate, lake):
    assert "make the folder first" in lakegate.run("mount", "absent", status=2).stderr


def test_unmount_says_when_nothing_is_mounted(lakegate, lake, point):
    assert "not mounted" in lakegate.run("unmount", point, status=1).stderr


def test_a_mount_in_use_stays(lakegate, lake):
    with lakegate.mount() as mount, (mount / "control/stats.json").open():
        lakegate.run("unmount", mount, status=1)
        assert is_mounted(mount)


def test_unmount_waits_for_running_and_queued_jobs(lakegate, lake):
    with lakegate.mount() as mount:
        with mapping_held(lakegate, "job"):
            (mount / "control/job.yaml").write_text(copy_spec(lake, "first.csv"))
            (mount / "control/job.yaml").write_text(copy_spec(lake, "second.csv"))
            until_waiting(mount / "control/jobs/job/1")
            unmount = lakegate.start("unmount", mount)
            until(lambda: not is_mounted(mount))
            assert unmount.poll() is None
        assert unmount.wait(TIMEOUT) == 0
        assert lake.list() == ["first.csv", "orders.csv", "second.csv"]


def test_unmount_clears_a_dead_mount_and_does_not_call_it_stored(lakegate, lake):
    with lakegate.mount() as mount:
        lakegate.daemon.kill()
        lakegate.daemon.wait()
        assert "dead mount" in lakegate.run("mount", mount, status=1).stderr
        assert "had died" in lakegate.run("unmount", mount, status=1).stderr
        assert not is_mounted(mount)
