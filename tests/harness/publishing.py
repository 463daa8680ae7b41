"""Holding and killing a run as it publishes, and looking at what it leaves."""

import contextlib
import sqlite3
import subprocess

from harness.jobs import status_of, until
from harness.lakes import FolderLake


@contextlib.contextmanager
def stalled(lakegate, lake, spec, operation, after=0):
    """A run with that request held. Leaving the block kills it."""
    lake.server.reset_stats()
    lake.server.fail_next("stall", operation, after=after)
    process = lakegate.start("run", lakegate.write_spec(spec), stderr=subprocess.PIPE, text=True)
    try:
        until(lambda: process.poll() is not None or lake.server.stats()["faults"].get("stall"))
        assert process.poll() is None, process.stderr.read()
        yield process
    finally:
        process.kill()
        process.communicate()


def kill_at(*where, **options):
    with stalled(*where, **options):
        pass


def run_status(lakegate, number=1):
    return status_of(lakegate.state_dir / "jobs/spec" / str(number))


def query(lakegate, sql):
    with contextlib.closing(sqlite3.connect(lakegate.state_dir / "journal.db")) as journal, journal:
        return journal.execute(sql).fetchall()


def assert_nothing_is_pending(lakegate, lake):
    for table in ("publications", "staging", "actions", "changes"):
        assert query(lakegate, f"SELECT * FROM {table}") == []
    if isinstance(lake, FolderLake):
        assert list(lake.folder.rglob(".lakegate*")) == []
