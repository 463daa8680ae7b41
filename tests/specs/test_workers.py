"""Order and errors do not depend on how the work is shared out."""

import pyarrow.parquet as pq
import pytest

ROWS = range(1, 5001)


def tiny(threads):
    return {"LAKEGATE_SLICE_BYTES": "512", "LAKEGATE_THREADS": str(threads)}


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_rows_keep_their_order(lakegate, threads):
    (lakegate.folder / "in.csv").write_text("n\n" + "".join(f"{n}\n" for n in ROWS))
    lakegate.run_spec(
        {"source": "./in.csv", "steps": [{"filter": "n % 700 < 300"}], "target": "./out.parquet"}, env=tiny(threads)
    )
    assert pq.read_table(lakegate.folder / "out.parquet")["n"].to_pylist() == [n for n in ROWS if n % 700 < 300]


@pytest.mark.parametrize("threads", [1, 8])
def test_the_error_is_that_of_the_first_bad_row(lakegate, threads):
    (lakegate.folder / "in.csv").write_text("n\n" + "".join(f"{n}\n" for n in ROWS))
    steps = [{"expression": {"a": "IIF(n > 3001, ERROR('later'), 1)"}}, {"expression": {"b": "1 / (n - 3000)"}}]
    done = lakegate.run_spec({"source": "./in.csv", "steps": steps, "target": "./out.csv"}, status=1, env=tiny(threads))
    assert "in.csv:3001: " in done.stderr


@pytest.mark.parametrize("target", ["out.csv", "out.parquet"])
def test_a_zero_byte_source_is_zero_rows(lakegate, target):
    (lakegate.folder / "in.csv").touch()
    lakegate.run_spec({"source": "./in.csv", "steps": [{"filter": "a > 1"}], "target": f"./{target}"})
    out = lakegate.folder / target
    assert (out.read_bytes() == b"") if target == "out.csv" else (pq.read_table(out).num_rows == 0)
