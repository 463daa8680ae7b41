"""The common mistakes each get a message that says what and where, and leave no output."""

import base64
import re

import pytest

pytestmark = pytest.mark.parametrize("lake", ["azurite", "onelake"], indirect=True)

ORDERS = "Id,Amount\n1,19.99\n2,5.00\n"


def copy_spec(lake, **source):
    return {"source": {"path": lake.path("in.csv"), **source}, "target": {"path": lake.path("out/orders.parquet")}}


def test_a_bad_spec_names_its_line_and_suggests_the_key(lake, submit):
    lake.put("in.csv", ORDERS)

    status, said = submit(
        f"source: {lake.path('in.csv')}\ntarget:\n  path: {lake.path('out.parquet')}\n  if_exist: overwrite\n"
    )

    assert status != 0
    assert "spec.yaml:4:3" in said
    assert re.search(r"if_exist\b.*if_exists", said, re.DOTALL), said
    assert lake.list() == ["in.csv"]


def test_a_missing_source_is_named(lake, submit):
    status, said = submit(copy_spec(lake))

    assert status == 1
    assert "not found" in said
    assert lake.path("in.csv") in said
    assert lake.list() == []


def test_a_bad_row_names_its_file_line_column_and_value(lake, submit):
    # Far enough down that output is under way when the run fails.
    lake.put("in.csv", "Id,Amount\n" + "1,19.99\n" * 500_000 + "2,twelve\n3,1.00\n")

    status, said = submit(copy_spec(lake, columns={"Amount": "decimal(10,2)"}))

    assert status == 1
    assert f"{lake.path('in.csv')}:500002" in said
    assert "Amount" in said
    assert "twelve" in said
    assert lake.list() == ["in.csv"]


@pytest.fixture
def wrong_secret(lake, lakegate):
    """Spoils the connection's key or client secret. Returns the wrong one."""
    connection, wrong = lake.connection(), base64.b64encode(b"not the right one").decode()
    auth = connection["auth"]
    lakegate.configure(lake=connection | {"auth": auth | {"key" if "key" in auth else "secret": wrong}})
    return wrong


@pytest.mark.parametrize("command", [["run", "spec.yaml"], ["check"], ["mount", "mnt", "-f"]], ids=lambda c: c[0])
def test_a_wrong_key_names_the_connection_and_is_never_shown(lake, lakegate, wrong_secret, command):
    lake.put("in.csv", ORDERS)
    lakegate.write_spec(copy_spec(lake))
    (lakegate.folder / "mnt").mkdir()

    done = lakegate.run(*command, status=1)

    said = done.stdout + done.stderr
    assert re.search(r"\blake\b", said), said
    assert re.search(r"\b(key|secret)\b", said), said
    assert wrong_secret not in said
    assert lake.list() == ["in.csv"]
