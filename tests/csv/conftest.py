"""Reads CSV text through `lakegate run`, and judges the Parquet with pyarrow."""

import pyarrow.parquet as pq
import pytest


class CsvReader:
    def __init__(self, lakegate):
        self.lakegate = lakegate
        self.output = lakegate.folder / "out.parquet"

    def run(self, content, keys, command="run", **options):
        (self.lakegate.folder / "in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        self.output.unlink(missing_ok=True)
        spec = {"field_names": "keep", "source": {"path": "./in.csv", **keys}, "target": {"path": "./out.parquet"}}
        return self.lakegate.run(command, self.lakegate.write_spec(spec), **options)

    def table(self, content, env=None, **keys):
        self.run(content, keys, env=env)
        return pq.read_table(self.output)

    def columns(self, content, env=None, **keys):
        return self.table(content, env, **keys).to_pydict()

    def error(self, content, status=1, env=None, **keys):
        message = self.run(content, keys, status=status, env=env).stderr
        assert not self.output.exists()
        return message


@pytest.fixture
def reader(lakegate):
    return CsvReader(lakegate)
