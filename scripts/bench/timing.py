"""What a command costs."""

import ctypes
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

MOST_RUNS = 5
ENOUGH_S = 1.5
PR_SET_CHILD_SUBREAPER = 36

Word = str | int | float | Path


@dataclass
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float


def adopt_orphans() -> None:
    """BruteFIR does its work in processes that it never waits for."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)


def wait_for_all(uncounted: list[int]) -> float:
    cpu_s = 0.0
    while True:
        try:
            pid, _, usage = os.wait4(-1, 0)
        except ChildProcessError:
            return cpu_s
        if pid not in uncounted:
            cpu_s += usage.ru_utime + usage.ru_stime


def run_once(words: list[Word], feed: Path | None) -> Cost:
    """With a file to feed, both standard streams are pipes. The output is not stored."""
    # Measured from here, the peak would include this process's own memory.
    argv = ["time", "-o", "usage", "-f", "%x %M", *map(str, words)]
    with open(os.devnull, "wb") as output, open("messages", "wb") as messages:
        start = time.monotonic()
        ends = []
        if feed:
            ends.append(subprocess.Popen(["cat", feed], stdout=subprocess.PIPE))
        command = subprocess.Popen(
            argv,
            stdin=ends[0].stdout if feed else subprocess.DEVNULL,
            stdout=subprocess.PIPE if feed else output,
            stderr=messages,
        )
        if feed:
            ends.append(subprocess.Popen(["cat"], stdin=command.stdout, stdout=output))
        for process in (command, *ends):
            if process.stdout:
                process.stdout.close()
        cpu_s = wait_for_all([end.pid for end in ends])
        wall_s = time.monotonic() - start
    usage = Path("usage").read_text()
    if not usage.startswith("0 "):
        raise RuntimeError(
            f"{' '.join(argv[5:])}: {usage.splitlines()[0]}: "
            f"{Path('messages').read_text(errors='replace')[-300:].strip()}"
        )
    return Cost(cpu_s, wall_s, int(usage.split()[1]) / 1024)


def measure(words: list[Word], piped: Path | None = None) -> Cost:
    """The best of a few runs. The input `piped`, one of the words, comes through a pipe."""
    words = ["-" if word == piped else word for word in words]
    runs = [run_once(words, piped)]
    while len(runs) < MOST_RUNS and sum(run.wall_s for run in runs) < ENOUGH_S:
        runs.append(run_once(words, piped))
    return Cost(
        min(run.cpu_s for run in runs),
        min(run.wall_s for run in runs),
        max(run.peak_mb for run in runs),
    )
