"""lakesim as OneLake: recordings of the real service, shortcuts, and the forms of names."""

import http.client
import json
from urllib.parse import urlsplit

import pytest

from harness.paths import SHARED

RECORDINGS = SHARED / "corpus/onelake/exchanges.jsonl"
# How a body is framed, and what the service's front door adds for browsers.
NOT_COMPARED = {"Content-Length", "Transfer-Encoding", "Strict-Transport-Security", "X-Content-Type-Options"}
FILES = "ws/Main.Lakehouse/Files"


def ask(sim, method, target, body=b"", headers=()):
    url = urlsplit(sim.dfs_endpoint)
    connection = http.client.HTTPConnection(url.netloc, timeout=30)
    connection.request(
        method, f"{url.path}/{target}", body, {"Authorization": f"Bearer {sim.token()}", **dict(headers)}
    )
    reply = connection.getresponse()
    reply.body = reply.read()
    connection.close()
    return reply


def listing(sim, workspace, query="recursive=false"):
    return json.loads(ask(sim, "GET", f"{workspace}?resource=filesystem&{query}").body)["paths"]


def shape(value):
    if isinstance(value, dict):
        return {name: shape(member) for name, member in value.items()}
    return [shape(member) for member in value] if isinstance(value, list) else type(value)


def prepare(sim, recorded):
    """Creates what the service must have held to answer as it did."""
    url, headers = urlsplit(recorded["url"]), recorded["headers"]
    path = url.path.strip("/")
    if "directory=" in url.query:
        path += "/" + url.query.split("directory=")[1].split("&")[0].replace("%2F", "/")
    workspace, item = path.split("/")[:2]
    (sim.root / workspace).mkdir(exist_ok=True)
    if headers.get("x-ms-error-code") == "ArtifactNotFound":
        return
    sim.add_item(workspace, item, read_only=headers.get("x-ms-error-code") == "OperationNotAllowedOnThePath")
    if "x-ms-onelake-shortcut-path" in headers:
        sim.add_shortcut(path, "elsewhere")
    elif headers.get("x-ms-resource-type") == "file":
        (sim.root / path).write_text("Hello world!\n")
    elif '"isDirectory"' in recorded["body"]:
        (sim.root / path / "folder").mkdir()


@pytest.mark.skipif(not RECORDINGS.exists(), reason=f"{RECORDINGS} is absent")
def test_recorded_requests_get_replies_of_the_recorded_shape(onelake):
    for recorded in map(json.loads, RECORDINGS.read_text().splitlines()):
        prepare(onelake, recorded)
        target, headers = recorded["url"].split("/", 3)[3], recorded["headers"]
        body = b"Hello world!\n" if "action=append" in target else b""
        # The recordings hold no request headers. Their client makes folders with this condition.
        condition = {"If-None-Match": "*"} if "resource=directory" in target else {}
        reply = ask(onelake, recorded["method"], target, body, condition)
        assert reply.status == recorded["status"], target
        assert not [name for name in headers.keys() - NOT_COMPARED if name not in reply.headers], target
        for name in ("x-ms-error-code", "x-ms-resource-type", "x-ms-onelake-shortcut-path"):
            assert reply.headers[name] == headers.get(name), target
        if recorded["body"].startswith("{"):
            assert shape(json.loads(reply.body)) == shape(json.loads(recorded["body"])), target
        else:
            assert reply.body.decode() == recorded["body"], target


def test_deleting_below_a_shortcut_deletes_the_target(onelake):
    target = onelake.add_item("ws", "Other.Lakehouse") / "Files"
    onelake.add_item("ws", "Main.Lakehouse")
    onelake.add_shortcut(f"{FILES}/link", target)
    for name in "ab":
        (target / name).touch()
    query = "recursive=true&directory=Main.Lakehouse/Files"
    assert [entry.get("isShortcut") for entry in listing(onelake, "ws", query)] == [None]
    assert [entry["isShortcut"] for entry in listing(onelake, "ws", query + "&getShortcutMetadata=true")] == [True]
    assert ask(onelake, "DELETE", f"{FILES}/link/a").status == 200
    assert ask(onelake, "DELETE", f"{FILES}/link?recursive=true").status == 200
    assert [path.name for path in target.iterdir()] == ["b"]


def test_an_item_answers_to_names_or_guids_but_not_a_mix(onelake):
    (onelake.add_item("ws", "Main.Lakehouse") / "Files/a").write_text("x")
    workspace, item = onelake.add_guids("ws", "Main.Lakehouse")
    for form in (f"{workspace}/{item}", "ws/Main.lakehouse"):
        assert ask(onelake, "GET", f"{form}/Files/a").body == b"x"
    for mix in (f"ws/{item}", f"{workspace}/Main.Lakehouse"):
        assert ask(onelake, "GET", f"{mix}/Files/a").headers["x-ms-error-code"] == "FriendlyNameSupportDisabled"
    assert [entry["name"] for entry in listing(onelake, "ws")] == ["Main.Lakehouse"]
    assert [entry["name"] for entry in listing(onelake, workspace)] == [item]
    assert [entry["name"] for entry in json.loads(ask(onelake, "GET", "?resource=account").body)["fileSystems"]] == [
        "ws"
    ]


@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_a_download_breaks_off_halfway(onelake, fault):
    (onelake.add_item("ws", "Main.Lakehouse") / "Files/a").write_text("0123456789")
    onelake.set(stall_time="10ms")
    onelake.fail_next(fault, "read")
    with pytest.raises(http.client.IncompleteRead) as broken:
        ask(onelake, "GET", f"{FILES}/a")
    assert broken.value.partial == b"01234"


def test_throttling_is_a_429_with_a_time_to_wait(onelake):
    onelake.set(fault_rate=1, faults=["throttle"], retry_after=7)
    reply = ask(onelake, "HEAD", "ws")
    assert (reply.status, reply.headers["Retry-After"]) == (429, "7")
