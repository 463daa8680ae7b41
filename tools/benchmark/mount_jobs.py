"""What is done on a mount. A job that reads must see there what it sees in the store's own folder."""

import io
import os
import random
import subprocess
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import duckdb
import pyarrow.parquet as pq

from benchmark import mount_data as data

PAGE = 4096
WRITERS = 8
LONGEST_SECONDS = 600


class Failed(Exception):
    """A contender gave an error or a wrong result."""


@dataclass(frozen=True)
class Place:
    lake: Path  # The job's folder, which a job that writes has to make.
    source: Path  # The made-up files on local disk. Unless the job writes, they are the store's.
    out: Path  # A name on local disk that is not taken.
    size: data.Size
    seed: int


@dataclass(frozen=True)
class MountJob:
    about: str
    make: Callable[[Path, data.Size, random.Random], None]
    act: Callable[[Place], Any]  # The part that is timed.
    seen: Callable[[Any], object] = lambda output: output  # What in its output has to agree.
    kind: Literal["walk", "read", "seek", "stream", "write", "copy", "remove"] = "read"
    again: bool = False  # The second time is what counts.
    watched: bool = False  # The requests of the moments after count too.
    needed: Callable[[Path], int] | None = None  # The fewest bytes that could do it.

    def writes(self) -> bool:
        return self.kind in ("write", "copy")


def shell(line: str, folder: Path, *arguments: Path) -> bytes:
    command = ["sh", "-c", line, "sh", *map(str, arguments)]
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=LONGEST_SECONDS)
    if done.returncode != 0:
        raise Failed(f"`{line}` failed: {done.stderr.decode().strip()[:300]}")
    return done.stdout


def in_lake(line: str) -> Callable[[Place], bytes]:
    return lambda place: shell(line, place.lake)


def from_source(line: str) -> Callable[[Place], bytes]:
    """$1 is the folder in the lake."""
    return lambda place: shell(line, place.source, place.lake)


def files_in(top: Path) -> list[Path]:
    return sorted(Path(folder, name).relative_to(top) for folder, _, names in os.walk(top) for name in names)


def lines(output: bytes) -> list[bytes]:
    return sorted(output.splitlines())


def du_sizes(output: bytes) -> list[bytes]:
    """Each mount gives a folder a size of its own choosing."""
    return sorted(line if line.endswith(b".csv") else line.split()[1] for line in output.splitlines())


def ls_sizes(output: bytes) -> list[tuple[bytes, bytes]]:
    rows = [line.split() for line in output.splitlines() if line and not line.startswith(b"total")]
    return [(row[-1], row[4] if row[0].startswith(b"-") else b"") for row in rows]


def members(output: bytes) -> dict[str, bytes]:
    with tarfile.open(fileobj=io.BytesIO(output)) as archive:
        return {member.name: file.read() for member in archive if (file := archive.extractfile(member))}


def copy_out(place: Place) -> Path:
    shell('cp -r . "$1"', place.lake, place.out)
    return place.out


def contents(top: Path) -> dict[Path, bytes]:
    return {name: (top / name).read_bytes() for name in files_in(top)}


def query(place: Place) -> object:
    with duckdb.connect() as database:
        path = str(place.lake / "wide.parquet")
        return database.execute("SELECT sum(price), sum(amount) FROM read_parquet(?)", [path]).fetchall()


def bytes_for_query(source: Path) -> int:
    footer = pq.read_metadata(source / "wide.parquet")
    groups = [footer.row_group(group) for group in range(footer.num_row_groups)]
    columns = [footer.schema.names.index(name) for name in ("price", "amount")]
    chunks = sum(group.column(column).total_compressed_size for group in groups for column in columns)
    return int(footer.serialized_size + chunks)


def random_reads(place: Place) -> list[bytes]:
    pages = random.Random(place.seed).sample(range(place.size.large_bytes // PAGE), place.size.reads)
    with (place.lake / "large.bin").open("rb", buffering=0) as file:
        return [os.pread(file.fileno(), PAGE, page * PAGE) for page in pages]


def cat_one(place: Place) -> bytes:
    return shell('cat "$1"', place.lake, Path(min(file.name for file in place.source.glob("*.csv"))))


PARALLEL_COPY = (
    'mkdir "$1" && find . -mindepth 1 -type d -printf "$1/%P\\0" | xargs -0 mkdir'
    f' && find . -type f -print0 | xargs -0 -P {WRITERS} -I @@ cp @@ "$1/@@"'
)
LARGE_COPY = 'mkdir "$1" && dd if=large.bin of="$1/large.bin" bs=1M'

MOUNT_JOBS = {
    "find": MountJob("`find` on a deep tree", data.deep_tree, in_lake("find ."), lines, "walk"),
    "du": MountJob("`du` on a deep tree", data.deep_tree, in_lake("du -ab"), du_sizes, "walk"),
    "ls-lR": MountJob("`ls -lR` on a deep tree", data.deep_tree, in_lake("ls -lR"), ls_sizes, "walk"),
    "cat": MountJob("`cat *` on small files", data.one_folder, in_lake("cat *")),
    "grep": MountJob("`grep -r` on small files", data.small_files, in_lake("grep -r abc"), lines),
    "tar": MountJob("`tar` of small files", data.small_files, in_lake("tar c ."), members),
    "copy-out": MountJob("`cp -r` of small files out", data.small_files, copy_out, contents),
    "parquet": MountJob(
        "DuckDB on two columns of a wide file", data.wide_parquet, query, kind="seek", needed=bytes_for_query
    ),
    "random": MountJob("Random 4 KiB reads", data.large_file, random_reads, kind="seek"),
    "read": MountJob("Sequential read", data.large_file, in_lake("cksum large.bin"), kind="stream"),
    "write": MountJob("Sequential write", data.large_file, from_source(LARGE_COPY), kind="write"),
    "copy-in": MountJob("`cp -r` of small files in", data.small_files, from_source('cp -r . "$1"'), kind="copy"),
    "copy-in-parallel": MountJob(
        f"Small files in, by {WRITERS} writers", data.small_files, from_source(PARALLEL_COPY), kind="copy"
    ),
    "remove": MountJob("`rm -r` of small files", data.small_files, from_source('rm -r "$1"'), kind="remove"),
    "read-again": MountJob("A second read", data.middling_file, in_lake("cksum large.bin"), kind="stream", again=True),
    "ls-one": MountJob("`ls` of one folder", data.deep_tree, in_lake("ls"), watched=True),
    "cat-one": MountJob("`cat` of one file", data.one_folder, cat_one, watched=True),
}
