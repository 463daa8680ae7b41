"""Every way to sign in, against lakesim. Each run also shows that no secret is printed, even at debug level."""

import datetime
import http.server
import json
import subprocess
import threading
import time

import pytest
from azure.identity import ManagedIdentityCredential
from azure.storage.blob import generate_container_sas

from harness.identity import NOW, PASSWORD, SignIn


@pytest.mark.parametrize("method", SignIn.METHODS)
def test_each_method_reads_and_writes(sign_in, method):
    sign_in.configure(sign_in.auth(method))
    sign_in.copy()
    assert (sign_in.raw / "out.csv").read_text().split() == ["n", "1"]


@pytest.mark.parametrize("method", SignIn.METHODS)
def test_a_wrong_credential_fails_and_never_falls_through(sign_in, method):
    sign_in.env["AZURE_POD_IDENTITY_AUTHORITY_HOST"] = sign_in.server.authority
    sign_in.configure(sign_in.auth(method, wrong=True))
    sign_in.copy(works=False)
    assert not (sign_in.raw / "out.csv").exists()


@pytest.mark.parametrize("source", ["secret", "certificate", "workload", "key", "sas", "string", "cli", "host"])
def test_the_default_chain_finds(sign_in, source):
    server = sign_in.server
    application = {
        "AZURE_TENANT_ID": server.tenant,
        "AZURE_CLIENT_ID": server.client_id,
        "AZURE_AUTHORITY_HOST": server.authority + "/",
    }
    certificate = {"AZURE_CLIENT_CERTIFICATE_PATH": str(sign_in.pfx), "AZURE_CLIENT_CERTIFICATE_PASSWORD": PASSWORD}
    sign_in.env |= {
        "secret": application | {"AZURE_CLIENT_SECRET": server.secret},
        "certificate": application | certificate,
        "workload": application | {"AZURE_FEDERATED_TOKEN_FILE": sign_in.auth("workload_identity")["token_file"]},
        "key": {"AZURE_STORAGE_ACCOUNT": "acct", "AZURE_STORAGE_KEY": server.key},
        "sas": {"AZURE_STORAGE_ACCOUNT": "acct", "AZURE_STORAGE_SAS_TOKEN": sign_in.sas()},
        "string": {"AZURE_STORAGE_CONNECTION_STRING": f"AccountName=acct;AccountKey={server.key};"},
        "cli": {},
        "host": {"AZURE_POD_IDENTITY_AUTHORITY_HOST": server.authority},
    }[source]
    if source == "cli":
        sign_in.auth("azure_cli")
    sign_in.configure(None)
    sign_in.copy()


def test_the_default_chain_lists_what_it_tried_and_ignores_another_accounts_key(sign_in):
    sign_in.env |= {"AZURE_STORAGE_ACCOUNT": "other", "AZURE_STORAGE_KEY": sign_in.server.key}
    sign_in.configure(None)
    said = sign_in.copy(works=False)
    assert all(word in said for word in ["AZURE_CLIENT_SECRET", "workload", "az login", "no managed identity"])


@pytest.mark.parametrize("flaw", [{"permission": "rl"}, {"hours": -1}])
def test_a_sas_is_held_to_its_rights_and_expiry(sign_in, flaw):
    sign_in.configure({"method": "sas", "token": sign_in.sas(**flaw)})
    assert "403" in sign_in.copy(works=False)


def test_a_mount_renames_under_a_sas_and_takes_a_rotated_one(sign_in, lakegate, tmp_path):
    (tmp_path / "sas").write_text(sign_in.sas(permission="rl"))
    sign_in.configure({"method": "sas", "token": {"file": tmp_path / "sas"}})
    with lakegate.mount() as point:
        with pytest.raises(PermissionError):
            (point / "lake/in.csv").rename(point / "lake/b c.csv")
        (tmp_path / "sas").write_text(f"?{sign_in.sas()}\r\n")
        (point / "lake/in.csv").rename(point / "lake/b c.csv")
    assert (sign_in.raw / "b c.csv").exists()


def test_a_copy_outlives_several_tokens(sign_in, lakegate):
    data = bytes(range(256)) * 4096
    (sign_in.raw / "tree").mkdir()
    for number in range(12):
        (sign_in.raw / f"tree/{number}").write_bytes(data)
    sign_in.server.set(token_lifetime="1s", latency="120ms")
    sign_in.configure(sign_in.auth("certificate"))
    with lakegate.mount() as point:
        subprocess.run(["cp", "-r", point / "lake/tree", point / "lake/copy"], check=True)
    assert [path.read_bytes() == data for path in (sign_in.raw / "copy").iterdir()] == [True] * 12
    assert sign_in.server.stats()["operations"]["token"] >= 4


def test_lakesim_serves_microsofts_managed_identity_client(sign_in, monkeypatch):
    for name in ("IDENTITY_ENDPOINT", "MSI_ENDPOINT", "AZURE_FEDERATED_TOKEN_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AZURE_POD_IDENTITY_AUTHORITY_HOST", sign_in.server.authority)
    monkeypatch.setenv("no_proxy", "*")
    assert ManagedIdentityCredential().get_token("https://storage.azure.com/.default").token.startswith("s.")


@pytest.mark.parametrize(
    ("variables", "request_line", "header"),
    [
        (
            "IDENTITY_ENDPOINT IDENTITY_HEADER IDENTITY_SERVER_THUMBPRINT",
            "GET /?api-version=2019-07-01-preview&",
            "Secret",
        ),
        ("IDENTITY_ENDPOINT IDENTITY_HEADER", "GET /?api-version=2019-08-01&", "X-IDENTITY-HEADER"),
        ("IDENTITY_ENDPOINT IMDS_ENDPOINT", "GET /?api-version=2020-06-01&", "Metadata"),
        ("MSI_ENDPOINT MSI_SECRET", "GET /?api-version=2017-09-01&", "secret"),
        ("MSI_ENDPOINT", "POST / ", "Metadata"),
    ],
)
def test_each_kind_of_host_is_asked_in_its_own_way(sign_in, variables, request_line, header):
    asked = []

    class Host(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            asked.append((self.requestline[: len(request_line)], self.headers[header]))
            self.send_response(200)
            self.end_headers()
            reply = {"access_token": sign_in.server.token(), "expires_on": str(int(time.time()) + 3600)}
            self.wfile.write(json.dumps(reply).encode())

        do_POST = do_GET

    with http.server.HTTPServer(("127.0.0.1", 0), Host) as host:
        threading.Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{host.server_port}/"
        sign_in.env |= {name: url if name.endswith("ENDPOINT") else PASSWORD for name in variables.split()}
        sign_in.configure({"method": "managed_identity"})
        sign_in.copy()
        host.shutdown()
    assert asked == [(request_line, "true" if header == "Metadata" else PASSWORD)]


def test_anonymous_sends_no_credential(sign_in):
    sign_in.env["AZURE_POD_IDENTITY_AUTHORITY_HOST"] = sign_in.server.authority
    sign_in.configure({"method": "anonymous"})
    assert "NoAuthenticationInformation" in sign_in.copy(works=False)


def test_azurite_takes_a_sas_also_for_the_source_of_a_copy(azurite, lakegate):
    expiry = NOW + datetime.timedelta(hours=1)
    token = generate_container_sas("acct", azurite.base, azurite.server.key, permission="racwdl", expiry=expiry)
    lakegate.configure(lake=azurite.connection() | {"root": azurite.base, "auth": {"method": "sas", "token": token}})
    azurite.put("a", b"text")
    with lakegate.mount() as point:
        (point / "lake/a").rename(point / "lake/b")
    assert azurite.container.download_blob("b").readall() == b"text"


def test_many_requests_at_once_share_one_token(sign_in, lakegate):
    sign_in.configure(sign_in.auth("client_secret"))
    with lakegate.mount() as point:
        sign_in.server.reset_stats()
        copies = [subprocess.Popen(["cp", sign_in.raw / "in.csv", point / f"lake/{n}.csv"]) for n in range(16)]
        assert [copy.wait() for copy in copies] == [0] * 16
    assert sign_in.server.stats()["operations"].get("token", 0) == 0


def test_arc_is_not_sent_a_file_from_outside_its_key_folder(sign_in, tmp_path):
    (tmp_path / "private.key").write_text(PASSWORD)
    sent = []

    class Arc(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            sent.append(self.headers["Authorization"])
            self.send_response(401)
            self.send_header("WWW-Authenticate", f"Basic realm={tmp_path / 'private.key'}")
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Arc) as host:
        threading.Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        sign_in.env |= dict.fromkeys(["IDENTITY_ENDPOINT", "IMDS_ENDPOINT"], f"http://127.0.0.1:{host.server_port}/")
        sign_in.configure({"method": "managed_identity"})
        assert "not a key in /var/opt/azcmagent/tokens" in sign_in.copy(works=False)
        host.shutdown()
    assert set(sent) == {None}
