"""Runs tests/unit/connectors/store_contract.c on every kind of store."""

import base64
import subprocess

import pytest

from harness.paths import BUILD

SIMULATED = pytest.mark.parametrize("lake", ["adls", "onelake"], indirect=True)
NUMBERS = "".join(f"{i}\n" for i in range(1000)).encode()


def contract(lakegate, connection, *args, status=0):
    lakegate.configure(lake=connection)
    command = [BUILD / "tests/unit/connectors/store_contract", lakegate.config, "lake", *args]
    done = subprocess.run(command, env=lakegate.env, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def keeps_contract(lakegate, lake, **changes):
    root = str(lake.folder) if lake.kind == "local" else lake.base
    contract(lakegate, lake.connection() | {"root": root} | changes)
    assert lake.get("odd/r&d #1/sales 100% a+b=c?%41 <é😀>.csv#2") == b"odd"
    assert lake.get("append/f") == b"start\n" + NUMBERS * 3
    assert not [name for name in lake.list() if ".lakegate" in name]


def test_every_store_keeps_the_contract(lakegate, lake):
    keeps_contract(lakegate, lake)


@SIMULATED
def test_each_request_goes_to_its_own_api_and_pages_are_followed(lakegate, lake):
    lake.server.set(page_size=2)
    keeps_contract(lakegate, lake, **lake.server.connection(split=True))


@SIMULATED
def test_refused_blocks_go_through_a_temporary_name(lakegate, lake):
    lake.server.set(blocks_refused_over_any_file=True)
    keeps_contract(lakegate, lake)


@pytest.mark.parametrize("lake", ["azurite", "adls", "onelake"], indirect=True)
def test_with_no_root_the_listing_starts_at_filesystems_or_workspaces(lakegate, lake):
    lake.put("a/b", "x")
    parts = f"{lake.base}/a/b".split("/")
    listed = contract(lakegate, lake.connection(), "list").stdout.splitlines()
    assert {"/".join(parts[: i + 1]) for i in range(len(parts))} <= set(listed)


@pytest.mark.parametrize("lake", ["azurite", "adls"], indirect=True)
def test_a_wrong_key_is_named_and_not_shown(lakegate, lake):
    key = base64.b64encode(b"not the key").decode()
    said = contract(lakegate, lake.connection() | {"auth": {"method": "shared_key", "key": key}}, "list", status=1)
    assert "account key" in said.stderr and "HTTP 403" in said.stderr and key not in said.stderr


def test_a_wrong_secret_is_named_and_not_shown(lakegate, onelake):
    connection = onelake.connection()
    connection["auth"]["secret"] = "hunter22"
    said = contract(lakegate, connection, "list", status=1).stderr
    assert "sign-in was refused" in said and "hunter22" not in said


@SIMULATED
def test_a_missing_root_fails_the_probe(lakegate, lake):
    assert "not found" in contract(lakegate, lake.connection() | {"root": f"{lake.base}/no"}, "list", status=1).stderr
