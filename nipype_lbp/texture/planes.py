"""Walking a volume plane by plane, in the order in which it lies in memory.

The planes within reach of the current one are kept in a ring, padded by repeating their edges.
There each neighbour is a fixed distance from its centre, so the kernels need no border case.
"""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nipype_lbp.compiled import copy_run, kernel
from nipype_lbp.lanes import MAX_LANES

MAX_RADIUS = 64


class Layout:
    """A 3D array as a C-ordered `volume` of a dtype that numba reads, copied only if need be."""

    def __init__(self, array: NDArray) -> None:
        self._axes = np.lexsort((-np.abs(array.strides), np.array(array.shape) > 1))
        if array.dtype == bool:
            array = array.view(np.uint8)
        dtype = np.dtype(np.float32) if array.dtype.char == "e" else array.dtype.newbyteorder("=")
        self.volume = np.require(array.transpose(self._axes), dtype, ["C", "A"]).view()
        # Numba would compile once for writable arrays and again for read-only ones.
        self.volume.flags.writeable = False
        self.planes = len(self.volume) if array.size else 0

    def steps(self, steps: NDArray) -> NDArray[np.intp]:
        """Steps along the array's axes, one a row, as steps along `volume`'s."""
        return np.ascontiguousarray(steps[:, self._axes], np.intp)

    def empty(self, dtype: DTypeLike) -> NDArray:
        """Room for a result: a flat row for each plane."""
        planes, rows, columns = self.volume.shape
        return np.empty((planes, rows * columns), dtype)

    def restore(self, result: NDArray) -> NDArray:
        return result.reshape(self.volume.shape).transpose(np.argsort(self._axes))


@kernel(inline="always")
def _pitch(columns: int, wide: int) -> int:
    """Long rows start at multiples of 8, since aligned loads are faster."""
    return columns + 2 * wide + (-(columns + 2 * wide) % 8 if columns >= 64 else 0)


@kernel
def measure(shape: tuple[int, int, int], steps: NDArray) -> tuple:
    """The ring's reach along each axis, its size, and how to walk a plane of it.

    The walk is a number of runs of consecutive voxels, their length, and the distance between
    their starts.
    """
    deep = high = wide = 0
    for index in range(len(steps)):
        deep = max(deep, abs(steps[index, 0]))
        high = max(high, abs(steps[index, 1]))
        wide = max(wide, abs(steps[index, 2]))
    _, rows, columns = shape
    pitch = _pitch(columns, wide)
    # With slack at the end, since a block of lanes may start at the last voxel.
    size = (2 * deep + 1) * (rows + 2 * high) * pitch + MAX_LANES
    walk = (rows, columns, pitch) if pitch > columns else (1, rows * columns, pitch)
    return (deep, high, wide), size, walk


@kernel
def advance(ring: NDArray, volume: NDArray, reach: tuple, plane: int, fresh: bool) -> tuple:
    """Bring in what `plane` needs: every plane within reach if `fresh`, else the furthest.

    Returns the span of the ring that changed.
    """
    planes, rows, columns = volume.shape
    deep, high, wide = reach
    pitch = _pitch(columns, wide)
    flat = volume.reshape(volume.size)
    for wanted in range(plane - deep if fresh else plane + deep, plane + deep + 1):
        first_row = min(max(wanted, 0), planes - 1) * rows
        to = wanted % (2 * deep + 1) * (rows + 2 * high) * pitch
        for row in range(-high, rows + high):
            start = (first_row + min(max(row, 0), rows - 1)) * columns
            copy_run(flat, start, ring, to + wide, columns)
            for margin in range(wide):
                ring[np.uint64(to + margin)] = flat[np.uint64(start)]
                ring[np.uint64(to + wide + columns + margin)] = flat[np.uint64(start + columns - 1)]
            to += pitch
    size = (rows + 2 * high) * pitch
    return (0, (2 * deep + 1) * size) if fresh else (to - size, to)


@kernel
def locate(steps: NDArray, shape: tuple, reach: tuple, plane: int, places: NDArray) -> None:
    """Set `places` to where each step from the plane's first voxel lands in the ring."""
    _, rows, columns = shape
    deep, high, wide = reach
    for index in range(len(steps)):
        slot = (plane + steps[index, 0]) % (2 * deep + 1)
        row = slot * (rows + 2 * high) + high + steps[index, 1]
        places[index] = row * _pitch(columns, wide) + wide + steps[index, 2]
