"""The fuzz targets still build and reach the parsers, and what once broke a parser no longer does."""

import random
import subprocess
from pathlib import Path

import pytest
from fuzz_seeds import SETTINGS, TEXTS, write_seeds

from harness.paths import BUILD

FINDINGS = Path(__file__).parent / "findings"


def replay(target, files):
    done = subprocess.run([BUILD / "tests/fuzz/replay", f"--target={target}", *files], capture_output=True)
    assert done.returncode == 0 and b"runtime error" not in done.stderr, done.stderr.decode(errors="replace")
    return [int(rows) for rows in done.stdout.split()]


@pytest.mark.parametrize("target", sorted(SETTINGS | TEXTS))
def test_a_target_reads_its_seeds_and_survives_damaged_ones(target, tmp_path):
    write_seeds(target, tmp_path, n_tables=1)
    seeds = sorted(tmp_path.iterdir())
    assert any(replay(target, seeds))

    dice, damaged = random.Random(target), [tmp_path / f"damaged-{number}" for number in range(60)]
    for path in damaged:
        content = bytearray(dice.choice(seeds).read_bytes())
        content[dice.randrange(len(content))] = dice.randrange(256)
        path.write_bytes(content)
    replay(target, [*damaged, *FINDINGS.glob(f"*.{target}")])
