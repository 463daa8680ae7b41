"""Memory, freshness, and what is counted."""

import contextlib
import json
import os
import shutil
import subprocess
import time

import pytest

pytestmark = pytest.mark.parametrize("lake", ["adls"], indirect=True)
MIB = 1 << 20


def stats(point):
    return json.loads((point / "control/stats.json").read_text())


def fill(folder, count):
    folder.mkdir()
    for n in range(count):
        (folder / f"part-{n:05}.csv").touch()


def sparse(lake, name, size):
    lake.put(name, "")
    os.truncate(lake.folder / name, size)


def test_names_and_inodes_stay_inside_the_budget(lakegate, lake):
    lakegate.configure(lake=lake.connection(), settings={"memory": "2MiB", "freshness": "1h"})
    for n in range(20):
        fill(lake.folder / str(n), 300)
    with lakegate.mount() as point, open(point / lake.path("0/part-00000.csv")) as file:
        found = subprocess.run(["find", point / "lake", "-type", "f", "-size", "0"], capture_output=True, check=True)
        assert len(found.stdout.splitlines()) == 6000
        assert stats(point)["names_bytes"] < 0.75 * MIB
        assert os.readlink(f"/proc/self/fd/{file.fileno()}") == str(file.name)


def test_files_left_open_do_not_starve_a_reader(lakegate, lake):
    lakegate.configure(lake=lake.connection(), settings={"memory": "32MiB"})
    for n in range(13):
        sparse(lake, str(n), 32 * MIB)
    with lakegate.mount() as point, contextlib.ExitStack() as files:
        for n in range(12):
            files.enter_context(open(point / lake.path(str(n)), "rb")).read(2 * MIB)
        assert stats(point)["memory_bytes"] < 16 * MIB  # Read-ahead has 12; reads in flight come on top.
        time.sleep(1.1)
        before = stats(point)["requests"]
        (point / lake.path("12")).read_bytes()
        assert stats(point)["requests"] - before < 128  # The kernel makes 256 reads.


def test_prefetch_that_goes_unused_stops(lake, folder):
    sparse(lake, "f", 1000 * MIB)
    with open(folder / "f", "rb", buffering=0) as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_RANDOM)
        for n in range(1, 100):
            for step in range(4):
                os.pread(file.fileno(), 128 << 10, n * 10 * MIB + (step << 17))
    assert lake.server.stats()["bytes_out"] < 70 * MIB  # 50 are read.


@pytest.mark.parametrize("freshness", [0, 0.4])
def test_every_kind_of_change_shows_once_freshness_has_passed(lakegate, lake, freshness):
    lakegate.configure(lake=lake.connection(), settings={"freshness": f"{freshness * 1000:.0f}ms"})
    for name in ("longer", "same", "gone", "old/f"):
        lake.put(name, "one")
    with lakegate.mount() as point:
        folder = point / lake.path()
        assert len(os.listdir(folder)) == 4
        assert (folder / "same").read_text() == (folder / "old/f").read_text()
        for name, text in {"longer": "three", "same": "two", "new": "", "made/f": ""}.items():
            lake.put(name, text)
        (lake.folder / "gone").unlink()
        shutil.rmtree(lake.folder / "old")
        due = time.monotonic() + freshness * 1.1
        while time.monotonic() < due:  # Looking must not renew what is cached.
            for name in ("longer", "same", "gone", "old", "new"):
                (folder / name).exists()
        assert (folder / "longer").stat().st_size == 5
        assert (folder / "same").read_text() == "two"
        assert [(folder / name).exists() for name in ("gone", "old", "new", "made")] == [False, False, True, True]
        assert sorted(os.listdir(folder)) == ["longer", "made", "new", "same"]


def test_a_slow_listing_serves_ls_but_is_not_fresh_for_others(lakegate, lake):
    lakegate.configure(lake=lake.connection(), settings={"freshness": "500ms"})
    fill(lake.folder / "d", 300)
    with lakegate.mount() as point:
        folder = point / lake.path("d")
        lake.server.set(latency="100ms", page_size=50)
        listed = subprocess.run(["ls", "-l"], cwd=folder, capture_output=True, check=True)
        assert len(listed.stdout.splitlines()) == 301
        assert stats(point)["cache_misses"] < 12
        lake.put("d/part-00000.csv", "new")
        assert (folder / "part-00000.csv").stat().st_size == 3


def test_stats_count_in_all_and_by_connection(lakegate, lake):
    lakegate.configure(a=lake.connection(), b=lake.connection())
    with lakegate.mount() as point:
        (point / lake.path("f", "a")).write_text("12345")
        lake.server.fail_next("error", "put_blob")
        (point / lake.path("g", "b")).write_text("123")
        counts = stats(point)
    a, b = counts["connections"].values()
    assert (a["commits"], a["bytes_written"], a["retries"], b["commits"], b["retries"]) == (1, 5, 0, 1, 1)
    assert all(counts[name] == a[name] + b[name] for name in a)
