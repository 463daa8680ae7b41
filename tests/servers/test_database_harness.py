"""The databases and their ODBC drivers do what the database tests count on. lakegate has no part here."""

import contextlib
import shutil
import subprocess
import sys
import time
from pathlib import Path

import arrow_odbc
import pyodbc
import pytest

from harness.paths import REPO


def test_odbc_and_the_other_client_see_one_new_database(database):
    assert database.tables() == []
    database.create("100% odd", {"Item #": "integer", 'a"b`c': "varchar(20)"}, [(1, "it's é")])
    table = database.quote("100% odd")
    with contextlib.closing(pyodbc.connect(database.connection()["connection_string"], autocommit=True)) as odbc:
        assert [tuple(row) for row in odbc.execute(f"SELECT * FROM {table}")] == [(1, "it's é")]
        odbc.execute(f"INSERT INTO {table} VALUES (?, ?)", 2, None)
    assert database.read("100% odd") == [{"Item #": 1, 'a"b`c': "it's é"}, {"Item #": 2, 'a"b`c': None}]
    assert database.tables() == ["100% odd"]


def test_arrow_odbc_reads_a_table(database):
    database.create("t", {"n": "integer"}, [(7,)])
    (batch,) = arrow_odbc.read_arrow_batches_from_odbc("SELECT n FROM t", database.connection_string)
    assert batch.to_pylist() == [{"n": 7}]


@pytest.mark.parametrize("database", ["postgresql", "mariadb"], indirect=True)
def test_a_wrong_password_is_refused(database):
    with pytest.raises(pyodbc.Error, match="password"):
        pyodbc.connect(database.connection_string.replace(database.password, "wrong"))


def test_a_server_ends_when_its_starter_is_killed(servers):
    script = """
from harness.database_servers import PostgreSQL
with PostgreSQL() as server:
    print(server.folder, flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], cwd=REPO / "tests", **pipes) as starter:
        folder = Path(starter.stdout.readline().strip())
        running = folder / "data/postmaster.pid"
        assert running.exists()
        starter.kill()
        while running.exists():
            time.sleep(0.02)
    shutil.rmtree(folder)
