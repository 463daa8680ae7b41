"""Debian's PostgreSQL and MariaDB on loopback, each with one administrator who logs in by password."""

import secrets
import signal
from pathlib import Path
from typing import Any

import psycopg
import pymysql

from harness.daemon import Daemon
from harness.databases import USER, MariaDatabase, PostgresDatabase


class DatabaseServer(Daemon):
    """`address` is what the classes of harness.databases take."""

    gives_up_root = True

    def __init__(self) -> None:
        super().__init__()
        self.port = self.reserve_port()
        self.password = secrets.token_hex(12)

    @property
    def address(self) -> dict[str, Any]:
        return {"port": self.port, "password": self.password}


class PostgreSQL(DatabaseServer):
    stop_signal = signal.SIGINT  # SIGTERM waits for the clients to leave.
    kill_signal = signal.SIGQUIT  # SIGKILL leaves the backends and shared memory behind.

    def prepare(self) -> list[str]:
        installed = list(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not installed:
            raise RuntimeError("PostgreSQL is not installed: run `tools/install all`")
        initdb = max(installed, key=lambda path: float(path.parts[-3]))
        login = [f"--username={USER}", f"--pwfile={self.write('password', self.password)}", "--auth=scram-sha-256"]
        self.run([str(initdb), "--pgdata=data", "--no-sync", "--encoding=UTF8", "--locale=C.UTF-8", *login])
        listen = ["--listen_addresses=127.0.0.1", f"--port={self.port}", "--unix_socket_directories="]
        return [str(initdb.with_name("postgres")), "-D", "data", *listen, "--fsync=off", "--timezone=UTC"]

    def is_ready(self) -> bool:
        try:
            PostgresDatabase(**self.address).connect_to("postgres").close()
        except psycopg.OperationalError:
            return False
        return True


class MariaDB(DatabaseServer):
    def prepare(self) -> list[str]:
        common = ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-log-file-size=32M", "--skip-name-resolve"]
        self.run(["mariadb-install-db", *common, "--skip-test-db"])
        grant = f"GRANT ALL ON *.* TO {USER}@'127.0.0.1' IDENTIFIED BY '{self.password}' WITH GRANT OPTION;\n"
        return [
            "/usr/sbin/mariadbd",
            *common,
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            f"--socket={self.folder}/socket",
            f"--tmpdir={self.folder}",
            f"--init-file={self.write('login.sql', grant)}",
            "--character-set-server=utf8mb4",  # As in Debian's own configuration.
            "--default-time-zone=+00:00",
            "--innodb-flush-log-at-trx-commit=2",
        ]

    def is_ready(self) -> bool:
        try:
            MariaDatabase(**self.address).connect_to("mysql").close()
        except pymysql.OperationalError:
            return False
        return True
