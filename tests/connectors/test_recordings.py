"""Replies recorded from the real OneLake, replayed to the store operations that would meet them.

The client never sends a DFS create, append or flush, so those replies answer the Blob requests that do the same job.
"""

import json

import pytest

from harness.driver import Driver
from harness.stranger import Scripted

# OneLake is asked through DFS when its Blob API lists nothing. No recording has that first reply.
NO_BLOBS = (200, {}, b"<EnumerationResults><Blobs/><NextMarker/></EnumerationResults>")
SECOND = 10**9

# The exchange whose item is the root; the operation; the exchange that answers each kind of request; the outcome.
CASES = [
    (0, "write Files/f text", {"HEAD": 4, "PUT": 0}, "ok", f"Files/f,4,0x8DEB0D81EC4B948,{1778667140 * SECOND}"),
    (
        1,
        "write Files/f " + "x" * 9000,
        {"HEAD": 4, "comp=block&": 1, "comp=blocklist": 2},
        "ok",
        f"Files/f,9000,0x8DEB0D82131AC78,{1778667144 * SECOND}",
    ),
    (3, "entries Files", {"GET": 3}, "ok", f"Files/test_cp_lo2ol.txt,13,0x8DEB0D82131AC78,{1778667144 * SECOND}"),
    (4, "stat Files/f", {"HEAD": 4}, "missing", "HTTP 404 BlobNotFound"),
    (5, "stat Files/f", {"HEAD": 5}, "ok", f"Files/f,13,0x8DEB0D83A4F3E0C,{1778667187 * SECOND}"),
    (6, "read Files/f", {"HEAD": 5, "GET": 6}, "ok", "Hello world!"),
    (7, "entries Files/d", {"GET": 7}, "missing", "HTTP 404 PathNotFound"),
    (8, "stat Tables/f", {"HEAD": 8}, "failed", "no such item"),
    (9, "entries Tables/d", {"GET": 9}, "failed", "is not found in workspace"),
    (10, "entries Tables", {"GET": 10}, "ok", ""),
    (11, "entries Files", {"GET": 11}, "ok", f"Files/Monitoring/,0,,{1770375360 * SECOND}"),
    (12, "stat Files/link", {"HEAD": 12}, "ok", f"Files/link/,0,,{1757832767 * SECOND}"),
    (12, "remove Files/link", {"HEAD": 12}, "failed", "is a shortcut"),
    (13, "mkdir Files/d", {"PUT": 13}, "failed", "Fabric manages this place"),
    (14, "mkdir Files/d", {"PUT": 14}, "failed", "already exists"),
    (15, "mkdir Files/d", {"PUT": 15}, "ok", f"Files/d/,0,,{1756881405 * SECOND}"),
    (16, "stat Files/d", {"HEAD": 16}, "ok", f"Files/d/,0,,{1756881405 * SECOND}"),
]


@pytest.fixture
def exchanges(shared):
    path = shared / "corpus/onelake/exchanges.jsonl"
    if not path.exists():
        pytest.skip(f"the recordings are not at {path}")
    return [json.loads(line) for line in path.read_text().splitlines()]


def root_of(url):
    return "/".join(
        url.replace("?recursive=false&resource=filesystem&directory=", "").replace("%2F", "/").split("/")[3:5]
    )


def test_every_recording_has_a_case(exchanges):
    assert {number for case in CASES for number in case[2].values()} == set(range(len(exchanges)))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0]}-{case[1].split()[0]}")
def test_trap_21_real_replies_are_understood(lakegate, exchanges, case):
    first, operation, answers, outcome, result = case
    used = set()

    def script(request):
        if "restype=container" in request.path:
            return NO_BLOBS
        (number,) = (number for kind, number in answers.items() if kind in request.requestline)
        used.add(number)
        return exchanges[number]["status"], exchanges[number]["headers"], exchanges[number]["body"].encode()

    with Scripted(script) as server:
        root, auth = root_of(exchanges[first]["url"]), {"method": "anonymous"}
        lakegate.configure(
            lake={"type": "onelake", "endpoint": server.url, "root": root, "auth": auth, "deadline": "5s"}
        )
        with Driver(lakegate) as store:
            got, said = store.attempt(operation)
    assert got == outcome and used == set(answers.values()), said
    assert said.strip() == result if outcome == "ok" else result in said
