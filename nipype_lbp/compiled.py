"""Compiling hot loops, and spreading them over threads.

Kernels release the GIL and run on plain Python threads. Numba's own parallel loops would kill any
process forked afterwards, and Nipype's MultiProc plugin forks.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit`, cached on disk wherever a folder is writable."""
    if function is None:
        return partial(kernel, **options)
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:
        return numba.njit(function, **options)


@kernel(inline="always")
def copy_run(source: NDArray, start: int, target: NDArray, to: int, count: int) -> None:
    # Unsigned indices cannot wrap round, which lets the loop vectorise.
    for index in range(count):
        target[np.uint64(to + index)] = source[np.uint64(start + index)]


def kernel_input(array: NDArray, dtype: type = np.float32) -> NDArray:
    """A contiguous read-only view, so that a kernel is compiled for one kind of array only."""
    view: NDArray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def check_shapes(*pairs: tuple[Any, tuple[int, ...]]) -> None:
    """Kernels check no bounds, so arrays from a file are compared with the shapes they need."""
    for array, shape in pairs:
        if array.shape != shape:
            raise ValueError(f"An array has shape {array.shape}, where {shape} is needed.")


def in_threads(work: Callable[[int, int], object], count: int) -> None:
    """Call `work(start, stop)` on ranges that cover `range(count)`, one range a thread.

    `NUMBA_NUM_THREADS` and `numba.set_num_threads` set the number of threads.
    """
    threads = min(numba.get_num_threads(), count)
    if threads <= 1:
        work(0, count)
        return
    edges = [count * index // threads for index in range(threads + 1)]
    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(work, edges[1:-1], edges[2:])
        work(0, edges[1])
        list(others)
