"""Lake to lake on a distant lakesim: `lakegate run` against the peers' queries through the peers' mounts."""

import functools
import time
from dataclasses import replace
from pathlib import Path

from benchmark.jobs import Task
from benchmark.measure import Contender, Sample, Unavailable
from benchmark.mount_jobs import Failed
from benchmark.mount_race import NETWORKS, RACED_ONLY_IN, wait_for_store
from benchmark.mounts import FILESYSTEM, MOUNTERS, mount, serve
from benchmark.ours import place_source, prepare, run_spec
from harness.lakesim import Lakesim

FOLDER = "job"
STALLING = ("rclone-tuned",)  # Queries through it have hung.
ABOUT = "lake to lake on lakesim over TLS, at {latency} a request and {bandwidth}/s a connection".format_map(
    NETWORKS["delayed"]
)


def lake_with_source(task: Task, folder: Path) -> Lakesim:
    place_source(task, folder / "store" / FILESYSTEM / FOLDER)
    return serve(folder / "store", "adls", **NETWORKS["delayed"])


def our_run(task: Task, folder: Path) -> Sample:
    source, output = (f"{FILESYSTEM}/{FOLDER}/{name}" for name in (f"in{task.source.suffix}", f"out.{task.job.format}"))
    with lake_with_source(task, folder) as server:
        spec = prepare(task, folder, {"lake": server.connection()}, f"lake/{source}", f"lake/{output}")
        return run_spec(folder, spec, server.root / output)


def through_mount(peer: Contender, mounter: str, task: Task, folder: Path) -> Sample:
    """On a new mount, from the first look at the input until the store has the output."""
    with lake_with_source(task, folder) as server, mount(MOUNTERS[mounter], server, folder) as mounted:
        place = mounted.path / FOLDER
        began = time.perf_counter()
        sample = peer.run(replace(task, placed_in=place), place)
        stored = server.root / FILESYSTEM / FOLDER / sample.output.name
        try:
            wait_for_store(server, {stored: sample.output.stat().st_size})
        except (Failed, OSError) as reason:
            raise Unavailable(str(reason)) from None
        return Sample(time.perf_counter() - began, sample.peak_bytes, stored)


def through_mounts(peers: list[Contender]) -> list[Contender]:
    """Each peer's mode through each installed mount that is set up to write. The mount stands as the peer."""
    mounters = [
        name
        for name, mounter in MOUNTERS.items()
        if mounter.is_peer() and mounter.is_installed() and "write" in RACED_ONLY_IN.get(name, "")
    ]
    return [
        Contender(f"{peer.name}, {name}", name, functools.partial(through_mount, peer, name))
        for name in mounters
        if name not in STALLING
        for peer in peers
    ]


RUN = Contender("lakegate run", None, our_run)
