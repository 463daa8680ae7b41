"""Tables, views and queries as sources, judged against each database's own client."""

import datetime as dt
import random
import signal
import struct
import time
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest

served = pytest.mark.parametrize("database", ["postgresql", "mariadb"], indirect=True)
BINARY = {"postgresql": "bytea", "mariadb": "longblob", "sqlite": "blob"}
LONG_TEXT = {"postgresql": "text", "mariadb": "longtext", "sqlite": "text"}


class Loader:
    def __init__(self, lakegate, database, folder):
        self.lakegate, self.database, self.out = lakegate, database, folder / "out.parquet"
        lakegate.configure(db=database.connection())

    def spec(self, source, **more):
        source = {"path": "db", "query": source} if isinstance(source, str) and " " in source else source
        target = {"path": str(self.out), "if_exists": "overwrite"}
        return {"field_names": "keep", "source": source, **more, "target": target}

    def rows(self, source, *args, env=None, **more):
        self.lakegate.run_spec(self.spec(source, **more), *args, env=env)
        return [tuple(row.values()) for row in pq.read_table(self.out).to_pylist()]

    def failure(self, source, *args, status=1, **more):
        return self.lakegate.run_spec(self.spec(source, **more), *args, status=status).stderr

    def check(self, source, **more):
        return self.lakegate.run("check", self.lakegate.write_spec(self.spec(source, **more))).stdout


@pytest.fixture
def load(lakegate, database, tmp_path):
    return Loader(lakegate, database, tmp_path)


def test_awkward_names_and_values_are_read_unchanged(load, database):
    names = ["Item #", "order", 'a"b', "c`d.e?@'", "é漢"]
    values = ["O'Brien", 'say "hi"', "'; DROP TABLE t; --", "a\\b\r\n", "😀𝄞é", "", None, " x ", "X'41'", "3:-"]
    database.create("t", dict.fromkeys(names, "varchar(40)"), [[value] * len(names) for value in values])
    for source in ("db/t", "SELECT * FROM t"):
        assert load.rows(source) == database.execute("SELECT * FROM t")
        assert pq.read_schema(load.out).names == names


def test_a_table_is_found_as_people_type_it(load, database):
    database.create("Orders", {"id": "integer"}, [[1]])
    database.execute(f"CREATE VIEW recent AS SELECT * FROM {database.quote('Orders')}")
    schema = {"postgresql": "PUBLIC", "sqlite": "main"}.get(database.kind) or database.name
    for path in ("db/Orders", "db/orders", f"db/{schema}/ORDERS", "db/Recent"):
        assert load.rows(path) == [(1,)]
    assert "db/order: not found" in load.failure("db/order")
    if database.kind != "sqlite":
        database.create("ORDERS", {"id": "integer"}, [[2]])
        assert load.rows("db/ORDERS") == [(2,)]
        assert "could be" in load.failure("db/orders", status=2)


def test_doubles_and_integers_keep_every_bit(load, database):
    rng = random.Random(1)
    doubles = [x for x in struct.unpack("3000d", rng.randbytes(24000)) if abs(x) < float("inf")] + [0.1 + 0.2]
    rows = [(rng.randrange(-(2**63), 2**63), x) for x in doubles]
    database.create("t", {"i": "bigint", "x": "double precision"}, rows)
    assert load.rows("db/t") == rows


MOMENT = dt.datetime(2021, 10, 31, 0, 30, 0, 123456)
INSTANT = MOMENT.replace(tzinfo=dt.UTC)
COMMON = [
    ("decimal(12,2)", "-1234567890.12", Decimal("-1234567890.12")),
    ("date", "'0001-01-01'", dt.date.min),
    ("time(6)", "'23:59:59.999999'", dt.time.max),
]
TYPES = {
    "postgresql": [
        ("numeric", "12345678901234567890.123456789012", Decimal("12345678901234567890.123456789012")),
        ("boolean", "true", True),
        ("real", "16777215", 16777215.0),
        ("money", "1234.5", Decimal("1234.50")),
        ("timestamp", f"'{MOMENT}'", MOMENT),
        ("timestamptz", f"'{INSTANT}'", INSTANT),
        ("uuid", f"'{uuid.UUID(int=0xABC)}'", str(uuid.UUID(int=0xABC))),
        ("jsonb", "'[1]'", "[1]"),
        ("char(3)", "'a'", "a  "),
        ("timetz", "'10:00+02'", "10:00:00+02"),
    ],
    "mariadb": [
        ("decimal(65,30)", "123456789012.5", Decimal("123456789012.5")),
        ("bigint unsigned", "18446744073709551615", Decimal(2**64 - 1)),
        ("int unsigned", "4294967295", 2**32 - 1),
        ("bit(1)", "1", True),
        ("bit(9)", "257", b"\1\1"),
        ("float", "16777215", 16777215.0),
        ("datetime(6)", f"'{MOMENT}'", MOMENT),
        ("timestamp(6) null", f"'{MOMENT}'", INSTANT),
        ("varchar(3) character set latin1", "'é'", "é"),
        ("json", "'[1]'", "[1]"),
        ("year", "2020", 2020),
    ],
    "sqlite": [
        ("boolean", "1", True),
        ("datetime", f"'{MOMENT}'", MOMENT),
        ("numeric", "1.5", 1.5),
        ("", "7", 7),
        ("text", "'a' || char(0) || 'b'", "a\0b"),
    ],
}


@pytest.mark.parametrize("key", ["primary key", ""])
def test_types_are_exact_whatever_the_sessions_zone_and_charset(load, database, key):
    kinds, literals, values = zip(("integer " + key, "1", 1), *COMMON, *TYPES[database.kind], strict=True)
    database.create("t", {f"c{i}": kind for i, kind in enumerate(kinds)})
    database.execute(f"INSERT INTO t VALUES ({', '.join(literals)})")
    database.execute("INSERT INTO t (c0) VALUES (2)")
    if database.kind == "postgresql":
        database.execute(f"ALTER DATABASE {database.name} SET timezone = 'Europe/Oslo'")
    if database.kind == "mariadb":
        database.connection_string += ";CHARSET=latin1;INITSTMT=SET time_zone='+05:30'"
        load.lakegate.configure(db=database.connection())
    for source in ("db/t", "SELECT * FROM t", "SELECT * FROM t ORDER BY c0"):
        assert load.rows(source, env={"LC_ALL": "C"}) == [values, (2, *[None] * (len(values) - 1))]


@pytest.mark.parametrize("key", ["primary key", ""])
def test_long_values_are_never_cut(load, database, key):
    rng = random.Random(2)
    sizes = [0, 255, 256, 1023, 1024, 1025, 32768, 300_000] + [3] * 300 + [70_000, 5]
    rows = [(i, "😀" * (size // 4) + "x" * (size % 4), rng.randbytes(size)) for i, size in enumerate(sizes)]
    database.create("t", {"id": f"integer {key}", "a": LONG_TEXT[database.kind], "b": BINARY[database.kind]}, rows)
    assert load.rows("db/t") == rows


def test_rows_keep_their_order_over_pages_and_slices(load, database):
    rows = [(i // 7 - 100, i % 7, f"row {i}") for i in range(9000)]
    database.execute("CREATE TABLE t (a integer, b integer, c varchar(20), PRIMARY KEY (a, b))")
    database.insert("t", rows)
    env = {"LAKEGATE_THREADS": "3"}
    assert load.rows("db/t", env=env) == rows
    assert load.rows("SELECT * FROM t ORDER BY a DESC, b DESC;", env=env) == rows[::-1]
    assert "row 4" in load.lakegate.run("preview", "db/t").stdout


MISFITS = {
    "postgresql": [("date", "infinity"), ("timestamp", "infinity"), ("timestamptz", "-infinity"), ("numeric", "NaN")]
    + [("date", "0044-03-15 BC"), ("time", "24:00:00")],
    "mariadb": [("date", "0000-00-00"), ("timestamp null", "0000-00-00 00:00:00"), ("time", "-100:00:00")],
    "sqlite": [("integer", "seven"), ("integer", "1.5"), ("date", "today"), ("decimal(5,2)", "1.125")],
}


def test_a_value_that_does_not_fit_is_an_error_of_its_row(load, database):
    for i, (kind, text) in enumerate(MISFITS[database.kind]):
        database.create(f"t{i}", {"v": kind}, [[None], [text]])
        assert f'db/t{i} row 2: column "v": cannot read "{text}"' in load.failure(f"db/t{i}")
        assert load.rows(f"db/t{i}", max_errors=1) == [(None,)]
        assert load.rows({"path": f"db/t{i}", "columns": {"v": "text"}}) == [(None,), (text,)]


def test_a_late_value_widens_an_undeclared_scale(load, database):
    kind = {"postgresql": "numeric", "mariadb": "decimal(65,30)", "sqlite": "decimal"}[database.kind]
    database.create("t", {"v": kind}, [["1"]] * 20000 + [["1234567890.125"]])
    assert load.rows("db/t") == [(1,)] * 20000 + [(Decimal("1234567890.125"),)]


def test_parameters_are_bound(load, database):
    sly = "x' OR '1'='1 😀"
    database.create("t", {"id": "integer", "name": "varchar(30)"}, [[1, "a"], [2, sly], [3, sly]])
    query = "SELECT id, '$5?' AS a$b$ FROM t /* $no$ ? */ WHERE name = $who$ AND id > $$low AND name = $who$ -- it's"
    assert load.rows(query, "--param", f"who={sly}", "--param", "low=2") == [(3, "$5?")]
    assert "inside quotes" in load.failure("SELECT * FROM t WHERE name = '$$who'", "--param", "who=a", status=2)
    assert "one statement" in load.failure("SELECT 1; DELETE FROM t", status=2)
    if database.kind != "sqlite":
        assert "two columns" in load.failure("SELECT id, id FROM t", status=2)
    if database.kind == "postgresql":
        assert load.rows("SELECT $$it's$$ AS a, $q$;?$q$ AS b") == [("it's", ";?")]


def test_fields_and_safe_filters_go_into_the_query(load, database):
    rows = [(1, "a", "2020-01-01", 0), (2, "A", "2020-01-02", 0), (3, "a", "2020-01-03", 0), (None, "a", None, 0)]
    database.create("t", {"id": "integer", "name": "varchar(9)", "day": "date", "unused": "integer"}, rows)
    steps = [{"filter": "id >= 2 AND name = 'a' AND day > TO_DATE('2020-01-01')"}, {"fields": {"include": ["id"]}}]
    (statement,) = [line for line in load.check("db/t", steps=steps).splitlines() if "SELECT" in line]
    assert f"{database.quote('id')} >= 2" in statement.replace("`", database.quote_mark)
    assert "unused" not in statement
    assert "name" not in statement.split("WHERE")[1]
    assert load.rows("db/t", steps=steps) == [(3,)]


@served
def test_a_source_cannot_write(load, database):
    database.create("t", {"id": "integer"})
    database.execute("CREATE SEQUENCE s")
    query = {"postgresql": "SELECT nextval('s') AS n", "mariadb": "SELECT nextval(s) AS n"}[database.kind]
    for sql in (query, "INSERT INTO t VALUES (1) RETURNING id"):
        load.lakegate.run("preview", load.lakegate.write_spec(load.spec(sql)), status=1)
    assert database.execute(query) == [(1,)]
    assert database.read("t") == []


def test_a_missing_sqlite_file_is_not_made(lakegate, tmp_path):
    lakegate.configure(db={"type": "odbc", "connection_string": f"Driver={{SQLite3}};Database={tmp_path}/no.db"})
    lakegate.run("preview", "db/t", status=1)
    assert not (tmp_path / "no.db").exists()


@served
def test_a_failure_after_many_rows_fails_the_run(load, database):
    query = {
        "postgresql": "SELECT 1 / (9000 - i) AS v FROM generate_series(1, 9999) i",
        "mariadb": "SELECT 9223372036854766807 + CAST(seq AS SIGNED) AS v FROM seq_1_to_9999",
    }[database.kind]
    assert "cannot read the rows" in load.failure(query)
    assert not load.out.exists()


def test_cancel_interrupts_a_long_query(load, database):
    query = {
        "postgresql": "SELECT i, pg_sleep(600 * (i / 9000))::text AS v FROM generate_series(1, 9999) i",
        "mariadb": "SELECT SLEEP(600) AS v",
        "sqlite": "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) AS v FROM n",
    }[database.kind]
    process = load.lakegate.start("run", load.lakegate.write_spec(load.spec(query)))
    try:
        time.sleep(1)
        assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert process.wait(10) != 0
    finally:
        process.kill()
    assert not load.out.exists()


def test_on_arrival_is_refused(load):
    assert "never fire" in load.failure("db/t", status=2, trigger={"on_arrival": True})


def test_postgresqls_driver_logs_no_statements(lakegate, postgresql):
    postgresql.create("t", {"id": "integer"})
    lakegate.configure(db={"type": "odbc", "connection_string": postgresql.connection_string.replace(";CommLog=0", "")})
    process = lakegate.start("preview", "db/t")
    assert process.wait(60) == 0
    for log in Path("/tmp").glob(f"psqlodbc_lakegate_*[!0-9]{process.pid}.log"):
        assert postgresql.name not in log.read_text()
        assert "SELECT" not in log.read_text()
