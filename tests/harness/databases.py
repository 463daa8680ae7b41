"""The other end of a database test: a new, empty database, and a client for it that does not go through ODBC."""

import contextlib
import sqlite3
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import psycopg
import pymysql

USER = "alice"


class Database:
    """Exists for the length of a `with` block. `client` is a DB-API connection that commits each statement."""

    kind: str
    connection_string: str
    quote_mark = '"'
    placeholder = "%s"
    tables_query: str

    def connect(self) -> Any:
        """Another client, which the caller closes."""
        raise NotImplementedError

    def __enter__(self) -> Self:
        self.client = self.connect()
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()

    def connection(self) -> dict[str, str]:
        """The body of an entry under `connections:`."""
        return {"type": "odbc", "connection_string": self.connection_string}

    def quote(self, name: str) -> str:
        return self.quote_mark + name.replace(self.quote_mark, self.quote_mark * 2) + self.quote_mark

    def execute(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Runs one statement, with `placeholder` for each parameter, and gives its rows."""
        with contextlib.closing(self.client.cursor()) as cursor:
            cursor.execute(sql, *([parameters] if parameters else []))
            return list(cursor.fetchall()) if cursor.description else []

    def create(self, table: str, columns: dict[str, str], rows: Sequence[Sequence[object]] = ()) -> None:
        """`columns` gives each name its SQL type."""
        declared = ", ".join(f"{self.quote(name)} {kind}" for name, kind in columns.items())
        self.execute(f"CREATE TABLE {self.quote(table)} ({declared})")
        self.insert(table, rows)

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if not rows:
            return
        name = self.quote(table).replace("%", "%%") if self.placeholder == "%s" else self.quote(table)
        with contextlib.closing(self.client.cursor()) as cursor:
            cursor.execute("BEGIN")
            cursor.executemany(f"INSERT INTO {name} VALUES ({', '.join([self.placeholder] * len(rows[0]))})", rows)
            cursor.execute("COMMIT")

    def read(self, table: str) -> list[dict[str, Any]]:
        """The table's rows, in the order of its first column."""
        with contextlib.closing(self.client.cursor()) as cursor:
            cursor.execute(f"SELECT * FROM {self.quote(table)} ORDER BY 1")
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def tables(self) -> list[str]:
        return sorted(name for (name,) in self.execute(self.tables_query))


class SqliteDatabase(Database):
    kind = "sqlite"
    placeholder = "?"
    tables_query = "SELECT name FROM sqlite_master WHERE type = 'table'"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.connection_string = f"Driver={{SQLite3}};Database={path}"

    def connect(self) -> Any:
        return sqlite3.connect(self.path, isolation_level=None)


class ServedDatabase(Database):
    driver: str
    options = ""
    own_database: str

    def __init__(self, port: int, password: str) -> None:
        self.port, self.password = port, password
        self.name = f"test_{uuid.uuid4().hex[:12]}"
        self.connection_string = (
            f"Driver={{{self.driver}}};Server=127.0.0.1;Port={port};Database={self.name};"
            f"Uid={USER};Pwd={password}{self.options}"
        )

    def connect_to(self, name: str) -> Any:
        raise NotImplementedError

    def drop(self, cursor: Any) -> None:
        """Drops the database, whoever is still in it."""
        raise NotImplementedError

    def connect(self) -> Any:
        return self.connect_to(self.name)

    def __enter__(self) -> Self:
        with self.connect_to(self.own_database) as administrator:
            administrator.cursor().execute(f"CREATE DATABASE {self.name}")
        return super().__enter__()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        with self.connect_to(self.own_database) as administrator:
            self.drop(administrator.cursor())


class PostgresDatabase(ServedDatabase):
    kind = "postgresql"
    driver = "PostgreSQL Unicode"
    options = ";CommLog=0"  # Debian sets the driver to log every statement in /tmp.
    own_database = "postgres"
    tables_query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"

    def connect_to(self, name: str) -> Any:
        login: dict[str, Any] = {"user": USER, "password": self.password, "gssencmode": "disable"}
        return psycopg.connect(hostaddr="127.0.0.1", port=self.port, dbname=name, autocommit=True, **login)

    def drop(self, cursor: Any) -> None:
        cursor.execute(f"DROP DATABASE {self.name} WITH (FORCE)")


class MariaDatabase(ServedDatabase):
    kind = "mariadb"
    driver = "MariaDB Unicode"
    own_database = "mysql"
    quote_mark = "`"
    tables_query = "SHOW TABLES"

    def connect_to(self, name: str) -> Any:
        login: dict[str, Any] = {"user": USER, "password": self.password, "ssl_disabled": True}
        return pymysql.connect(host="127.0.0.1", port=self.port, database=name, autocommit=True, **login)

    def drop(self, cursor: Any) -> None:
        cursor.execute("SELECT id FROM information_schema.processlist WHERE db = %s", [self.name])
        for session in cursor.fetchall():
            with contextlib.suppress(pymysql.OperationalError):  # It has just left.
                cursor.execute("KILL %s", session)
        cursor.execute(f"DROP DATABASE {self.name}")
