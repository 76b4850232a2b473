"""What every benchmark shares: a row of the table, and the clocks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    """Our time beside a peer's. `target` is the least ratio that we accept, and `limit_gb` the
    most memory."""

    work: str
    peer: str
    ours_s: float
    peer_s: float
    target: float | None
    note: str = ""
    peak_gb: float | None = None
    limit_gb: float | None = None


@dataclass(frozen=True)
class Cost:
    """Of a process and its workers. The peak is that of the largest."""

    wall_s: float
    cpu_s: float
    peak_gb: float


def real_data() -> Path | None:
    folder = os.environ.get("NIPYPE_LBP_TEST_DATA")
    return Path(folder).resolve() if folder else None


def not_run(what: str, why: str) -> None:
    print(f"Not run: {what}, as {why}.", file=sys.stderr)


def _best(clock: Callable[[], float], work: Callable[[], object], repeat: int) -> float:
    times = []
    for _ in range(repeat):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def cpu_seconds(work: Callable[[], object], repeat: int = 1) -> float:
    return _best(time.process_time, work, repeat)


def wall_seconds(work: Callable[[], object], repeat: int = 1) -> float:
    return _best(time.perf_counter, work, repeat)


def run_module(module: str, *arguments: object, **environment: str) -> Cost:
    words = [sys.executable, "-m", module, *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, env=os.environ | environment)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    return Cost(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 2**20)
