"""Kafka and ODBC connections, as far as they can be shown with no server."""

import socket

import pytest

ERP = {"type": "odbc", "connection_string": "Driver=/no/hunter2.so;PWD={hunter2}"}


@pytest.fixture
def events():
    """A connection to a port of ours on which nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield {"type": "kafka", "brokers": [f"127.0.0.1:{unused.getsockname()[1]}"], "connect_timeout": "200ms"}


def complaint(lakegate, *args, status):
    said = lakegate.run(*args, status=None)
    if "was built without" in said.stderr:
        pytest.skip("this build lacks librdkafka or unixODBC")
    assert said.returncode == status, said.stderr
    return said.stderr


def test_check_tries_each_service_and_hides_an_echoed_password(lakegate, events):
    lakegate.configure(events=events, erp=ERP)
    said = complaint(lakegate, "check", status=1)
    assert "cannot reach the brokers" in said and "Connection refused" in said
    assert "/no/***.so" in said and "hunter2" not in said
    assert "2 of 2 connections failed" in said


def test_a_refused_secret_property_is_not_echoed(lakegate, events, tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    lakegate.configure(events=events | {"properties": {"security.protocol": {"file": str(tmp_path / "secret")}}})
    said = complaint(lakegate, "check", status=1)
    assert "security.protocol" in said and "hunter2" not in said


@pytest.mark.parametrize(
    ("spec", "status", "words"),
    [
        ({"source": {"path": "events/t", "recursive": True}, "target": "./out.csv"}, 2, "recursive"),
        ({"source": "./in.csv", "target": {"path": "erp/t", "partition_by": "a"}}, 2, "partition_by"),
        ({"source": {"path": "./in.csv", "after_load": {"move_to": "erp/t"}}, "target": "./o.csv"}, 2, "no files"),
        ({"source": "./in.csv", "target": "erp/t"}, 1, "erp is read_only"),
    ],
)
def test_a_service_is_refused_where_it_does_not_suit(lakegate, events, spec, status, words):
    lakegate.configure(events=events, erp=ERP | {"read_only": True})
    (lakegate.folder / "in.csv").write_text("a\n1\n")
    assert words in complaint(lakegate, "run", lakegate.write_spec(spec), status=status)


def test_the_mount_shows_no_service(lakegate, events, tmp_path):
    (tmp_path / "files").mkdir()
    lakegate.configure(events=events, files={"type": "local", "root": str(tmp_path / "files")}, erp=ERP)
    with lakegate.mount() as point:
        assert sorted(entry.name for entry in point.iterdir()) == ["control", "files"]
