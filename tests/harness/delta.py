"""Delta tables as delta-rs sees them, in any `lake` store."""

import json
import tempfile
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder


def read_folder(folder, version=None):
    """The rows of a table on disk, as a pyarrow table. Honours deletion vectors and column mapping."""
    table = DeltaTable(str(folder), version=version)
    return pa.table(QueryBuilder().register("t", table).execute("select * from t").read_all())


def download(lake, name, folder):
    """Copies the table `name` of a lake into `folder`."""
    for file in lake.list():
        if file.startswith(f"{name}/"):
            copy = Path(folder, file.removeprefix(f"{name}/"))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(lake.get(file))
    return folder


def upload(lake, name, folder):
    """Copies a table on disk into a lake, as `name`."""
    for file in Path(folder).rglob("*"):
        if file.is_file():
            lake.put(f"{name}/{file.relative_to(folder)}", file.read_bytes())


def read(lake, name, version=None):
    """The rows of the table `name` of a lake, as a pyarrow table."""
    with tempfile.TemporaryDirectory() as folder:
        return read_folder(download(lake, name, folder), version)


def rows(lake, name, version=None):
    """The same as dicts, in an order that depends only on their values."""
    return sorted(read(lake, name, version).to_pylist(), key=repr)


def actions(lake, name, version):
    """The actions of one commit."""
    return [json.loads(line) for line in lake.get(f"{name}/_delta_log/{version:020}.json").splitlines()]
