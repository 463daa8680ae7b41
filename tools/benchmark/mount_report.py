"""Prints the mount's results as Markdown."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmark.mount_jobs import MountJob, files_in
from benchmark.mounts import MOUNTERS
from benchmark.report import MB


@dataclass(frozen=True)
class Figures:
    name: str
    seconds: float
    traffic: dict[str, Any]  # As lakesim counts it.
    cpu_seconds: float
    server_cpu_seconds: float
    peak_bytes: int

    def moved_bytes(self) -> int:
        return int(self.traffic["bytes_in"] + self.traffic["bytes_out"])


@dataclass
class Race:
    job: MountJob
    setting: str
    needed: int | None
    local_seconds: float | None = None
    figures: list[Figures] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def manner(self, figures: Figures) -> str:
        """What sets a contender apart in this job, beyond its speed."""
        if self.job.writes():
            return "defers" if MOUNTERS[figures.name].defers else "waits"
        return "preloads" if MOUNTERS[figures.name].preloads else ""

    def peers(self) -> list[Figures]:
        """The fastest first."""
        return sorted((one for one in self.figures if MOUNTERS[one.name].is_peer()), key=lambda one: one.seconds)

    def ours(self) -> list[Figures]:
        return [one for one in self.figures if not MOUNTERS[one.name].is_peer()]

    def label(self, figures: Figures) -> str:
        return f"{figures.name} ({manner})" if (manner := self.manner(figures)) else figures.name


def print_race(race: Race, source: Path, operations: bool) -> None:
    lengths = [(source / name).stat().st_size for name in files_in(source)]
    shape = f"{len(lengths)} files in {len(list(os.walk(source)))} folders, {sum(lengths) / MB:.1f} MB"
    local = f"; {race.local_seconds:.3f} s on local disk" if race.local_seconds else ""
    print(f"\n{race.job.about} ({race.setting}): {shape}{local}\n")
    print(f"| {'':30} | Seconds |   Speed | Requests | MB moved | CPU s | Peak MB | lakesim CPU s |")
    print(f"|{'-' * 32}|--------:|--------:|---------:|---------:|------:|--------:|--------------:|")
    peers = race.peers()
    for one in race.ours() + peers:
        speed = f"{peers[0].seconds / one.seconds:.2f}x" if peers else ""
        print(
            f"| {race.label(one):30} | {one.seconds:7.3f} | {speed:>7} | {one.traffic['requests']:8} |"
            f" {one.moved_bytes() / MB:8.2f} | {one.cpu_seconds:5.2f} | {one.peak_bytes / MB:7.0f} |"
            f" {one.server_cpu_seconds:13.2f} |"
        )
    print()
    if race.needed and race.figures:
        shares = ", ".join(f"{one.name} {one.moved_bytes() / race.needed:.2f}" for one in race.figures)
        print(f"- Bytes fetched over the {race.needed / MB:.2f} MB needed: {shares}")
    for one in race.figures if operations else []:
        print(f"- {one.name}: {', '.join(f'{n} {kind}' for kind, n in one.traffic['operations'].items())}")
    for name, reason in race.failures.items():
        print(f"- {name} FAILED: {reason}")
    print(end="", flush=True)


def print_summary(races: list[Race]) -> None:
    print("\nlakegate against the best peer of each manner. Pairs are lakegate's figure, then the peer's.\n")
    print("| Job | Setting | Ours | Best peer | Speed | Seconds | Requests | MB moved | CPU s | Peak MB |")
    print("|---|---|---|---|--:|--:|--:|--:|--:|--:|")
    for race in races:
        best = {race.manner(peer): peer for peer in reversed(race.peers())}
        rivals: list[Figures | None] = [best[manner] for manner in sorted(best)] or [None]
        for ours, peer in ((ours, peer) for ours in race.ours() for peer in rivals):
            pair = [ours, peer] if peer else [ours]
            cells = [
                race.job.about,
                race.setting,
                ours.name,
                race.label(peer) if peer else "",
                f"{peer.seconds / ours.seconds:.2f}x" if peer else "",
                " / ".join(f"{one.seconds:.3f}" for one in pair),
                " / ".join(f"{one.traffic['requests']}" for one in pair),
                " / ".join(f"{one.moved_bytes() / MB:.1f}" for one in pair),
                " / ".join(f"{one.cpu_seconds:.2f}" for one in pair),
                " / ".join(f"{one.peak_bytes / MB:.0f}" for one in pair),
            ]
            print(f"| {' | '.join(cells)} |")
