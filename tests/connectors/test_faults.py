"""A lake that throttles, fails, stalls and loses replies."""

import contextlib
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.driver import Driver, drive
from harness.lakes import simulated_lake
from harness.stranger import Stranger

MODES = pytest.mark.parametrize("mode", ["adls", "onelake", "flat"])
LARGE = "0123456789" * 1500  # Several of the driver's blocks.


@pytest.fixture
def mode():
    return "adls"


@pytest.fixture
def sim(tmp_path, mode):
    with simulated_lake(tmp_path, mode) as lake:
        yield lake


def follow_model(store, lake, top, steps):
    """Makes random changes below `top`, checks each answer, and gives the files that should result."""
    rng, files, folders = random.Random(top), {}, set()
    names = [f"{top}/f{i}" for i in range(6)]
    for name in names[:3]:  # As another program writes them, with no tag.
        files[name] = name
        lake.put(name, name)
    store.do("write", f"{top}/keep", "kept")
    files[f"{top}/keep"] = "kept"
    for _ in range(steps):
        name, other = rng.sample(names, 2)
        operation = rng.choice(["write", "write", "read", "rename", "remove", "chmod", "folder", "list"])
        if operation == "write":
            files[name] = rng.randbytes(rng.choice([1, 300, 7000])).hex()
            store.do("write", name, files[name])
        elif operation == "folder":
            folder = f"{top}/d{rng.randrange(3)}"
            store.do("remove" if folder in folders else "mkdir", folder)
            folders ^= {folder}
        elif operation == "list":
            assert sorted(store.do("list", top).split()) == sorted([*files, *folders])
        elif name not in files:
            assert store.attempt("read", name)[0] == "missing"
        elif operation == "read":
            assert store.do("read", name) == files[name]
        elif operation == "rename":
            store.do("rename", name, other)
            files[other] = files.pop(name)
        elif operation == "remove":
            store.do("remove", name)
            del files[name]
        else:
            bits = f"{rng.randrange(0o400, 0o1000):o}"
            store.do("chmod", name, bits)
            assert store.do("mode", name) == bits
    return files


@MODES
def test_a_thousand_operations_end_right_with_a_fault_in_every_fifth_request(lakegate, sim):
    lakegate.configure(lake=sim.connection() | {"root": sim.base})
    sim.server.set(fault_rate=0.2, fault_seed=1, faults=["throttle", "error", "cut", "void", "corrupt"], page_size=4)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(10) as pool:  # Ten at once, as most time goes in back-off.
        stores = [stack.enter_context(Driver(lakegate)) for _ in range(10)]
        runs = [pool.submit(follow_model, store, sim, f"top{i}", 100) for i, store in enumerate(stores)]
        expected = {name: text for run in runs for name, text in run.result().items()}
    assert {name: sim.get(name).decode() for name in sim.list()} == expected
    stats = sim.server.stats()
    print(stats["requests"], "requests", stats["faults"])
    assert sum(stats["faults"].values()) > stats["requests"] / 7


@MODES
def test_trap_7_each_change_is_recognised_when_its_reply_is_lost(lakegate, sim, mode):
    flat = mode == "flat"
    sim.put("theirs", "untagged")
    changes = [
        ("put_blob", "write", "small", "x"),
        ("put_block_list", "write", "large", LARGE),
        ("set_metadata", "chmod", "small", "600"),
        ("copy_blob" if flat else "rename", "rename", "theirs", "moved"),
        ("copy_blob" if flat else "rename", "rename", "large", "small"),
        ("put_blob" if flat else "create_directory", "mkdir", "folder"),
        ("delete_blob" if flat else "delete_path", "remove", "folder"),
        ("put_blob", "write", "doomed", "x"),
        ("delete_blob", "remove", "doomed"),
    ]
    with drive(lakegate, sim) as store:
        for request, *words in changes:
            sim.server.fail_next("void", request)
            store.do(*words)
    assert sim.server.stats()["faults"] == {"void": len(changes)}
    assert {name: sim.get(name).decode() for name in sim.list()} == {"moved": "untagged", "small": LARGE}


@pytest.mark.parametrize("request_name", ["put_blob", "put_block", "put_block_list"])
def test_an_upload_damaged_on_its_way_is_sent_again(lakegate, sim, request_name):
    text = "small" if request_name == "put_blob" else LARGE
    sim.server.fail_next("corrupt", request_name, count=2)
    with drive(lakegate, sim) as store:
        store.do("write", "f", text)
    assert sim.server.stats()["faults"] == {"corrupt": 2} and sim.get("f").decode() == text


@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_a_body_that_stops_is_taken_up_again(lakegate, sim, fault):
    sim.put("f", LARGE)
    sim.server.fail_next(fault, "read")
    with drive(lakegate, sim, deadline="3s") as store:
        assert store.do("read", "f") == LARGE
    assert sim.server.stats()["faults"] == {fault: 1}


def test_a_stalled_request_can_be_cancelled(lakegate, sim):
    sim.put("f", LARGE)
    sim.server.fail_next("stall", "read")
    with drive(lakegate, sim, deadline="1h") as store:
        store.send("read", "f")
        while not sim.server.stats()["faults"]:
            time.sleep(0.01)
        store.process.send_signal(signal.SIGUSR1)
        assert store.receive()[0] == "cancelled"


@pytest.mark.parametrize("how", ["refuse", "hang"])
def test_an_outage_ends_in_an_error_at_the_deadline_and_then_passes(lakegate, sim, how):
    sim.put("f", "x")
    with drive(lakegate, sim, deadline="1s") as store:
        store.do("read", "f")
        sim.server.set(down=how)
        assert store.attempt("read", "f")[0] == "failed"
        sim.server.set(down="off")
        assert store.do("read", "f") == "x"


@pytest.mark.parametrize(
    "header",
    [
        {"Retry-After": "600"},
        {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"},
        {"retry-after-ms": "600000"},
        {"x-ms-retry-after-ms": "600000"},
    ],
)
def test_nothing_is_sent_before_the_time_that_the_service_asks_for(lakegate, sim, header):
    with Stranger(429, header) as server, drive(lakegate, sim, endpoint=server.url, deadline="5s") as store:
        outcome, said = store.attempt("read", "f")
    assert outcome == "failed" and "busy" in said and len(server.requests) == 1


@pytest.mark.parametrize(
    "answer",
    [
        (404, {"x-ms-error-code": "CapacityNotActive"}),
        (404, {"x-ms-error-code": "TargetItemNotInWorkspace"}),
        (404, {"x-ms-error-code": "FilesystemNotFound"}),
        (404, {"x-ms-error-code": "ArtifactNotFound"}),
        (404, {"x-ms-error-code": "Odd"}),
        (404, {"Content-Type": "text/html"}, b"<html>Not here</html>"),
        (503, {"x-ms-error-code": "ServerBusy"}),
        (302, {"Location": "/sign-in"}),
        (200, {"Content-Type": "text/html", "ETag": '"1"'}, b"<html>Please sign in</html>"),
        (200, {"Content-Type": "application/json"}, b"{}"),
        (200,),
    ],
    ids=str,
)
def test_trap_18_a_failure_is_never_a_missing_file_or_an_empty_folder(lakegate, sim, answer):
    changes = {"root": "raw/folder", "deadline": "200ms"}
    with Stranger(*answer) as server, drive(lakegate, sim, endpoint=server.url, **changes) as store:
        for words in (["read", "f"], ["list", "d"], ["write", "f", "x"], ["remove", "f"]):
            assert store.attempt(*words)[0] == "failed", words


def test_a_filesystem_that_is_asked_for_by_name_can_be_missing(lakegate, sim):
    lakegate.configure(lake=sim.connection())
    with Driver(lakegate) as store:
        assert store.attempt("mode", "other")[0] == "missing"
        outcome, said = store.attempt("read", "other/f")
    assert outcome == "failed" and "no filesystem" in said
