"""A process pool that survives killed workers and leaves no process behind.

Nipype's MultiProc waits for ever on a killed worker, and `ProcessPoolExecutor` gives up every job.
Workers are new interpreters: unlike those of `multiprocessing`, they inherit no threads or locks
and never run the caller's main script, which Nipype's cluster plugins do not guard.
"""

import gc
import os
import signal
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Died:
    """Stands in for the result of a job whose worker was killed."""

    exit_code: int | None

    def __str__(self) -> str:
        if self.exit_code == -signal.SIGKILL:
            return "its worker was killed, probably for memory: lower --nprocs and run again"
        return f"its worker stopped unexpectedly (exit code {self.exit_code})"


def run_jobs(
    function: Callable[[Item], Value], items: Iterable[Item], *, workers: int, threads: int = 1
) -> Iterator[tuple[Item, Value | Died]]:
    """Yield each item with `function(item)`, in the order in which they finish.

    Each worker gets `function` once, so a `functools.partial` can carry large shared data. An
    exception in a job is raised here, and stops all workers.
    """
    waiting = deque(items)
    running: dict[Any, _Worker] = {}
    try:
        while waiting or running:
            started: list[_Worker] = []
            while len(started) < len(waiting) and len(running) < workers:
                started.append(_Worker(threads))
                running[started[-1].connection] = started[-1]
            for worker in started:
                worker.send(function)
                worker.give(waiting.popleft())
            for connection in wait(list(running)):
                worker = running[connection]
                item, result = worker.item, worker.result()
                if waiting and not isinstance(result, Died):
                    worker.give(waiting.popleft())
                else:
                    running.pop(connection).stop()
                yield item, result
    finally:
        for worker in running.values():
            worker.stop()


def _environment(threads: int) -> dict[str, str]:
    # BLAS always gets one thread, since its sums vary with the number.
    blas = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
    others = ("NUMBA_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS")
    # With these, glibc keeps a freed image's memory for the next, which Linux need not zero again.
    reuse = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**30)}
    return {
        **reuse,
        **os.environ,
        **dict.fromkeys(blas, "1"),
        **dict.fromkeys(others, str(threads)),
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
    }


class _Worker:
    def __init__(self, threads: int) -> None:
        self.connection, far_end = Pipe()
        self.item: Any = None
        start = f"from {__name__} import serve; serve({far_end.fileno()})"
        # A session of its own lets one signal end the worker and the programs that it started.
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", start],
                stdin=subprocess.PIPE,
                pass_fds=[far_end.fileno()],
                env=_environment(threads),
                start_new_session=True,
            )

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # `result` reports the death.
            self.connection.send(message)

    def give(self, item: object) -> None:
        self.item = item
        self.send(item)

    def result(self) -> Any:
        try:
            value, error = self.connection.recv()
        except (EOFError, OSError):
            return Died(self.process.wait())
        if error:
            raise error
        return value

    def stop(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.connection.close()


def serve(descriptor: int) -> None:
    """A worker's whole life."""
    # Programs that a job starts must hold neither pipe, or no one would see the other end close.
    os.set_inheritable(descriptor, False)
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_die_with_parent, args=(lifeline,), daemon=True).start()
    connection = Connection(descriptor)
    # Imports make many lasting objects, so the search for cycles mostly waits for the end of a job.
    gc.set_threshold(100_000)
    with suppress(EOFError, ConnectionError):
        function = connection.recv()
        while True:
            item = connection.recv()
            try:
                connection.send((function(item), None))
            except Exception as error:
                error.add_note(traceback.format_exc())
                connection.send((None, error))
            gc.collect()


def _die_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(os.getpid(), signal.SIGKILL)
