"""Made-up files for the mount's jobs. The seed picks the shape as well as the bytes."""

import os
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

MIB = 2**20


@dataclass(frozen=True)
class Size:
    folders: int
    files: int
    large_bytes: int
    parquet_bytes: int
    reads: int


SIZES = {
    "full": Size(300, 300, 4 * 10**9, 800 * 10**6, 200),
    "medium": Size(120, 100, 400 * 10**6, 200 * 10**6, 100),
    "small": Size(60, 50, 100 * 10**6, 50 * 10**6, 40),
    "tiny": Size(6, 8, 3 * 10**6, 10**6, 5),
}


def new_name(numbers: random.Random, number: int) -> str:
    """Names do not sort in the order of their making."""
    return f"{numbers.randrange(16**4):04x}-{number}"


def make_folders(top: Path, count: int, numbers: random.Random) -> list[Path]:
    """Anything from a bushy tree to a lanky one: a new folder's parent is one of the last few made."""
    reach, deepest = max(2, count // numbers.choice([1, 4, 12])), numbers.randint(4, 10)
    top.mkdir()
    folders, parents = [top], [top]
    for number in range(count - 1):
        folders.append(numbers.choice(parents[-reach:]) / new_name(numbers, number))
        folders[-1].mkdir()
        if len(folders[-1].relative_to(top).parts) < deepest:
            parents.append(folders[-1])
    return folders


def fill(folders: list[Path], count: int, typical_bytes: int, numbers: random.Random) -> None:
    """Lines of text, in files whose sizes have a long tail. No folder stays empty, which a flat account cannot show."""
    for number, folder in enumerate(folders + numbers.choices(folders, k=count - len(folders))):
        length = 16 + min(int(typical_bytes * numbers.lognormvariate(0, 1)), MIB)
        (folder / f"{new_name(numbers, number)}.csv").write_text(numbers.randbytes(length // 2).hex("\n", 32) + "\n")


def deep_tree(top: Path, size: Size, numbers: random.Random) -> None:
    fill(make_folders(top, size.folders, numbers), size.folders * numbers.randint(2, 8), 200, numbers)


def small_files(top: Path, size: Size, numbers: random.Random, nested: bool = True) -> None:
    folders = make_folders(top, 1 + nested * max(1, size.files // numbers.randint(15, 60)), numbers)
    fill(folders, size.files, numbers.choice([2000, 8000, 30000]), numbers)


def one_folder(top: Path, size: Size, numbers: random.Random) -> None:
    small_files(top, size, numbers, nested=False)


def large_file(top: Path, size: Size, numbers: random.Random, share: float = 1) -> None:
    """Pieces of one random run, each from a place of its own, so that a misplaced block shows."""
    top.mkdir()
    noise = memoryview(numbers.randbytes(8 * MIB))
    length = int(size.large_bytes * share)
    with (top / "large.bin").open("wb") as file:
        for offset in range(0, length, MIB):
            file.write(noise[numbers.randrange(7 * MIB) :][: min(MIB, length - offset)])
        os.fsync(file.fileno())  # Or the disk would be busy during the first contender's turn.


def middling_file(top: Path, size: Size, numbers: random.Random) -> None:
    large_file(top, size, numbers, share=0.125)


def wide_parquet(top: Path, size: Size, numbers: random.Random) -> None:
    top.mkdir()
    columns, groups = numbers.randint(40, 120), numbers.randint(4, 12)
    rows = size.parquet_bytes // (8 * columns * groups)
    values = np.random.default_rng(numbers.getrandbits(32))
    names = [f"c{column}" for column in range(columns)]
    for name in ("price", "amount"):
        names.insert(numbers.randrange(len(names)), name)
    schema = pa.schema([(name, pa.int64()) for name in names])
    with pq.ParquetWriter(top / "wide.parquet", schema, use_dictionary=False) as writer:
        for _ in range(groups):
            writer.write_table(pa.table({name: values.integers(2**62, size=rows) for name in names}))
