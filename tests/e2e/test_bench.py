"""tools/bench works from end to end, and its check of the outputs can fail."""

import subprocess
import sys

import pyarrow as pa
import pytest

from benchmark.agree import difference
from harness.paths import BUILD, REPO


@pytest.mark.parametrize("shape", ["orders", "readings"])
def test_lakegate_agrees_with_its_peers_on_every_job(lakegate, tmp_path, shape):
    done = subprocess.run(
        [sys.executable, "-m", "benchmark", "--shape", shape, "--size=tiny", "--rounds=1", "--data", tmp_path / "data"],
        env=lakegate.env | {"LAKEGATE_BUILD": str(BUILD), "PYTHONPATH": f"{REPO}/tools:{REPO}/tests"},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    assert done.stdout.count("outputs agree") == done.stdout.count("lake to lake") >= 3


def test_a_lost_row_or_a_changed_value_is_a_difference():
    expected = pa.table({"Id": [1, 2], "Zip": ["00501", None]})

    assert difference(expected, expected) is None
    assert difference(expected.slice(1), expected) == "1 rows against 2"
    assert difference(pa.table({"Id": [1, 2], "Zip": ["501", None]}), expected) == "other values in Zip"
