"""tools/bench --mount works from end to end, with whichever peers are installed, and its checks can fail."""

import dataclasses
import shutil
import subprocess
import sys

import pytest

from benchmark import mount_race
from benchmark.mount_jobs import MOUNT_JOBS, from_source, in_lake
from harness.lakegate import require_fuse
from harness.paths import BUILD, REPO

TINY = ["--mount", "--size=tiny", "--network=direct", "--account=hierarchical"]


def bench(lakegate, *options):
    require_fuse()
    done = subprocess.run(
        [sys.executable, "-m", "benchmark", *TINY, "--data", lakegate.folder / "data", *options],
        env=lakegate.env | {"LAKEGATE_BUILD": str(BUILD), "PYTHONPATH": f"{REPO}/tools:{REPO}/tests"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "FAILED" not in done.stdout, done.stdout + done.stderr
    return done.stdout.partition("| Job |")[2]


def test_lakegate_does_every_job(lakegate):
    summary = bench(lakegate, "--contender=lakegate")

    assert [job.about for job in MOUNT_JOBS.values() if job.about not in summary] == []


@pytest.mark.parametrize("peer", ["rclone", "blobfuse2"])
def test_a_peer_reads_and_writes_with_each_of_its_settings(lakegate, peer):
    if not shutil.which(peer):
        pytest.skip(f"{peer} is not installed")

    summary = bench(lakegate, "--contender=lakegate", f"--program={peer}", "--job=find", "--job=random", "--job=write")

    assert "(waits)" in summary and "(defers)" in summary


@pytest.mark.parametrize(
    ("job", "act"),
    [
        ("cat", in_lake("cat * && stat --file-system --format=%T .")),
        ("write", from_source('mkdir "$1" && tr a b < large.bin > "$1/large.bin"')),
    ],
)
def test_a_wrong_result_fails_the_bench(tmp_path, monkeypatch, job, act):
    require_fuse()
    monkeypatch.setitem(MOUNT_JOBS, job, dataclasses.replace(MOUNT_JOBS[job], act=act))
    monkeypatch.setattr(sys, "argv", ["bench", *TINY, f"--job={job}", "--contender=lakegate", f"--data={tmp_path}"])

    with pytest.raises(SystemExit, match="lakegate failed a job"):
        mount_race.main()
