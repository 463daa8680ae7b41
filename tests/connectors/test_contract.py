"""The store contract wherever the services' behaviour is open, and on a lake of the user's own."""

import os
import subprocess
import uuid
from pathlib import Path

import pytest
import yaml

from harness.lakegate import as_yaml
from harness.lakesim import OPEN_POINTS, Lakesim
from harness.paths import BUILD

STAGED_NAMES = {"STAGED_NAMES_MAY_BE_LISTED": "1"}


def run_in_scratch(config, name, scratch, env):
    """Runs the contract in a new folder below `scratch`, which stays."""
    document = yaml.load(config.read_text(), yaml.BaseLoader)
    connection = document["connections"][name]
    connection["root"] = "/".join(filter(None, [connection.get("root", "").strip("/"), scratch.strip("/")]))
    folder = f"lakegate-contract-{uuid.uuid4().hex[:8]}"
    program = BUILD / "tests/unit/connectors/store_contract"
    for arguments in (["mkdir", folder], []):
        # Beside the original, so that its relative paths hold.
        copy = config.with_name(f".{folder}.yaml")
        copy.touch(0o600)
        try:
            copy.write_text(as_yaml(document))
            done = subprocess.run([program, copy, name, *arguments], env=env, capture_output=True, text=True)
        finally:
            copy.unlink()
        assert done.returncode == 0, done.stdout + done.stderr
        connection["root"] += f"/{folder}"


@pytest.mark.parametrize("point", [None, *OPEN_POINTS])
@pytest.mark.parametrize("mode", ["adls", "onelake", "flat"])
def test_the_contract_holds_either_way(lakegate, tmp_path, mode, point):
    scratch = "Sales/Main.Lakehouse/Files" if mode == "onelake" else "raw"
    (tmp_path / "lake" / scratch).mkdir(parents=True)
    with Lakesim(tmp_path / "lake", mode) as server:
        if point:
            server.set(**{point: True})
        lakegate.configure(lake=server.connection())
        env = lakegate.env | (STAGED_NAMES if point == "staged_names_listed" else {})
        run_in_scratch(lakegate.config, "lake", scratch, env)


def test_the_contract_holds_on_a_live_lake():
    names = ["LAKEGATE_LIVE_CONFIG", "LAKEGATE_LIVE_CONNECTION", "LAKEGATE_LIVE_SCRATCH"]
    config, name, scratch = values = [os.environ.get(name) for name in names]
    if not all(values):
        pytest.skip(f"set {', '.join(names)} to test a lake of your own")
    run_in_scratch(Path(config).resolve(), name, scratch, os.environ | STAGED_NAMES)


def test_the_live_suite_works_on_lakesim(lakegate, lakesim, monkeypatch):
    (lakesim.root / "raw").mkdir()
    lakegate.configure(lake=lakesim.connection())
    settings = {"LAKEGATE_LIVE_CONFIG": str(lakegate.config), "LAKEGATE_LIVE_CONNECTION": "lake"}
    monkeypatch.setattr(os, "environ", lakegate.env | settings | {"LAKEGATE_LIVE_SCRATCH": "raw"})
    test_the_contract_holds_on_a_live_lake()
    assert list(lakesim.root.glob("raw/lakegate-contract-*/append/f"))
