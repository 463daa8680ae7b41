"""A store that goes away. Nothing is timed: a deadline of an hour shows that a call did not wait for it."""

import contextlib
import errno
import json
import os
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.parametrize("lake", ["adls"], indirect=True)
MIB = 1 << 20
READ_IN_300_PLACES = """
import os, threading
for n in range(1, 301):
    threading.Thread(target=os.pread, args=(0, 10, n * 10 << 20)).start()
"""


def configure(lakegate, lake, deadline):
    other = lakegate.folder / "other"
    other.mkdir()
    (other / "f").write_bytes(b"x" * MIB)
    lakegate.configure(
        lake=lake.connection() | {"deadline": deadline},
        other={"type": "local", "root": str(other)},
        settings={"freshness": "0s"},
    )
    lake.put("f", b"a" * 4 * MIB)


def stats(point):
    return json.loads((point / "control/stats.json").read_text())


def await_requests(point, count):
    for _ in range(3000):
        if stats(point)["requests"] >= count:
            return
        time.sleep(0.01)
    pytest.fail("the calls did not all reach the store")


@contextlib.contextmanager
def hanging(server):
    """Yields a list for the programs that wait, which are ended afterwards."""
    programs = []
    server.set(down="hang")
    try:
        yield programs
    finally:
        server.set(down="off")
        for program in programs:
            program.kill()
            program.wait()


@pytest.mark.parametrize("how", ["hang", "refuse", "stopped"])
def test_calls_fail_as_errors_and_the_mount_recovers(lakegate, lake, how):
    configure(lakegate, lake, "300ms")
    with lakegate.mount() as point, open(point / lake.path("f"), "rb", buffering=0) as file:
        folder = point / lake.path()
        inside = os.open(folder, os.O_RDONLY)
        lake.server.stop() if how == "stopped" else lake.server.set(down=how)
        for call in (
            lambda: os.listdir(inside),
            lambda: os.stat("missing", dir_fd=inside),
            lambda: os.listdir(folder),
            lambda: os.pread(file.fileno(), 10, 2 * MIB),
        ):
            with pytest.raises(OSError) as failure:
                call()
            assert failure.value.errno in (errno.EIO, errno.ETIMEDOUT)
        os.close(inside)
        lake.server.start() if how == "stopped" else lake.server.set(down="off")
        assert os.listdir(folder) == ["f"]
        assert (folder / "f").read_bytes() == lake.get("f")


def test_the_kernels_own_retry_does_not_wait_again(lakegate, lake):
    configure(lakegate, lake, "300ms")
    with lakegate.mount() as point, open(point / lake.path("f"), "rb"):
        before = stats(point)["cache_misses"]
        with hanging(lake.server), pytest.raises(OSError):
            os.stat(point / lake.path())
        assert stats(point)["cache_misses"] == before + 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_waiting_program_can_be_stopped(lakegate, lake, stop):
    configure(lakegate, lake, "1h")
    with lakegate.mount() as point, open(point / lake.path("f"), "rb") as opened:
        file = point / lake.path("f")
        opened.seek(2 * MIB)
        with hanging(lake.server) as programs:
            for command in (["ls", file.parent], ["cat", file], ["cp", file, "copy"], ["stat", file], ["cat"]):
                before = stats(point)["requests"]
                programs.append(
                    subprocess.Popen(
                        command,
                        cwd=lakegate.folder,
                        stdin=opened,
                        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                    )
                )
                await_requests(point, before + 1)
                programs[-1].send_signal(stop)
                assert programs[-1].wait(20) == -stop


def test_calls_in_one_folder_wait_side_by_side(lakegate, lake):
    configure(lakegate, lake, "1h")
    with lakegate.mount() as point:
        before = stats(point)["requests"]
        with hanging(lake.server) as programs:
            programs += [subprocess.Popen(["stat", point / "lake" / name]) for name in ("one", "two")]
            await_requests(point, before + 2)
            programs[1].kill()
            programs[1].wait(20)


def test_hundreds_of_stuck_reads_hold_up_nothing_else(lakegate, lake):
    configure(lakegate, lake, "1h")
    os.truncate(lake.folder / "f", 4000 * MIB)
    with lakegate.mount() as point, open(point / lake.path("f"), "rb") as file:
        before = stats(point)["requests"]
        with hanging(lake.server) as programs:
            programs.append(subprocess.Popen([sys.executable, "-c", READ_IN_300_PLACES], stdin=file))
            await_requests(point, before + 300)
            subprocess.run(["ls", "-l", point, point / "control"], check=True, timeout=20)
            subprocess.run(["cp", point / "other/f", point / "other/g"], check=True, timeout=20)
        assert (lakegate.folder / "other/g").read_bytes() == b"x" * MIB


def test_a_wrong_key_mounts_nothing(lakegate, lake):
    lakegate.configure(lake=lake.connection() | {"auth": {"method": "shared_key", "key": "d3Jvbmc="}})
    point = lakegate.folder / "mnt"
    point.mkdir()
    assert "key" in lakegate.run("mount", point, status=1).stderr
    assert not os.path.ismount(point)
