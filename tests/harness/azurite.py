"""Microsoft's Azurite emulator: the Blob API of an account with no hierarchical namespace."""

import base64
import os
import re
import subprocess

from azure.storage.blob import BlobServiceClient

from harness.paths import AZURITE


class Azurite:
    """A server on loopback for the length of a `with` block. `service` is the Azure SDK's client for it."""

    account = "acct"
    key = base64.b64encode(b"a made-up key that only the tests' own Azurite accepts").decode()

    def __init__(self, folder):
        address = ["--blobHost", "127.0.0.1", "--blobPort", "0"]
        self.process = subprocess.Popen(
            [AZURITE, *address, "--inMemoryPersistence", "--silent", "--disableTelemetry", "--skipApiVersionCheck"],
            cwd=folder,
            env=os.environ | {"AZURITE_ACCOUNTS": f"{self.account}:{self.key}"},
            stdout=subprocess.PIPE,
            text=True,
        )
        for line in self.process.stdout:
            if listening := re.search(r"listens on (http://\S+)", line):
                break
        else:
            raise RuntimeError(f"Azurite ended with status {self.process.wait()} before it listened")
        self.endpoint = f"{listening[1]}/{self.account}"
        credential = {"account_name": self.account, "account_key": self.key}
        self.service = BlobServiceClient(self.endpoint, credential, use_env_settings=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def connection(self):
        """The body of an entry under `connections:`."""
        auth = {"method": "shared_key", "key": self.key}
        return {"type": "adls", "account": self.account, "endpoint": self.endpoint, "auth": auth}
