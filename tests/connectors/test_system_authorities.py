"""Without `ca_file`. The system's authorities are replaced in a mount namespace of the command's own."""

import shutil
import subprocess
from pathlib import Path

import pytest

from harness.lakes import simulated_lake

BUNDLE = Path("/etc/ssl/certs/ca-certificates.crt")


@pytest.mark.parametrize("place", [BUNDLE.name, "hashed.pem", None])
def test_an_authority_in_the_bundle_or_the_folder_is_trusted(lakegate, tmp_path, place):
    if not BUNDLE.exists():
        pytest.skip("the authorities are not where Debian keeps them")
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("this user cannot make a mount namespace")
    certificates = tmp_path / "certs"
    certificates.mkdir()
    shutil.copy(BUNDLE, certificates)
    with simulated_lake(tmp_path, tls=True) as lake:
        if place:
            with (certificates / place).open("a") as file:
                file.write(Path(lake.server.ca_file).read_text())
        if place == "hashed.pem":
            subprocess.run(["openssl", "rehash", certificates], check=True)
        lakegate.configure(lake={key: value for key, value in lake.connection().items() if key != "ca_file"})
        script = 'mount --bind "$1" /etc/ssl/certs && exec "$2" check'
        command = ["unshare", "-rm", "sh", "-c", script, "sh", certificates, lakegate.program]
        done = subprocess.run(command, env=lakegate.env, capture_output=True, text=True, check=False)
    assert (done.returncode, "is not trusted" in done.stderr) == ((0, False) if place else (1, True)), done.stderr
