"""Making, moving and removing names, judged from the store."""

import errno
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest


def fails_with(number, call, *args):
    with pytest.raises(OSError) as failure:
        call(*args)
    return failure.value.errno == number


def test_folders_are_made_and_removed(lake, folder):
    (folder / "a/b").mkdir(parents=True)
    (folder / "a/b/f").write_text("x")
    assert lake.list() == ["a/b/f"]
    assert fails_with(errno.ENOTEMPTY, os.rmdir, folder / "a/b")
    shutil.rmtree(folder / "a")
    assert (lake.list(), os.listdir(folder)) == ([], [])


def test_a_folder_with_an_unsent_file_is_not_empty(folder):
    (folder / "a").mkdir()
    with open(folder / "a/f", "w"):
        assert fails_with(errno.ENOTEMPTY, os.rmdir, folder / "a")


def test_rename_replaces_and_keeps_odd_names(lake, folder):
    lake.put("a #1%.txt", "new")
    lake.put("b & é", "old")
    os.rename(folder / "a #1%.txt", folder / "b & é")
    assert (lake.list(), lake.get("b & é")) == (["b & é"], b"new")
    assert (folder / "b & é").read_text() == "new"


@pytest.mark.parametrize("stored", [[], ["from"], ["to"], ["from", "to"]], ids="+".join)
def test_an_open_file_follows_its_rename(lake, folder, stored):
    for name in stored:
        lake.put(name, "old")
    with open(folder / "from", "wb", buffering=0) as file:
        file.write(b"one")
        os.rename(folder / "from", folder / "to")
        file.write(b"two")
    assert (lake.list(), lake.get("to")) == (["to"], b"onetwo")


@pytest.mark.parametrize("lake", ["local", "adls", "onelake"], indirect=True)
def test_an_open_file_follows_its_folder(lake, folder):
    lake.put("a/f", "one")
    with open(folder / "a/f", "ab", buffering=0) as file:
        file.write(b"two")
        os.rename(folder / "a", folder / "b")
        file.write(b"three")
    assert (lake.list(), lake.get("b/f")) == (["b/f"], b"onetwothree")


@pytest.mark.parametrize("lake", ["azurite"], indirect=True)
def test_mv_does_not_copy_a_folder_from_under_a_writer(lake, folder):
    lake.put("a/f", "one")
    with open(folder / "a/f", "ab", buffering=0) as file:
        assert fails_with(errno.EBUSY, os.rename, folder / "a", folder / "b")
        file.write(b"two")
    assert (lake.list(), lake.get("a/f")) == (["a/f"], b"onetwo")


def test_mv_moves_a_tree(lake, folder):
    lake.put("a/deep/f", "x")
    subprocess.run(["mv", folder / "a", folder / "b"], check=True)
    assert lake.list() == ["b/deep/f"]
    assert (folder / "b/deep/f").read_text() == "x"


def test_an_unlinked_file_stays_usable_and_does_not_return(lakegate, lake):
    data = bytes(range(256)) * 8192
    lake.put("f", data)
    with lakegate.mount() as point, open(point / lake.path("f"), "r+b", buffering=0) as file:
        os.unlink(point / lake.path("f"))
        file.write(b"!")
        assert os.pread(file.fileno(), len(data), 0) == b"!" + data[1:]
    assert lake.list() == []


def test_a_symlink_survives_a_remount(lakegate, lake):
    with lakegate.mount() as point:
        os.symlink("some/where", point / lake.path("link"))
    with lakegate.mount() as point:
        assert os.readlink(point / lake.path("link")) == "some/where"


@pytest.mark.parametrize("lake", ["azurite", "adls", "onelake"], indirect=True)
@pytest.mark.parametrize("name", ["dot.", "back\\slash", "bell\a"])
def test_a_name_that_the_store_would_alter_is_refused(lake, folder, name):
    lake.put("f", "x")
    assert fails_with(errno.EINVAL, open, folder / name, "w")
    assert fails_with(errno.EINVAL, os.mkdir, folder / name)
    assert fails_with(errno.EINVAL, os.rename, folder / "f", folder / name)
    assert lake.list() == ["f"]


@pytest.mark.parametrize("lake", ["local"], indirect=True)
def test_the_top_folder_takes_no_changes_and_connections_are_separate(lakegate, lake):
    lakegate.configure(lake=lake.connection(), other=lake.connection())
    lake.put("f", "x")
    with lakegate.mount() as point:
        assert sorted(os.listdir(point)) == ["control", "lake", "other"]
        assert fails_with(errno.EPERM, os.mkdir, point / "new")
        assert fails_with(errno.EXDEV, os.rename, point / lake.path("f"), point / lake.path("g", "other"))


@pytest.mark.parametrize("lake", ["adls"], indirect=True)
def test_a_wait_on_a_dead_store_can_be_interrupted_and_the_mount_recovers(lake, folder):
    lake.put("a/f", "x")
    lake.server.stop()
    with subprocess.Popen(["ls", folder / "a"]) as waiting:
        while waiting.poll() is None and Path(f"/proc/{waiting.pid}/wchan").read_text() != "request_wait_answer":
            time.sleep(0.01)
        waiting.send_signal(signal.SIGTERM)
        assert waiting.wait(20) == -signal.SIGTERM
    lake.server.start()
    assert os.listdir(folder / "a") == ["f"]
