"""What the SDKs cannot ask of lakesim: exact replies, sign-in, OneLake's rules, and the switches."""

import base64
import hashlib
import http.client
import json
import random
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import pytest

from harness.lakesim import Lakesim

BLOB = {"x-ms-blob-type": "BlockBlob"}
FILES = "/ws/Main.Lakehouse/Files"


def begin(sim, method, target, headers=(), length=0, endpoint=None):
    """Sends the target exactly as written, with a token, and no body yet."""
    url = urlsplit(endpoint or sim.endpoint)
    connection = http.client.HTTPConnection(url.netloc, timeout=30)
    connection.putrequest(method, url.path + target)
    usual = {"Authorization": f"Bearer {sim.token()}", "x-ms-version": "2023-11-03", "Content-Length": length}
    for name, value in (usual | dict(headers)).items():
        connection.putheader(name, value)
    connection.endheaders()
    return connection


def finish(connection, body):
    connection.send(body)
    response = connection.getresponse()
    reply = SimpleNamespace(status=response.status, headers=response.headers, body=response.read())
    reply.outcome = (reply.status, reply.headers["x-ms-error-code"])
    connection.close()
    return reply


def call(sim, method, target, headers=(), body=b"", endpoint=None):
    return finish(begin(sim, method, target, headers, len(body), endpoint), body)


@pytest.fixture
def raw(lakesim):
    (lakesim.root / "raw").mkdir()
    (lakesim.root / "raw/f").write_text("0123456789")
    return lakesim.root / "raw"


def crc64(data):
    crc = ones = 2**64 - 1
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x9A6C9329AC4BC9B5 if crc & 1 else 0)
    return (crc ^ ones).to_bytes(8, "little")


@pytest.mark.parametrize("size", [9, 4096, 200_003])
@pytest.mark.parametrize(
    ("header", "digest", "code"),
    [
        ("Content-MD5", lambda data: hashlib.md5(data).digest(), "Md5Mismatch"),
        ("x-ms-content-crc64", crc64, "Crc64Mismatch"),
    ],
)
def test_checksums_are_checked(lakesim, raw, header, digest, code, size):
    assert crc64(b"123456789")[::-1].hex() == "ae8b14860a799888"  # The catalogued check value of CRC-64/NVME.
    data = random.Random(size).randbytes(size)
    headers = BLOB | {header: base64.b64encode(digest(data)).decode()}
    for method, target in [("PUT", ""), ("PUT", "?comp=block&blockid=QQ=="), ("PATCH", "?action=append&position=10")]:
        sent = headers if method == "PUT" else {header: headers[header]}
        assert call(lakesim, method, "/raw/f" + target, sent, data + b"!").outcome == (400, code)
    assert (raw / "f").read_text() == "0123456789"
    assert call(lakesim, "PUT", "/raw/f", headers, data).status == 201
    ranged = {"Range": "bytes=0-", "x-ms-range-get-content-" + header.rsplit("-")[-1].lower(): "true"}
    assert call(lakesim, "GET", "/raw/f", ranged).headers.get_all(header) == [headers[header]]


def test_ranges_are_clamped_or_refused(lakesim, raw):
    reply = call(lakesim, "GET", "/raw/f", {"Range": "bytes=8-99"})
    assert (reply.status, reply.headers["Content-Range"], reply.body) == (206, "bytes 8-9/10", b"89")
    reply = call(lakesim, "GET", "/raw/f", {"Range": "bytes=10-"})
    assert (reply.outcome, reply.headers["Content-Range"]) == ((416, "InvalidRange"), "bytes */10")


def test_date_conditions_compare_whole_seconds(lakesim, raw):
    modified = call(lakesim, "HEAD", "/raw/f").headers["Last-Modified"]
    assert call(lakesim, "GET", "/raw/f", {"If-Modified-Since": modified}).outcome == (304, "ConditionNotMet")
    assert call(lakesim, "DELETE", "/raw/f", {"If-Unmodified-Since": "Mon, 01 Jan 2001 00:00:00 GMT"}).status == 412
    assert call(lakesim, "DELETE", "/raw/f", {"If-Unmodified-Since": modified}).status == 202


def test_each_api_alone_speaks_only_its_own_way(lakesim, raw):
    dfs, blob = {"endpoint": lakesim.dfs_endpoint}, {"endpoint": lakesim.blob_endpoint}
    assert json.loads(call(lakesim, "GET", "/raw/x", **dfs).body)["error"]["code"] == "PathNotFound"
    error = call(lakesim, "GET", "/raw/x", **blob).body
    assert error.startswith(b"\xef\xbb\xbf<?xml") and b"<Code>BlobNotFound</Code>" in error
    assert call(lakesim, "PUT", "/raw/x", BLOB, b"x", **dfs).status == 400
    assert call(lakesim, "PUT", "/raw/x?resource=directory", **blob).status == 400
    assert call(lakesim, "PUT", "/raw/x?mode=legacy", {"x-ms-rename-source": "/raw/f"}, **blob).status == 400
    assert not (raw / "x").exists()
    assert call(lakesim, "PATCH", "/raw/f?action=setProperties", {"x-ms-properties": "k=dg=="}, **dfs).status == 200
    assert call(lakesim, "HEAD", "/raw/f", **dfs).headers["x-ms-properties"] == "k=dg=="
    assert call(lakesim, "HEAD", "/raw/f", **blob).headers["x-ms-meta-k"] == "v"
    assert call(lakesim, "DELETE", "/raw/f", **dfs).status == 200


def test_the_default_rename_moves_into_a_directory(lakesim, raw):
    for name in "abc":
        (raw / name).mkdir()
    assert call(lakesim, "PUT", "/raw/b", {"x-ms-rename-source": "/raw/a"}).status == 201
    assert call(lakesim, "PUT", "/raw/c?mode=legacy", {"x-ms-rename-source": "/acct/raw/b"}).status == 201
    assert sorted(str(path.relative_to(raw)) for path in raw.rglob("*")) == ["c", "c/a", "f"]


@pytest.mark.parametrize(("sent", "stored"), [("a./b.", "a/b"), ("a//b/", "a/b"), ("a%5Cb", "a/b"), ("%2541+", "%41+")])
def test_names_are_stored_as_the_service_would(lakesim, raw, sent, stored):
    assert call(lakesim, "PUT", f"/raw/{sent}", BLOB, b"x").status == 201
    assert (raw / stored).read_text() == "x"


@pytest.mark.parametrize("name", ["../x", "%2E%2E%2Fx", "a%00", "a%0A", "%FF", "%", "d/" * 62, ("n" * 200 + "/") * 6])
def test_bad_names_are_refused(lakesim, raw, name):
    assert call(lakesim, "PUT", f"/raw/{name}", BLOB, b"x").status == 400
    assert call(lakesim, "PUT", "/raw/g", {"x-ms-rename-source": f"/raw/{name}"}).outcome == (400, "InvalidSourceUri")
    assert sorted(lakesim.root.rglob("*")) == [raw, raw / "f"]


def test_a_continuation_must_be_escaped(lakesim, raw):
    (raw / "g").touch()
    listing = "/raw?resource=filesystem&recursive=false&maxResults=1&"
    token = call(lakesim, "GET", listing).headers["x-ms-continuation"]
    assert call(lakesim, "GET", listing + "continuation=" + token).status == 400
    [entry] = json.loads(call(lakesim, "GET", listing + urlencode({"continuation": token})).body)["paths"]
    assert (entry["name"], entry["contentLength"], "isDirectory" in entry) == ("g", "0", False)


def test_of_many_conditional_writers_one_wins(lakesim, raw):
    headers = BLOB | {"If-Match": call(lakesim, "HEAD", "/raw/f").headers["ETag"]}
    connections = [begin(lakesim, "PUT", "/raw/f", headers, 100_000) for _ in range(16)]
    with ThreadPoolExecutor(16) as pool:
        statuses = [reply.status for reply in pool.map(finish, connections, [bytes([n]) * 100_000 for n in range(16)])]
    assert sorted(statuses) == [201] + [412] * 15
    assert (raw / "f").read_bytes() == bytes([statuses.index(201)]) * 100_000


def test_an_unfinished_upload_delays_and_changes_nothing(lakesim, raw):
    broken = begin(lakesim, "PUT", "/raw/f", BLOB, 100)
    broken.send(b"half")
    assert call(lakesim, "GET", "/raw/f").body == b"0123456789"
    broken.close()
    assert sorted(lakesim.root.rglob("*")) == [raw, raw / "f"]


def test_a_block_that_a_commit_overtakes_is_staged_whole(lakesim, raw):
    def commit(*ids):
        body = "<BlockList>" + "".join(f"<Latest>{name}</Latest>" for name in ids) + "</BlockList>"
        assert call(lakesim, "PUT", "/raw/b?comp=blocklist", body=body.encode()).status == 201

    call(lakesim, "PUT", "/raw/b?comp=block&blockid=QQ==", body=b"first")
    late = begin(lakesim, "PUT", "/raw/b?comp=block&blockid=Qg==", length=4)
    late.send(b"la")
    commit("QQ==")
    assert finish(late, b"te").status == 201
    assert (raw / "b").read_bytes() == b"first"
    commit("Qg==", "QQ==")
    assert (raw / "b").read_bytes() == b"latefirst"


@pytest.mark.parametrize(
    ("change", "status", "error"),
    [
        ({"client_secret": "wrong"}, 401, "invalid_client"),
        ({"client_id": "other"}, 400, "unauthorized_client"),
        ({"scope": "https://storage.azure.com"}, 400, "invalid_scope"),
        ({"grant_type": "password"}, 400, "unsupported_grant_type"),
    ],
)
def test_a_bad_sign_in_is_declined(onelake, change, status, error):
    form = {
        "grant_type": "client_credentials",
        "client_id": onelake.client_id,
        "client_secret": onelake.secret,
        "scope": "https://storage.azure.com/.default",
    }
    body = urlencode(form | change).encode()
    reply = call(onelake, "POST", "/tenant/oauth2/v2.0/token", body=body, endpoint=onelake.authority)
    assert (reply.status, json.loads(reply.body)["error"]) == (status, error)


def test_onelake_takes_only_live_storage_tokens(onelake):
    good, foreign = onelake.token(), onelake.token("api://other/.default")
    onelake.set(token_lifetime="0s")
    assert call(onelake, "HEAD", "/", {"Authorization": f"Bearer {good}"}).status == 200
    for refused in [f"Bearer {foreign}", f"Bearer {onelake.token()}", f"Bearer {good}0", "SharedKey onelake:QQ=="]:
        assert call(onelake, "HEAD", "/", {"Authorization": refused}).outcome == (401, "InvalidAuthenticationInfo")


def test_onelake_guards_what_fabric_manages(onelake):
    (onelake.add_item("ws", "Main.Lakehouse") / "Files/f").touch()
    onelake.add_item("ws", "Gold.Warehouse")
    before = sorted(onelake.root.rglob("*"))
    for method, target, headers in [
        ("PUT", "/new?resource=filesystem", {}),
        ("DELETE", "/ws?restype=container", {}),
        ("PUT", "/ws/New.Lakehouse?resource=directory", {}),
        ("PUT", "/ws/Main.Lakehouse/Other/f", BLOB),
        ("DELETE", FILES + "?recursive=true", {}),
        ("PUT", "/ws/Main.Lakehouse/Tables/t?mode=legacy", {"x-ms-rename-source": FILES}),
        ("PUT", "/ws/Gold.Warehouse/Files/d?resource=directory", {}),
    ]:
        assert call(onelake, method, target, headers).outcome == (400, "OperationNotAllowedOnThePath"), target
    mkdir = call(onelake, "PUT", FILES + "/?resource=directory", {"If-None-Match": "*"})
    assert mkdir.outcome == (409, "PathAlreadyExists")
    assert call(onelake, "PUT", "/ws/No.Lakehouse/Files/f", BLOB).outcome == (404, "ArtifactNotFound")
    assert call(onelake, "PATCH", FILES + "/f?action=setAccessControl", {"x-ms-permissions": "0777"}).status == 400
    assert sorted(onelake.root.rglob("*")) == before


def test_onelake_replies_in_its_own_shapes(onelake):
    onelake.add_item("ws", "Main.Lakehouse")
    created = call(onelake, "PUT", FILES + "/f/?resource=file", {"x-ms-permissions": "0777"})
    assert (created.status, created.headers["x-ms-rejected-headers"]) == (201, "x-ms-permissions")
    assert call(onelake, "HEAD", FILES + "/f/").outcome == (403, "AuthenticationFailed")
    assert call(onelake, "HEAD", FILES + "/g", endpoint=onelake.dfs_endpoint).outcome == (404, "BlobNotFound")
    assert [w["name"] for w in json.loads(call(onelake, "GET", "/?resource=account").body)["fileSystems"]] == ["ws"]
    listing = json.loads(call(onelake, "GET", "/ws/Main.Lakehouse/?resource=filesystem&recursive=false").body)
    assert [entry["name"] for entry in listing["paths"]] == ["Main.Lakehouse/Files", "Main.Lakehouse/Tables"]
    assert listing["ContinuationToken"] is None


def test_onelake_listings_have_the_recorded_members(onelake, shared):
    (onelake.add_item("ws", "Main.Lakehouse") / "Files/f").touch()
    listing = json.loads(call(onelake, "GET", "/ws?resource=filesystem&recursive=true").body)
    exchanges = map(json.loads, (shared / "corpus/onelake/exchanges.jsonl").read_text().splitlines())
    recorded = [entry for e in exchanges if '"paths"' in e["body"] for entry in json.loads(e["body"])["paths"]]

    def shapes(entries):
        return {(entry["permissions"], *sorted((k, type(v)) for k, v in entry.items())) for entry in entries}

    assert shapes(listing["paths"]) == shapes(recorded)


def test_requests_and_bytes_are_counted(lakesim, raw):
    blob = lakesim.blob_client().get_blob_client("raw", "g")
    blob.exists()
    lakesim.reset_stats()
    blob.upload_blob(b"12345")
    blob.download_blob(offset=2, length=3).readall()
    blob.get_blob_properties()
    assert lakesim.stats() == {
        "faults": {},
        "requests": 3,
        "bytes_in": 5,
        "bytes_out": 3,
        "operations": {"put_blob": 1, "read": 1, "get_properties": 1},
        "statuses": {"201": 1, "206": 1, "200": 1},
    }


@pytest.mark.parametrize(
    ("switch", "method"),
    [({"latency": "100ms"}, "GET"), ({"bandwidth": "20MB"}, "GET"), ({"bandwidth": "20MB"}, "PUT")],
)
def test_switches_slow_a_transfer(lakesim, raw, switch, method):
    data = bytes(4_000_000)
    (raw / "f").write_bytes(data)
    lakesim.set(**switch)
    connection = begin(lakesim, method, "/raw/f", BLOB, len(data) * (method == "PUT"))
    started = time.monotonic()
    assert finish(connection, data * (method == "PUT")).status < 300
    assert time.monotonic() - started > 0.05  # Only a lower bound, which load cannot break.


@pytest.mark.parametrize(
    ("option", "message"),
    [("--mode=s3", "adls, flat or onelake"), ("--latency=soon", "latency"), ("--client=me", "go together")],
)
def test_a_wrong_option_is_explained(lakesim, option, message):
    command = [lakesim.process.args[0], "--root", lakesim.root, option]
    result = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert (result.returncode, message in result.stderr) == (2, True)


def test_an_empty_md5_header_claims_nothing(lakesim, raw):
    def put(md5):
        return call(lakesim, "PUT", "/raw/new", BLOB | {"x-ms-blob-content-md5": md5}, b"text").outcome

    assert put(base64.b64encode(bytes(16)).decode()) == (400, "Md5Mismatch")
    assert put("") == (201, None)
    assert (raw / "new").read_bytes() == b"text"


def test_an_abandoned_download_over_tls_counts_only_what_went(tmp_path):
    (tmp_path / "raw").mkdir()
    with (tmp_path / "raw/f").open("wb") as file:
        file.truncate(10**9)
    with Lakesim(tmp_path, tls=True) as sim:
        url, trust = urlsplit(sim.endpoint), ssl.create_default_context(cafile=sim.ca_file)
        headers = {"Authorization": f"Bearer {sim.token()}", "x-ms-version": "2023-11-03"}
        connection = http.client.HTTPSConnection(url.netloc, timeout=30, context=trust)
        connection.request("GET", url.path + "/raw/f", headers=headers)
        with connection.getresponse() as response:
            response.read(10**6)
        connection.close()

        assert 10**6 <= sim.stats()["bytes_out"] < 10**8
