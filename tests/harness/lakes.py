"""One view of every kind of store, which reaches its files without going through lakegate.

`connection()` is the body of an entry under `connections:`. `base` is a writable folder below that connection.
put, get and list name files from `base`.
"""

import contextlib
import uuid
from pathlib import PurePosixPath

from harness.lakesim import Lakesim


class Lake:
    def path(self, name="", connection="lake"):
        """What a spec, or the mount, calls the file."""
        return str(PurePosixPath(connection, self.base, name))


class FolderLake(Lake):
    """A store whose files lie under `root`: a local connection, or lakesim (then `server` is the Lakesim)."""

    def __init__(self, kind, root, base, server=None):
        self.kind, self.root, self.base, self.server = kind, root, base, server
        self.folder = root / base
        self.folder.mkdir(parents=True, exist_ok=True)

    def connection(self):
        return self.server.connection() if self.server else {"type": "local", "root": str(self.root)}

    def put(self, name, data):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        # A rename, so that the file changes whole and gets a new version.
        partial = self.root.parent / f"put-{uuid.uuid4().hex}"
        partial.write_bytes(data.encode() if isinstance(data, str) else data)
        partial.replace(file)

    def get(self, name):
        return (self.folder / name).read_bytes()

    def list(self):
        """Every file at any depth, hidden ones included, in order."""
        return sorted(str(file.relative_to(self.folder)) for file in self.folder.rglob("*") if file.is_file())


class AzuriteLake(Lake):
    """A new container, named `base`. `container` is the Azure SDK's client for it."""

    kind = "azurite"

    def __init__(self, server):
        self.server, self.endpoint = server, server.endpoint
        self.base = f"t{uuid.uuid4().hex[:12]}"
        self.container = server.service.create_container(self.base)

    def connection(self):
        return self.server.connection()

    def put(self, name, data):
        self.container.upload_blob(name, data, overwrite=True)

    def get(self, name):
        return self.container.download_blob(name).readall()

    def list(self):
        """Every file at any depth, without the blobs that stand for folders, in order."""
        blobs = self.container.list_blobs(include=["metadata"])
        return sorted(blob.name for blob in blobs if "hdi_isfolder" not in (blob.metadata or {}))


@contextlib.contextmanager
def simulated_lake(folder, mode="adls", **switches):
    """A Lakesim of its own, with `switches`, as a lake."""
    with Lakesim(folder / mode, mode, **switches) as server:
        yield FolderLake(mode, server.root, "Sales/Main.Lakehouse/Files" if mode == "onelake" else "raw", server)
