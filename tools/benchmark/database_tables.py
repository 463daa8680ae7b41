"""A database's table to Parquet, against Python scripts on the same ODBC driver."""

import contextlib
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from benchmark.measure import Command, Meter, timed
from benchmark.ours import lakegate

DATABASE_JOBS = {"postgresql-to-parquet": "postgresql", "mariadb-to-parquet": "mariadb"}
FULL_ROWS = 2_000_000
PEER = Path(__file__).with_name("database_peer.py")
CREATE = """CREATE TABLE orders (id bigint PRIMARY KEY, customer integer, region varchar(20), note varchar(60),
    amount decimal(12,2), weight double precision, day date, placed {moment})"""
FILL = """INSERT INTO orders SELECT seq, MOD(seq * 7919, 100003), CONCAT('region ', MOD(seq, 12)), MD5(CONCAT(seq)),
    MOD(seq * 104729, 9999991) / 100.0, MOD(seq * 31, 9973) / 8.0, DATE '2020-01-01' + {days},
    TIMESTAMP '2020-01-01 00:00:00' + {seconds} FROM {numbers}"""


@contextlib.contextmanager
def filled_database(kind: str, n_rows: int) -> Iterator[str]:
    """Gives its connection string. The clients are imported here, since the other jobs do without them."""
    from harness.database_servers import MariaDB, PostgreSQL
    from harness.databases import MariaDatabase, PostgresDatabase
    from harness.servers import address_of

    is_postgresql = kind == "postgresql"
    with contextlib.ExitStack() as stack:
        if "LAKEGATE_SERVERS" in os.environ:
            address = address_of(kind)
        else:
            address = stack.enter_context(PostgreSQL() if is_postgresql else MariaDB()).address
        database = stack.enter_context((PostgresDatabase if is_postgresql else MariaDatabase)(**address))
        database.execute(CREATE.format(moment="timestamp" if is_postgresql else "datetime"))
        if is_postgresql:
            numbers = f"generate_series(1::bigint, {n_rows}) seq"
            database.execute(FILL.format(days="MOD(seq, 999)::int", seconds="seq * INTERVAL '1s'", numbers=numbers))
            database.execute("VACUUM ANALYZE orders")
        else:
            numbers = f"seq_1_to_{n_rows}"
            database.execute(
                FILL.format(days="INTERVAL MOD(seq, 999) DAY", seconds="INTERVAL seq SECOND", numbers=numbers)
            )
        yield database.connection_string


def contenders(folder: Path, connection_string: str) -> dict[str, Command]:
    secret, output = folder / "secret", folder / "out.parquet"
    secret.touch(0o600)
    secret.write_text(connection_string)
    connection = {"type": "odbc", "connection_string": {"file": str(secret)}}
    config = {"state_dir": str(folder / "state"), "connections": {"erp": connection}}
    (folder / "config.yaml").write_text(json.dumps(config))
    (folder / "spec.yaml").write_text(json.dumps({"source": "erp/orders", "target": str(output)}))
    peers: dict[str, Command] = {way: [sys.executable, PEER, way, secret, output] for way in ("arrow-odbc", "pyodbc")}
    return {"lakegate run": lakegate(folder, "run", folder / "spec.yaml"), **peers}


def race_on_database(job: str, share: float, rounds: int, data: Path) -> None:
    n_rows = int(FULL_ROWS * share)
    print(f"\n{job}: {n_rows} rows of 8 columns, from a server on this machine")
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as scratch, filled_database(DATABASE_JOBS[job], n_rows) as secret:
        output, meter = Path(scratch, "out.parquet"), Meter(Path(scratch))
        ours, our_seconds = None, 0.0
        for name, command in contenders(Path(scratch), secret).items():
            samples = []
            for _ in range(rounds):
                output.unlink(missing_ok=True)
                samples.append(timed(meter.wrap(command))[0])
            seconds, table = statistics.median(samples), pq.read_table(output)
            if ours is None:
                ours, our_seconds = table, seconds
            if len(table) != n_rows or not table.cast(ours.schema).equals(ours):
                sys.exit(f"bench: {job}: the output of {name} differs")
            print(f"  {name}: {seconds:.2f} s ({seconds / our_seconds:.1f}x), {meter.peak_bytes() >> 20} MiB")
        fetches = [timed([sys.executable, PEER, "arrow-odbc", Path(scratch, "secret")])[1] for _ in range(rounds)]
        floor = statistics.median(map(float, fetches))
        print(f"  only fetching the rows, by arrow-odbc: {floor:.2f} s ({floor / our_seconds:.1f}x)")
