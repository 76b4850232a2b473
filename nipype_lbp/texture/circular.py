"""Ojala's circular LBP and local variance, sampled and numbered as in scikit-image."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from nipype_lbp.compiled import in_threads, kernel
from nipype_lbp.errors import UsageError
from nipype_lbp.lanes import MAX_LANES, block_size, floats, greater, lesser, load, store
from nipype_lbp.texture.checks import check_choice, real_array, whole_number
from nipype_lbp.texture.circle import Circle, make_circle
from nipype_lbp.texture.mappings import label_table, map_codes
from nipype_lbp.texture.planes import MAX_RADIUS, Layout, advance, locate, measure
from nipype_lbp.texture.sampling import plane_maps

_MAPPINGS = ("default", "ri", "riu2")


def circular_lbp(
    image: ArrayLike, points: int, radius: float, mapping: str = "default"
) -> NDArray[np.unsignedinteger]:
    """Codes in the planes of the first two axes of a 2D or 3D array.

    Bit p compares the centre with the bilinear sample at `radius * (-sin, cos)` of the angle
    `2 pi p / points`. `mapping` is `default`, `ri` (the least of a code's rotations) or `riu2`
    (the number of set bits, or `points + 1` for a code with more than two transitions).
    The result is uint16, or uint32 for 17 to 32 points.

    >>> ramp = np.arange(9).reshape(3, 3)
    >>> [int(circular_lbp(ramp, 8, 1, name)[1, 1]) for name in ("default", "ri", "riu2")]
    [225, 15, 4]
    """
    return _maps(image, points, radius, mapping, codes=True, variance=False)[0]


def local_variance(image: ArrayLike, points: int, radius: float) -> NDArray[np.floating]:
    """The variance of the samples that `circular_lbp` takes. Exactly 0 on a flat patch.

    If float32 holds every value exactly, whatever the dtype, the result is float32 and good to
    five or six digits. Otherwise it is float64, and takes twice as long.

    >>> float(local_variance(np.arange(9).reshape(3, 3), 4, 1)[1, 1])
    5.0
    """
    return _maps(image, points, radius, "default", codes=False, variance=True)[0]


def circular_lbp_and_variance(
    image: ArrayLike, points: int, radius: float, mapping: str = "default"
) -> tuple[NDArray[np.unsignedinteger], NDArray[np.floating]]:
    """`circular_lbp` and `local_variance` in one pass, which is faster than both."""
    codes, variance = _maps(image, points, radius, mapping, codes=True, variance=True)
    return codes, variance


def _maps(
    image: ArrayLike, points: int, radius: float, mapping: str, *, codes: bool, variance: bool
) -> list[NDArray]:
    array = real_array(image, "image", (2, 3))
    points = whole_number(points, "points", 1, 32)
    if not isinstance(radius, Real) or not 0 < float(radius) <= MAX_RADIUS:
        raise UsageError(f"radius must be above 0 and at most {MAX_RADIUS}, not {radius!r}")
    check_choice(mapping, "mapping", _MAPPINGS)

    layout = Layout(array if array.ndim == 3 else array[..., None])
    circle = make_circle(points, float(radius))
    circle = circle._replace(steps=layout.steps(circle.steps))
    short = points <= 16
    table = label_table(points, mapping if short else "default")
    code_type = np.uint16 if short else np.uint32
    code_map = layout.empty(code_type) if codes else None
    # The narrowest that holds every value. Only integers above 2**53 need the last.
    for working in (np.float32, np.float64, layout.volume.dtype):
        variance_map = layout.empty(_precision(working)) if variance else None
        if not array.size or _fill(layout, working, circle, table, code_map, variance_map):
            break
    if code_map is not None and not short and mapping != "default":
        code_map = map_codes(code_map, points, mapping).astype(code_type)
    maps = [result for result in (code_map, variance_map) if result is not None]
    return [layout.restore(result).reshape(array.shape) for result in maps]


def _precision(working: DTypeLike) -> np.dtype:
    return np.result_type(working, np.float32)


def _fill(
    layout: Layout,
    working: DTypeLike,
    circle: Circle,
    table: NDArray,
    codes: NDArray | None,
    variance: NDArray | None,
) -> bool:
    """Compute in the dtype `working`, or return False on meeting a value that it cannot hold."""
    volume, like = layout.volume, np.empty(0, working)
    circle = circle._replace(weights=circle.weights.astype(_precision(working)))
    may_round = like.dtype != volume.dtype and volume.itemsize >= like.itemsize
    doubles = may_round and volume.dtype.kind == "f"
    limit = 2 / float(np.finfo(like.dtype).eps) if may_round and not doubles else 0.0
    finished = []

    def work(start: int, stop: int) -> None:
        done = _sweep(volume, start, stop, like, limit, doubles, circle, table, codes, variance)
        finished.append(done)

    in_threads(work, layout.planes)
    return all(finished)


@kernel
def _sweep(
    volume: NDArray,
    start: int,
    stop: int,
    like: NDArray,
    limit: float,
    doubles: bool,
    circle: Circle,
    table: NDArray,
    codes: NDArray | None,
    variance: NDArray | None,
) -> bool:
    """Give up at an integer as large as a nonzero `limit`, or at `doubles` that are not singles."""
    reach, size, walk = measure(volume.shape, circle.steps)
    ring, places = np.zeros(size, like.dtype), np.empty(len(circle.steps), np.intp)
    lowest = highest = 0.0
    for plane in range(start, stop):
        if doubles and not _all_single(volume[plane].ravel()):
            return False
        first, last = advance(ring, volume, reach, plane, plane == start)
        if limit or codes is not None:
            lowest, highest = _extremes(ring, first, last, lowest, highest)
        if limit and max(-lowest, highest) >= limit:
            return False
        locate(circle.steps, volume.shape, reach, plane, places)
        coming = volume[min(plane + reach[0] + 1, len(volume) - 1)]
        plane_maps(ring, places, walk, circle, (lowest, highest), plane, codes, variance, coming)
        if codes is not None:
            labels = codes[plane]
            for index in range(len(labels) if len(table) else 0):
                labels[index] = table[labels[index]]
    return True


@kernel
def _all_single(values: NDArray) -> bool:
    """Whether float32 holds these values exactly, and their squares without overflow."""
    misfits = 0
    for index in range(len(values)):
        size = abs(np.float64(values[index]))
        misfits += int((np.float32(min(max(size, 2.0**-36), 2.0**60)) != size) & (size > 0))
    return misfits == 0


@kernel
def _extremes(ring: NDArray, first: int, last: int, lowest: float, highest: float) -> tuple:
    """Widen the range so that it covers `ring[first:last]`, NaN aside."""
    low = high = floats(load(ring, len(ring) - MAX_LANES))  # zeros, from the ring's slack
    for at in range(first, last, block_size(ring)):
        values = floats(load(ring, at))
        low, high = lesser(low, values), greater(high, values)
    ends = np.zeros(2 * MAX_LANES)
    store(ends, 0, low)
    store(ends, MAX_LANES, high)
    for value in ends:
        lowest, highest = min(lowest, value), max(highest, value)
    return lowest, highest
