"""Appending to and merging into a Delta table on disk, beside delta-rs."""

import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import duckdb
from deltalake import DeltaTable, write_deltalake

from benchmark.generate import generate
from benchmark.measure import Meter, Sample, timed
from benchmark.ours import run_spec, write_config
from benchmark.report import MB
from benchmark.shapes import ORDERS

KEY = "Order_ID"
N_FILES = 8
OURS = "lakegate run"

# What each job does to the table, and the modes in which delta-rs can do it.
DELTA_JOBS = {"delta-append": ("append", ["append"]), "delta-merge": ("merge", ["merge", "streamed merge"])}


def prepare(mode: str, orders: Path, folder: Path) -> tuple[int, ...]:
    """Has delta-rs write `table`, and writes `feed.parquet`. Returns the fingerprint that the table should end with.

    The feed of an append is all the orders again. That of a merge changes a tenth of those in the newer half of the
    table, and adds as many."""
    with duckdb.connect() as db:
        db.read_parquet(str(orders)).create_view("orders")
        ((low, count),) = db.sql(f"SELECT min({KEY}), count(*) FROM orders").fetchall()
        for file in range(N_FILES):
            rows = db.sql(f"FROM orders WHERE ({KEY} - {low}) * {N_FILES} // {count} = {file}")
            write_deltalake(folder / "table", rows, mode="append")
        feed = expected = "FROM orders"
        if mode == "merge":
            chosen = f"FROM orders WHERE {KEY} % 10 = 0 AND {KEY} >= {low + count // 2}"
            changed, added = "Qty + 1 AS Qty", f"{KEY} + {count} AS {KEY}"
            feed = f"SELECT * REPLACE ({changed}) {chosen} UNION ALL SELECT * REPLACE ({added}) {chosen}"
            expected = f"FROM orders ANTI JOIN feed USING ({KEY})"
        db.sql(feed).write_parquet(str(folder / "feed.parquet"))
        db.read_parquet(str(folder / "feed.parquet")).create_view("feed")
        return fingerprint(db.sql(f"{expected} UNION ALL FROM feed"))


def fingerprint(rows: duckdb.DuckDBPyRelation) -> tuple[int, ...]:
    return tuple(rows.aggregate("count(*), sum(hash(*COLUMNS(*)))").fetchall()[0])


def ours(mode: str, feed: Path, folder: Path) -> Sample:
    target: dict[str, object] = {"path": str(folder / "table"), "format": "delta", "if_exists": mode}
    if mode == "merge":
        target["merge"] = {"keys": [KEY]}
    write_config(folder, {})
    (folder / "spec.yaml").write_text(json.dumps({"source": str(feed), "target": target}))
    return run_spec(folder, folder / "spec.yaml", folder / "table")


def theirs(mode: str, feed: Path, folder: Path) -> Sample:
    meter, script = Meter(folder), Path(__file__).with_name("delta_peer.py")
    _, printed = timed(meter.wrap([sys.executable, script, mode, feed, folder / "table", KEY]))
    return Sample(float(printed), meter.peak_bytes(), folder / "table")


def race_on_table(job: str, share: float, rounds: int, data: Path) -> None:
    mode, peer_modes = DELTA_JOBS[job]
    rows = round(ORDERS.rows * share)
    ways = {f"delta-rs {peer_mode}": (theirs, peer_mode) for peer_mode in peer_modes} | {OURS: (ours, mode)}
    samples: dict[str, list[Sample]] = {name: [] for name in ways}
    orders = generate(ORDERS, rows, "parquet", data)
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        start = Path(scratch)
        expected = prepare(mode, orders, start)
        for number in range(rounds + 1):
            for name, (way, its_mode) in ways.items():
                with tempfile.TemporaryDirectory(dir=data) as folder:
                    table = shutil.copytree(start / "table", Path(folder, "table"), copy_function=os.link)
                    sample = way(its_mode, start / "feed.parquet", Path(folder))
                    if number:
                        samples[name].append(sample)
                    elif fingerprint(duckdb.read_parquet(DeltaTable(table).file_uris())) != expected:
                        sys.exit(f"bench: {job}: the table that {name} left is wrong")
    print(f"\n{job} on a table of {rows} orders; outputs agree. The peak of delta-rs includes Python's\n")
    print_samples(samples)


def print_samples(samples: dict[str, list[Sample]]) -> None:
    seconds = {name: statistics.median(sample.seconds for sample in samples[name]) for name in samples}
    fastest_peer = min(seconds[name] for name in samples if name != OURS)
    print(f"| {'':30} | Seconds | Speed | Peak MB |\n|{'-' * 32}|--------:|------:|--------:|")
    for name, median in seconds.items():
        peak = max(sample.peak_bytes for sample in samples[name]) / MB
        print(f"| {name:30} | {median:7.2f} | {fastest_peer / median:4.2f}x | {peak:7.0f} |")
