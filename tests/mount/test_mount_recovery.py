"""What a crash, a signal or a failed commit does to written bytes. All is judged from the store and state_dir."""

import contextlib
import errno
import itertools
import json
import os
import random
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.lakegate import TIMEOUT, Lakegate

KIB, MIB = 1 << 10, 1 << 20
KILLS = int(os.environ.get("LAKEGATE_KILLS", "6"))
on_adls = pytest.mark.parametrize("lake", ["adls"], indirect=True)


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def staged(lakegate):
    return list(lakegate.state_dir.glob("staged/v1/*/*"))


def recovered(lakegate):
    """Content by path, without the dated folder."""
    top = lakegate.state_dir / "recovered"
    return {"/".join(f.relative_to(top).parts[1:]): f.read_bytes() for f in top.rglob("*") if f.is_file()}


def is_committing(lakegate):
    return any(f.read_bytes().startswith(b"committing") for f in staged(lakegate) if f.suffix)


@contextlib.contextmanager
def doomed_mount(lakegate):
    """A mount that is killed at the end of the block. Yields its folder, and a list of files to close after that."""
    files = []
    with lakegate.mount(status=1) as point:
        yield point, files
        lakegate.daemon.kill()
        lakegate.daemon.wait()
        for file in files:
            with contextlib.suppress(OSError):
                file.close()


def crash_while_committing(lakegate, lake, data, mode="wb", operation="put_blob"):
    """Leaves a begun commit of `f` that the store has not taken."""
    with ThreadPoolExecutor() as pool, doomed_mount(lakegate) as (point, files):
        file = (point / lake.path("f")).open(mode, buffering=0)
        files.append(file)
        file.write(data)
        os.fchmod(file.fileno(), 0o640)
        lake.server.fail_next("stall", operation)
        pool.submit(os.fsync, file.fileno())
        wait_for(lambda: is_committing(lakegate) and lake.server.stats()["faults"].get("stall"))


@on_adls
@pytest.mark.parametrize(("size", "operation"), [(0, "put_blob"), (10, "put_blob"), (9 * MIB, "put_block_list")])
def test_a_begun_commit_is_finished_by_the_next_mount(lakegate, lake, size, operation):
    old = random.Random(1).randbytes(size)
    if old:
        lake.put("f", old)
    crash_while_committing(lakegate, lake, b"new", "ab", operation)
    with lakegate.mount() as point:
        assert lake.get("f") == old + b"new"
        assert (point / lake.path("f")).stat().st_mode & 0o777 == 0o640
    assert (staged(lakegate), recovered(lakegate)) == ([], {})


@on_adls
def test_a_commit_that_had_landed_is_known_by_its_tag(lakegate, lake, tmp_path):
    crash_while_committing(lakegate, lake, b"new")
    shutil.copytree(lakegate.state_dir / "staged", tmp_path / "copy")
    with lakegate.mount():
        shutil.copytree(tmp_path / "copy", lakegate.state_dir / "staged", dirs_exist_ok=True)
    lake.server.reset_stats()
    with lakegate.mount():
        assert "put_blob" not in lake.server.stats()["operations"]
    assert (lake.get("f"), staged(lakegate), recovered(lakegate)) == (b"new", [], {})


@on_adls
def test_a_replay_loses_to_a_later_writer(lakegate, lake):
    crash_while_committing(lakegate, lake, b"ours")
    lake.put("f", "theirs")
    with lakegate.mount(status=1):
        assert (lake.get("f"), recovered(lakegate)) == (b"theirs", {"lake/raw/f": b"ours"})


@on_adls
@pytest.mark.parametrize("damage", ["zeros", "short", "record"])
def test_what_a_power_cut_damaged_is_not_published(lakegate, lake, damage):
    crash_while_committing(lakegate, lake, b"whole")
    content, record = sorted(staged(lakegate))
    if damage == "record":
        record.write_bytes(record.read_bytes().replace(b"raw/f", b"raw/g"))
    else:
        content.write_bytes(b"wh\0\0\0" if damage == "zeros" else b"wh")
    with lakegate.mount(status=None):
        assert (lake.list(), list(recovered(lakegate))) == ([], ["unnamed/1" if damage == "record" else "lake/raw/f"])


@on_adls
def test_a_commit_waits_for_its_own_store_to_take_it(lakegate, lake, tmp_path):
    crash_while_committing(lakegate, lake, b"new")
    (tmp_path / "other/raw").mkdir(parents=True)
    lakegate.configure(lake={"type": "local", "root": tmp_path / "other"})
    with lakegate.mount():
        assert not (tmp_path / "other/raw/f").exists()

    lakegate.configure(lake=lake.connection() | {"deadline": "200ms"})
    lake.server.fail_next("error", "put_blob", count=1000)
    with lakegate.mount(status=1):
        assert lake.list() == []
    lake.server.set(aim_count=0)
    with lakegate.mount():
        assert (lake.get("f"), recovered(lakegate)) == (b"new", {})


@on_adls
def test_open_files_are_recovered_under_their_latest_paths(lakegate, lake):
    lake.put("log", "old")
    with doomed_mount(lakegate) as (point, files):
        folder = point / lake.path()
        (folder / "a").mkdir()
        for name in ["a/half", "log", "unlinked", "synced"]:
            files.append((folder / name).open("ab", buffering=0))
            files[-1].write(b"new")
        os.fsync(files[-1].fileno())
        (folder / "unlinked").unlink()
        (folder / "a/half").rename(folder / "a/50% é\u00a0.csv")
        (folder / "a").rename(folder / "b")
    with lakegate.mount() as point:
        assert json.loads((point / "control/stats.json").read_text())["failed_commits"] == 2
    assert recovered(lakegate) == {"lake/raw/b/50% é\u00a0.csv": b"new", "lake/raw/log.from-byte-3": b"\0\0\0new"}
    assert (lake.list(), lake.get("log"), staged(lakegate)) == (["log", "synced"], b"old", [])
    assert "lake/raw/log was not stored" in (lakegate.folder / "mount.log").read_text()


@on_adls
def test_a_second_mount_leaves_a_live_ones_files_alone(lakegate, lake, tmp_path):
    second = Lakegate(tmp_path / "second")
    second.state_dir = lakegate.state_dir
    second.configure(lake=lake.connection())
    with lakegate.mount() as point, (point / lake.path("f")).open("wb", buffering=0) as file:
        file.write(b"live")
        with second.mount():
            assert (len(staged(lakegate)), recovered(lakegate)) == (2, {})
    assert lake.get("f") == b"live"


def test_the_first_format_of_state_dir_still_opens(lakegate):
    """Never change the sample. Its connection's root goes through /proc, to have the same URL on every machine."""
    shutil.copytree(Path(__file__).parent / "state-v1", lakegate.state_dir)
    store = lakegate.folder / "store"
    store.mkdir()
    lakegate.configure(disk={"type": "local", "root": "/proc/self/cwd/store"})
    with lakegate.mount():
        assert {file.name: file.read_bytes() for file in store.iterdir()} == {"whole": b"whole\n"}
    assert (recovered(lakegate), staged(lakegate)) == ({"disk/in/a b.log.from-byte-2": b"\0\0open\n"}, [])


@on_adls
@pytest.mark.parametrize("how", ["unmount", "signal"])
def test_stopping_waits_for_commits_under_way(lakegate, lake, how):
    with ThreadPoolExecutor() as pool, lakegate.mount() as point:
        file = (point / lake.path("f")).open("wb", buffering=0)
        lake.server.set(latency="300ms")
        if how == "unmount":
            file.close()  # A bare create is committed after this returns.
        else:
            file.write(b"new")
            pool.submit(file.close)
            wait_for(lambda: is_committing(lakegate) or lake.list())
            lakegate.daemon.terminate()
            assert lakegate.daemon.wait(TIMEOUT) == 0
    assert lake.get("f") == (b"new" if how == "signal" else b"")


@on_adls
def test_close_reports_a_failed_upload(lakegate, lake):
    lakegate.configure(lake=lake.connection() | {"deadline": "200ms"})
    with lakegate.mount(status=1) as point:
        lake.server.fail_next("error", "put_blob", count=1000)
        with pytest.raises(OSError) as failure:
            (point / lake.path("f")).write_bytes(b"unsent")
    assert (failure.value.errno, lake.list(), recovered(lakegate)) == (errno.EIO, [], {"lake/raw/f": b"unsent"})


@on_adls
@pytest.mark.parametrize(
    ("fault", "operation"), [("corrupt", "put_block"), ("cut", "put_block"), ("void", "put_block_list")]
)
def test_streamed_blocks_show_only_whole_and_right(lakegate, lake, fault, operation):
    lakegate.configure(lake=lake.connection(), settings={"memory": "8MiB"})
    data = random.Random(2).randbytes(2 * MIB)
    lake.put("f", "old")
    with lakegate.mount() as point, (point / lake.path("f")).open("wb", buffering=0) as file:
        lake.server.fail_next(fault, operation)
        file.write(data)
        wait_for(lambda: lake.server.stats()["operations"].get("put_block", 0) >= 8)
        assert lake.get("f") == b"old"
    assert lake.get("f") == data and lake.server.stats()["faults"][fault] == 1


class Writer:
    """Changes one file at random. The store must hold `acknowledged`, or else `attempted`: each a name and content."""

    def __init__(self, name):
        self.stem, self.random, self.steps = name, random.Random(name), itertools.count()
        self.acknowledged = self.attempted = None
        self.unsent = None  # An offset, and the bytes that write() has taken there since the last commit.
        self.done = 0

    def write(self, folder):
        name, old = self.acknowledged or (self.stem, b"")
        how = self.random.choice(["new", "append", "inside"]) if 0 < len(old) < 2 * MIB else "new"
        data = self.random.randbytes(self.random.choice([10, 5000, 700 * KIB]))
        at = {"new": 0, "append": len(old), "inside": self.random.randrange(len(old) + 1)}[how]
        self.attempted = name, (data if how == "new" else old[:at] + data + old[at + len(data) :])
        with (folder / name).open({"new": "wb", "append": "ab", "inside": "r+b"}[how], buffering=0) as file:
            file.seek(at)
            for start in range(0, len(data), 100 * KIB):
                piece = data[start : start + 100 * KIB]
                if file.write(piece) < len(piece):
                    raise OSError("a short write")
                self.unsent = at, data[: start + len(piece)]
                time.sleep(0.001)

    def run(self, folder):
        with contextlib.suppress(OSError):
            while True:
                if self.acknowledged and self.random.random() < 0.25:
                    self.attempted = f"{self.stem}-{next(self.steps)}", self.acknowledged[1]
                    (folder / self.acknowledged[0]).rename(folder / self.attempted[0])
                else:
                    self.write(folder)
                self.acknowledged, self.unsent = self.attempted, None
                self.done += 1

    def check(self, lake, kept):
        found = [(name, lake.get(name)) for name in lake.list() if name.startswith(self.stem)]
        now = found[0] if found else None
        is_whole = len(found) <= 1 and now in (self.acknowledged, self.attempted)
        assert is_whole, f"{self.stem} is torn or lost"
        if self.unsent and now != self.attempted:
            at, data = self.unsent
            assert any(self.stem in name and copy[at : at + len(data)] == data for name, copy in kept.items())
        self.acknowledged = self.attempted = now
        self.unsent = None


@on_adls
def test_kills_at_random_moments_lose_and_tear_nothing(lakegate, lake):
    lakegate.configure(lake=lake.connection(), settings={"memory": "8MiB"})  # Blocks of 256 KiB.
    lake.server.set(latency="3ms")
    moments, writers = random.Random(3), [Writer(f"w{i}") for i in range(4)]
    for kill in range(KILLS + 1):
        with lakegate.mount(status=None) as point:
            for writer in writers:
                writer.check(lake, recovered(lakegate))
            assert staged(lakegate) == []
            shutil.rmtree(lakegate.state_dir / "recovered", ignore_errors=True)
            if kill == KILLS:
                break
            threads = [threading.Thread(target=w.run, args=[point / lake.path()]) for w in writers]
            for thread in threads:
                thread.start()
            time.sleep(moments.uniform(0.01, 0.15))
            assert all(thread.is_alive() for thread in threads)
            lakegate.daemon.kill()
            for thread in threads:
                thread.join()
            subprocess.run(["fusermount3", "-uz", point], check=True)
    log = (lakegate.folder / "mount.log").read_text()
    assert "someone else" not in log and "damaged" not in log
    print(f"{sum(w.done for w in writers)} changes, {log.count('finished the')} replays, {log.count('kept in')} kept")
