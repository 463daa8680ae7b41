"""Specs that read a topic, and what they leave."""

import json

import pyarrow.parquet as pq
from deltalake import DeltaTable


def numbered(numbers, partitions=1, **more):
    return [{"value": json.dumps({"n": n, **more}), "partition": n % partitions} for n in numbers]


def to_file(topic, **source):
    return {
        "source": {"path": f"events/{topic}", **source},
        "target": {"path": "files/out.parquet", "if_exists": "overwrite"},
    }


def to_table(topic, **source):
    target = {"path": "files/table", "format": "delta", "if_exists": "append"}
    return {"source": {"path": f"events/{topic}", **source}, "target": target}


def in_realtime(topic, **source):
    return to_table(topic, mode="realtime", every="20ms", **source)


def connect(lakegate, kafka, settings=None, **keys):
    (lakegate.folder / "files").mkdir(exist_ok=True)
    files = {"type": "local", "root": str(lakegate.folder / "files")}
    lakegate.configure(events=kafka.connection(**keys), files=files, settings=settings)


def run(lakegate, spec, *args, **options):
    """The final status."""
    return json.loads(lakegate.run_spec(spec, "--json", *args, **options).stdout)


def file_rows(lakegate):
    return pq.read_table(lakegate.folder / "files/out.parquet").to_pylist()


def table_rows(lakegate):
    path = lakegate.folder / "files/table"
    if not any(path.glob("_delta_log/*.json")):
        return []
    return [row for uri in DeltaTable(path).file_uris() for row in pq.ParquetFile(uri).read().to_pylist()]


def table_numbers(lakegate):
    return sorted(row["n"] for row in table_rows(lakegate))
