"""rclone, a client that shares nothing with lakegate or the Python SDK, works against lakesim."""

import random
import shutil
import subprocess

import pytest

from harness.lakesim import Lakesim


@pytest.mark.skipif(not shutil.which("rclone"), reason="rclone is not installed")
@pytest.mark.parametrize("mode", ["adls", "flat"])
def test_rclone_lists_copies_moves_checks_and_deletes(tmp_path, mode):
    files = {"a b+c.txt": b"text", "d/é.bin": random.Random(1).randbytes(5_000_000), "d/e/empty": b""}
    for name, data in files.items():
        (tmp_path / "local" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "local" / name).write_bytes(data)
    sim = Lakesim.as_emulator(tmp_path / "lake", mode, page_size=2)

    def rclone(*arguments):
        options = ["--config=", "--retries=1", "--azureblob-use-emulator", f"--azureblob-endpoint={sim.endpoint}"]
        return subprocess.check_output(["rclone", *options, *arguments], cwd=tmp_path, text=True, timeout=60)

    def stored():
        return {
            str(path.relative_to(sim.root / "raw")): path.read_bytes() for path in sim.root.rglob("*") if path.is_file()
        }

    with sim:
        rclone("copy", "local", ":azureblob:raw/in")
        assert sorted(rclone("lsf", "-R", "--files-only", ":azureblob:raw/in").splitlines()) == sorted(files)
        rclone("move", ":azureblob:raw/in", ":azureblob:raw/out")
        assert stored() == {f"out/{name}": data for name, data in files.items()}
        rclone("check", "local", ":azureblob:raw/out")
        rclone("check", "--download", "local", ":azureblob:raw/out")
        rclone("delete", ":azureblob:raw")
        assert not stored()
