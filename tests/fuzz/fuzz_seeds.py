"""fuzz_seeds.py TARGET FOLDER: writes small, sound inputs for a fuzz target to start from."""

import re
import sys
from pathlib import Path

from harness.paths import REPO
from harness.samples import random_table, write

FIELDS = ["s", "n", "amount", "x", "day", "at"]  # Those of expression.c.
TEXTS = {
    "csv": [
        'Sales 2024\r\n\r\nid;price;day\r\n1;"1.234,50";31.01.2024\r\n2;-0,5;01.02.2024\r\n',
        "\ufeffsep=|\nid|at|note\n1|2024-01-31T10:00:00+01:00|'x'\n2|2024-02-01 10:00:00.5|\n",
        'a\tb\r007\t1e10\r"x""y"\t1,000.5\r',
    ],
    "fixed": [
        "id  price   day\n1   19.99   2024-01-31\n2           2024-02-01\n3   Tromsø  \n" + "\n" * n for n in range(3)
    ],
    "json": ['{"count": 2, "rows": [{"a": "\\u00e9\\ud83d\\ude00\\n", "b": [1e400, -0.10]}, {"c": {"d": null}}]}'],
    "expression": [
        "IIF(n > 2 AND NOT s = 'it''s' OR x <> 1e3, -amount * 2 / 3 % 5, NULL) -- why",
        "DECODE(TRUE, day < '2026-01-02', s || \"s\", TO_CHAR(at, 'YYYY-MM-DD HH24:MI:SS.US'))",
        "TO_DATE('01/02/2024', 'DD/MM/YYYY') > ADD_TO_DATE(at, 'MM', n)",
    ],
}
SETTINGS = {
    "csv": [("csv", {})],
    "json": [("json", {}), ("jsonl", {})],
    "parquet": [
        ("parquet", {"compression": "none", "store_schema": False}),
        (
            "parquet",
            {"compression": "none", "store_schema": False, "use_dictionary": False, "data_page_version": "2.0"},
        ),
        ("parquet", {"compression": "snappy"}),
    ],
    "avro": [("avro", {"codec": codec}) for codec in ("null", "deflate", "snappy")],
    "orc": [
        ("orc", {"compression": "uncompressed", "dictionary_key_size_threshold": 1.0}),
        ("orc", {"compression": "uncompressed", "file_version": "0.11"}),
        ("orc", {"compression": "zlib"}),
    ],
}


def calls():
    """Each documented function, on fields of several types."""
    for name in sorted(set(re.findall(r"`([A-Z][A-Z_0-9]+)\(", (REPO / "docs/expressions.md").read_text()))):
        yield from (
            f"{name}({arguments})" for arguments in [*FIELDS, "s, 2", "s, s", "amount, n", "s, n, s", "at, 'DD'"]
        )


def write_seeds(target, folder, n_tables=8):
    folder.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate([*TEXTS.get(target, []), *(calls() if target == "expression" else [])]):
        (folder / f"text-{number}").write_bytes(text.encode())
    for number, (format_name, options) in enumerate(SETTINGS.get(target, []) * n_tables):
        table = random_table(number, [format_name], n_rows=12, n_fields=3)
        write(table, folder / f"table-{number}.{format_name}", **options)


if __name__ == "__main__":
    write_seeds(sys.argv[1], Path(sys.argv[2]))
