"""Mounts a lakesim filesystem with lakegate or with a peer.

with serve(root) as server, mount(MOUNTERS["rclone-tuned"], server, scratch) as mounted:
    (mounted.path / "a.csv").read_text()  # The file root/raw/a.csv.
"""

import contextlib
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmark.measure import Command, Unavailable
from harness.host import closed_port, is_mounted, isolated_environment
from harness.lakesim import Lakesim
from harness.paths import BUILD

FILESYSTEM = "raw"
START_SECONDS = 30
VERSION_OPTIONS = {"rclone": ["--version"], "blobfuse2": ["--version", "--disable-version-check"]}


@dataclass(frozen=True)
class Mounter:
    program: str
    command: Callable[[Lakesim, Path], Command]  # Serves <folder>/mnt in the foreground, with its files in <folder>.
    defers: bool = False  # `close` returns before the store has the file.
    preloads: bool = False  # It lists the whole filesystem when it starts.
    inside: str = ""  # Where the filesystem is in the mount.

    def is_peer(self) -> bool:
        return self.program != "lakegate"

    def is_installed(self) -> bool:
        return not self.is_peer() or shutil.which(self.program) is not None


@dataclass(frozen=True)
class Mounted:
    path: Path
    pid: int


def lakegate(server: Lakesim, folder: Path, **connection: object) -> Command:
    config = {"state_dir": str(folder / "state"), "connections": {"lake": server.connection() | connection}}
    (folder / "config.yaml").write_text(json.dumps(config))
    return [BUILD / "lakegate", "mount", "--config", folder / "config.yaml", "-f", folder / "mnt"]


def rclone(options: str, server: Lakesim, folder: Path) -> Command:
    """An older rclone goes without the options that it lacks."""
    # Without use_emulator, rclone would put the account's name before the endpoint and look that up.
    (folder / "rclone.conf").write_text(
        f"[lake]\ntype = azureblob\nuse_emulator = true\nendpoint = {server.endpoint}\n"
    )
    files = [f"--config={folder}/rclone.conf", f"--cache-dir={folder}/cache"]
    known = subprocess.check_output(["rclone", "mount", "--help"]) + subprocess.check_output(
        ["rclone", "help", "flags"]
    )
    chosen = [option for option in options.split() if f"{option.partition('=')[0]} ".encode() in known]
    return ["rclone", "mount", *files, *chosen, f"lake:{FILESYSTEM}", folder / "mnt"]


def blobfuse2(cache: str, settings: dict[str, object], server: Lakesim, folder: Path, lazy: bool = False) -> Command:
    config = {
        "logging": {"type": "base", "level": "log_err", "file-path": str(folder / "mount.log")},
        "components": ["libfuse", cache, "attr_cache", "azstorage"],
        "lazy-write": lazy,
        cache: settings | ({"path": str(folder / "cache")} if cache == "file_cache" else {}),
        "attr_cache": {"no-symlinks": True},
        "azstorage": {
            "type": "block" if server.mode == "flat" else "adls",
            "endpoint": server.endpoint,
            "account-name": server.account,
            "mode": "key",
            "account-key": server.key,
            "container": FILESYSTEM,
        },
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    options = ["--disable-version-check", "--foreground", f"--config-file={folder}/config.yaml"]
    return ["blobfuse2", "mount", folder / "mnt", *options]


RCLONE_TUNED = (
    "--no-modtime --no-checksum --vfs-fast-fingerprint --attr-timeout=1m --max-read-ahead=1M"
    " --transfers=64 --checkers=64 --azureblob-no-check-container --azureblob-disable-checksum --ignore-checksum"
    " --azureblob-chunk-size=8M --azureblob-upload-concurrency=32"
)
RCLONE_STREAMS = f"{RCLONE_TUNED} --vfs-read-chunk-streams=16 --vfs-read-chunk-size=4M"
RCLONE_CACHE = f"{RCLONE_TUNED} --vfs-cache-mode=full --vfs-write-back=1ms --vfs-read-chunk-size=1M --buffer-size=0"
LARGE_BLOCKS: dict[str, object] = {"block-size-mb": 8, "mem-size-mb": 1024, "prefetch": 32, "parallelism": 32}
SMALL_BLOCKS: dict[str, object] = {"block-size-mb": 1, "mem-size-mb": 512, "prefetch": 64, "parallelism": 64}
TINY_BLOCKS: dict[str, object] = {"block-size-mb": 1 / 16, "mem-size-mb": 512, "prefetch": 0, "parallelism": 64}

MOUNTERS = {
    "lakegate": Mounter("lakegate", lakegate, inside=f"lake/{FILESYSTEM}"),
    "lakegate-write-back": Mounter(
        "lakegate", partial(lakegate, write_back=True), defers=True, inside=f"lake/{FILESYSTEM}"
    ),
    "rclone": Mounter("rclone", partial(rclone, "")),
    "rclone-tuned": Mounter("rclone", partial(rclone, RCLONE_STREAMS)),
    "rclone-cache": Mounter("rclone", partial(rclone, RCLONE_CACHE), defers=True),
    "rclone-preload": Mounter("rclone", partial(rclone, f"{RCLONE_TUNED} --vfs-refresh --fast-list"), preloads=True),
    "blobfuse2-block": Mounter("blobfuse2", partial(blobfuse2, "block_cache", LARGE_BLOCKS)),
    "blobfuse2-small-block": Mounter("blobfuse2", partial(blobfuse2, "block_cache", SMALL_BLOCKS)),
    "blobfuse2-seek": Mounter("blobfuse2", partial(blobfuse2, "block_cache", TINY_BLOCKS)),
    "blobfuse2-file": Mounter("blobfuse2", partial(blobfuse2, "file_cache", {})),
    "blobfuse2-lazy": Mounter("blobfuse2", partial(blobfuse2, "file_cache", {}, lazy=True), defers=True),
}


def peer_version(program: str) -> str:
    lines = subprocess.check_output([program, *VERSION_OPTIONS[program]], text=True).splitlines()
    return next((line for line in lines if line.startswith(program)), program)


def serve(root: Path, mode: str = "adls", **switches: object) -> Lakesim:
    """A server over TLS that every mounter can use."""
    (root / FILESYSTEM).mkdir(parents=True, exist_ok=True)
    return Lakesim.as_emulator(root, mode, tls=True, **switches)


def environment(server: Lakesim, folder: Path) -> dict[str, str]:
    """Only loopback goes direct. Any other name is handed, unresolved, to a proxy that refuses the connection."""
    nowhere = f"http://127.0.0.1:{closed_port().getsockname()[1]}"
    kept = {name: value for name, value in isolated_environment(folder).items() if not name.startswith("RCLONE_")}
    proxies = {"http_proxy": nowhere, "https_proxy": nowhere, "no_proxy": "127.0.0.1"}
    return kept | proxies | {"SSL_CERT_FILE": str(server.ca_file)}


@contextlib.contextmanager
def mount(mounter: Mounter, server: Lakesim, scratch: Path) -> Iterator[Mounted]:
    """A new daemon with empty caches. It is killed at the end, so wait inside the block for what it defers."""
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        point, log = folder / "mnt", folder / "mount.log"
        point.mkdir()
        command = mounter.command(server, folder)
        with log.open("a") as output:
            daemon = subprocess.Popen(command, env=environment(server, folder), stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_mounted(point):
                if daemon.poll() is not None or time.monotonic() > deadline:
                    raise Unavailable(f"it did not mount: {log.read_text().strip()[-300:]}")
                time.sleep(0.002)
            point.stat()  # Returns once the daemon serves.
            yield Mounted(point / mounter.inside, daemon.pid)
        finally:
            daemon.kill()
            daemon.wait()
            if is_mounted(point):
                subprocess.run(["fusermount3", "-uz", point], check=True)
