"""Timing one case: `surely` as a whole process, beside the fastest peer that gives the same answer."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import timed

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "bench" / "peers"
AGREEMENT = 1e-5
"""The relative difference up to which a peer's value counts as the same."""
SHORT = 0.5
"""A run of ours that takes fewer seconds is made three times, and the middle one counts."""


@dataclass(frozen=True)
class Peer:
    """Another way to get the answer. If its first command gives a wrong one, the next is tried."""

    name: str
    commands: Sequence[Sequence[str]]
    factor: float = 1
    """How many times less work its command does than ours."""
    checked: bool = True


@dataclass(frozen=True)
class Case:
    name: str
    arguments: Sequence[str]
    peers: Sequence[Peer]
    files: Mapping[str, Callable[[], str]] = field(default_factory=dict)
    """Inputs to be written into the folder that the commands run in."""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    results: list[dict[str, Any]] | None
    """None if it failed or ran out of time."""


@dataclass(frozen=True)
class Row:
    case: str
    ours: Run
    peer: str
    theirs: Run
    libraries: Sequence[Run | None]
    """The same call through Rust and Python, if that was asked for and they have it."""

    @property
    def ratio(self) -> float:
        return 0 if self.ours.results is None else self.theirs.seconds / self.ours.seconds


def script(name: str, *arguments: str) -> list[str]:
    return [sys.executable, str(PEERS / f"{name}_peer.py"), *arguments]


def through_libraries(arguments: Sequence[str], binary: Path) -> list[list[str] | None]:
    in_python = [sys.executable, timed.__file__, *arguments] if arguments[0] in timed.VERBS else None
    return [[str(binary.parent / "examples" / "timed"), *arguments], in_python]


def execute(command: Sequence[str], folder: Path, limit: float) -> Run:
    """The command line is timed as a whole process. Others may report a time that leaves out their start-up."""
    with tempfile.TemporaryFile() as out:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=out, stderr=subprocess.DEVNULL, start_new_session=True)
        timer = threading.Timer(limit, os.killpg, [child.pid, signal.SIGKILL])
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        timer.cancel()
        if child.returncode != 0:
            return Run(limit, 0, None)
        out.seek(0)
        output = json.loads(out.read(), parse_int=float)
    if command[-1] != "--json" and "seconds" in output:
        seconds = output["seconds"].get("total") or sum(output["seconds"].values())
    return Run(seconds, usage.ru_maxrss / 1024, output.get("results", []))


def agrees(ours: Run, theirs: Run) -> bool:
    def values(run: Run) -> list[float]:
        return sorted(float(result["value"]) for result in run.results or [])

    mine, other = values(ours), values(theirs)
    return len(mine) == len(other) and all(
        a == b or abs(a - b) <= AGREEMENT * abs(a) for a, b in zip(mine, other, strict=True)
    )


def measure(case: Case, binary: Path, limit: float, libraries: bool = False) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in case.files.items():
            (folder / name).write_text(text())

        def run(command: Sequence[str], seconds: float) -> Run:
            command = [str(binary), *command[1:], "--json"] if command[0] == "surely" else command
            runs = [execute(command, folder, seconds)]
            runs += [
                execute(command, folder, seconds)
                for _ in range(2)
                if runs[0].seconds < SHORT and command[0] != sys.executable
            ]
            return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]

        ours = run(["surely", *case.arguments], limit)
        best = "none" if not case.peers else "none in time", Run(limit, 0, None)
        for peer in case.peers:
            for command in peer.commands:
                theirs = run(command, min(limit, best[1].seconds + 2))
                is_right = theirs.results is not None and (
                    ours.results is None or not peer.checked or agrees(ours, theirs)
                )
                if is_right and (best[1].results is None or theirs.seconds * peer.factor < best[1].seconds):
                    best = peer.name, Run(theirs.seconds * peer.factor, theirs.megabytes, theirs.results)
                if is_right or theirs.results is None:
                    break
        calls = through_libraries(case.arguments, binary) if libraries else []
        return Row(case.name, ours, *best, [run(call, limit) if call else None for call in calls])
