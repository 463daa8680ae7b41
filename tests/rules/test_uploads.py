"""How a target goes up."""

import socket
import subprocess
import time

import pytest

pytestmark = pytest.mark.parametrize("lake", ["adls"], indirect=True)
ROWS = "n\n" + "1234567\n" * 32_000


def spec(lakegate, lake, **target):
    (lakegate.folder / "in.csv").write_text(ROWS)
    return {"source": "./in.csv", "target": {"path": lake.path("out.csv"), **target}}


def test_block_size_sets_the_pieces_of_a_large_file(lakegate, lake):
    lakegate.run_spec(spec(lakegate, lake, block_size="16KiB"))
    assert lake.get("out.csv").decode() == ROWS
    assert lake.server.stats()["operations"]["put_block"] == -(-len(ROWS) // 16384)


def test_concurrency_bounds_the_blocks_in_flight(lakegate, lake):
    lake.server.fail_next("stall", "put_block", count=100)
    path = lakegate.write_spec(spec(lakegate, lake, block_size="16KiB", concurrency=3))
    with lakegate.start("run", path, stderr=subprocess.DEVNULL) as run:
        while lake.server.stats()["faults"].get("stall", 0) < 3:
            time.sleep(0.01)
        time.sleep(0.1)
        stalled = lake.server.stats()["faults"]["stall"]
        run.kill()
    assert stalled == 3


def test_timeout_bounds_each_attempt_to_connect(lakegate, lake):
    with socket.create_server(("127.0.0.1", 0), backlog=16) as silent:  # Never answers the TLS greeting.
        endpoint = f"https://127.0.0.1:{silent.getsockname()[1]}/acct"
        lakegate.configure(lake=lake.connection() | {"endpoint": endpoint, "deadline": "2s"})
        lakegate.run_spec(spec(lakegate, lake, timeout="100ms"), status=1)
        silent.setblocking(False)
        for _ in range(2):  # With no timeout, one attempt would have used up the deadline.
            silent.accept()[0].close()


def test_a_missing_source_is_reported_without_waiting_for_the_target(lakegate, lake):
    lake.server.set(down="hang")
    job = {"source": "./absent.csv", "target": lake.path("out.csv")}
    with lakegate.start("run", lakegate.write_spec(job), stderr=subprocess.PIPE) as run:
        assert "absent.csv: not found" in str(run.communicate(timeout=20)[1])
