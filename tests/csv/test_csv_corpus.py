"""Public CSV files, against Python's csv module."""

import csv
import io

import pytest

from harness.paths import SHARED

FILES = sorted((SHARED / "corpus/csv").rglob("*.csv"))
KEYS = {
    "11111-01-01-4.csv": {
        "encoding": "windows-1252",
        "delimiter": ";",
        "header": 0,
        "first_data_row": 7,
        "footer_rows": 4,
    },
    "excel_pasting.csv": {"footer_rows": 0},
    "utf-16le_encoded.csv": {"encoding": "UTF-16"},
}
TITLES = {"excel_pasting.csv": 2, "mixedGLB.csv": 2}


def filled(text, delimiter=","):
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    return [row for row in rows if any(row)]


@pytest.mark.skipif(not FILES, reason="the public test files are absent")
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_public_file_reads_as_python_reads_it_and_survives_a_rewrite(lakegate, reader, path):
    keys = KEYS.get(path.name, {})
    expected = filled(path.read_bytes().decode(keys.get("encoding", "utf-8-sig")), keys.get("delimiter", ","))
    start = keys.get("first_data_row", 0) - 1 if keys.get("header") == 0 else TITLES.get(path.name, 0) + 1
    expected = expected[start : len(expected) - keys.get("footer_rows", 0)]

    table = reader.table(path.read_bytes(), infer_types=False, **keys)
    rows = [[cell or "" for cell in row.values()] for row in table.to_pylist()]
    assert rows == [row[: table.num_columns] for row in expected]
    assert not any(any(row[table.num_columns :]) for row in expected)

    lakegate.run_spec({"source": {"path": "./in.csv", **keys}, "target": "./again.csv"})
    assert filled((lakegate.folder / "again.csv").read_bytes().decode())[1:] == rows
