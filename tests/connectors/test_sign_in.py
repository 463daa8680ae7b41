"""Every way to sign in, against lakesim. Each run also shows that no secret is printed, even at debug level."""

import datetime
import json
import subprocess
import urllib.parse

import pytest
from azure.identity import ManagedIdentityCredential
from azure.storage.blob import generate_container_sas
from harness.identity import PASSWORD, SignIn


@pytest.fixture
def site(lakegate, tmp_path):
    with SignIn(lakegate, tmp_path) as made:
        yield made


@pytest.mark.parametrize("method", SignIn.METHODS)
def test_each_method_reads_and_writes(site, method):
    site.configure(site.auth(method))
    site.copy()
    assert (site.raw / "out.csv").read_text().split() == ["n", "1"]


@pytest.mark.parametrize("method", SignIn.METHODS)
def test_a_wrong_credential_fails_and_never_falls_through(site, method):
    site.env["AZURE_POD_IDENTITY_AUTHORITY_HOST"] = site.server.authority
    site.configure(site.auth(method, wrong=True))
    site.copy(works=False)
    assert not (site.raw / "out.csv").exists()


@pytest.mark.parametrize("source", ["secret", "certificate", "workload", "key", "sas", "string", "cli", "host"])
def test_the_default_chain_finds(site, source):
    server = site.server
    application = {
        "AZURE_TENANT_ID": server.tenant,
        "AZURE_CLIENT_ID": server.client_id,
        "AZURE_AUTHORITY_HOST": server.authority + "/",
    }
    certificate = {"AZURE_CLIENT_CERTIFICATE_PATH": str(site.pfx), "AZURE_CLIENT_CERTIFICATE_PASSWORD": PASSWORD}
    site.env |= {
        "secret": application | {"AZURE_CLIENT_SECRET": server.secret},
        "certificate": application | certificate,
        "workload": application | {"AZURE_FEDERATED_TOKEN_FILE": site.auth("workload_identity")["token_file"]},
        "key": {"AZURE_STORAGE_ACCOUNT": "acct", "AZURE_STORAGE_KEY": server.key},
        "sas": {"AZURE_STORAGE_ACCOUNT": "acct", "AZURE_STORAGE_SAS_TOKEN": site.sas()},
        "string": {"AZURE_STORAGE_CONNECTION_STRING": f"AccountName=acct;AccountKey={server.key};"},
        "cli": {},
        "host": {"AZURE_POD_IDENTITY_AUTHORITY_HOST": server.authority},
    }[source]
    if source == "cli":
        site.auth("azure_cli")
    site.configure(None)
    site.copy()


def test_the_default_chain_lists_what_it_tried_and_ignores_another_accounts_key(site):
    site.env |= {"AZURE_STORAGE_ACCOUNT": "other", "AZURE_STORAGE_KEY": site.server.key}
    site.configure(None)
    said = site.copy(works=False)
    assert all(word in said for word in ["AZURE_CLIENT_SECRET", "workload", "az login", "no managed identity"])


@pytest.mark.parametrize("flaw", [{"permission": "rl"}, {"hours": -1}])
def test_a_sas_is_held_to_its_rights_and_expiry(site, flaw):
    site.configure({"method": "sas", "token": site.sas(**flaw)})
    assert "403" in site.copy(works=False)


def test_a_mount_renames_under_a_sas_and_takes_a_rotated_one(site, lakegate, tmp_path):
    (tmp_path / "sas").write_text(site.sas(permission="rl"))
    site.configure({"method": "sas", "token": {"file": tmp_path / "sas"}})
    with lakegate.mount() as point:
        with pytest.raises(PermissionError):
            (point / "lake/in.csv").rename(point / "lake/b c.csv")
        (tmp_path / "sas").write_text(f"?{site.sas()}\r\n")
        (point / "lake/in.csv").rename(point / "lake/b c.csv")
    assert (site.raw / "b c.csv").exists()


def test_a_copy_outlives_several_tokens(site, lakegate):
    data = bytes(range(256)) * 4096
    (site.raw / "tree").mkdir()
    for number in range(12):
        (site.raw / f"tree/{number}").write_bytes(data)
    site.server.set(token_lifetime="1s", latency="120ms")
    site.configure(site.auth("certificate"))
    with lakegate.mount() as point:
        subprocess.run(["cp", "-r", point / "lake/tree", point / "lake/copy"], check=True)
    assert [path.read_bytes() == data for path in (site.raw / "copy").iterdir()] == [True] * 12
    print(site.server.stats())
    assert site.server.stats()["operations"]["token"] >= 4


def test_lakesim_serves_microsofts_managed_identity_client(site, monkeypatch):
    for name in ("IDENTITY_ENDPOINT", "MSI_ENDPOINT", "AZURE_FEDERATED_TOKEN_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AZURE_POD_IDENTITY_AUTHORITY_HOST", site.server.authority)
    monkeypatch.setenv("no_proxy", "*")
    assert ManagedIdentityCredential().get_token("https://storage.azure.com/.default").token.startswith("s.")
