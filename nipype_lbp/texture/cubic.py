"""Patterns whose neighbours are whole voxels: LBP-6, LBP-18, LBP-TOP and the 3×3 square."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import ArrayLike, NDArray

from nipype_lbp.compiled import in_threads, kernel
from nipype_lbp.lanes import block_size, load, no_bits, store, where_at_least
from nipype_lbp.texture.checks import check_choice, real_array, whole_number
from nipype_lbp.texture.mappings import label_table
from nipype_lbp.texture.planes import MAX_RADIUS, Layout, advance, locate, measure

LBP18_BINS = {"default": 262144, "uniform": 309, "riu2": 20}

# Its own types count a parameter that calls leave out.
_as_tuple: Any = to_fixed_tuple

_FACES = np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (-1, 0, 0), (0, -1, 0), (0, 0, -1)])
_SQUARE = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])
_SQUARES = np.array([np.insert(_SQUARE, axis, 0, axis=1) for axis in range(3)])
_PATH = np.array([
    (1, 0, 0), (1, -1, 0), (0, -1, -1), (0, -1, 0), (-1, -1, 0), (-1, 0, -1),
    (-1, 0, 0), (-1, 0, 1), (0, -1, 1), (0, 0, 1), (1, 0, 1), (0, 1, 1),
    (0, 1, 0), (-1, 1, 0), (0, 1, -1), (0, 0, -1), (1, 0, -1), (1, 1, 0),
])  # fmt: skip


def lbp6(volume: ArrayLike, radius: int = 1) -> NDArray[np.uint8]:
    """Montagne's groups of the six axial neighbours, 1 to 10.

    By the number of set bits: 0; 1; 2 opposite; 2 bent; 3 in one plane with the centre; 3 not;
    4 in one plane; 4 not; 5; 6.

    >>> int(lbp6(np.arange(27).reshape(3, 3, 3))[1, 1, 1])
    6
    """
    radius = whole_number(radius, "radius", 1, MAX_RADIUS)
    layout = Layout(real_array(volume, "volume", (3,)))
    groups = layout.empty(np.uint8)
    _sweep(_groups, layout, radius * _FACES, groups)
    return layout.restore(groups)


def lbp18(volume: ArrayLike, mapping: str = "default") -> NDArray[np.unsignedinteger]:
    """Codes of the 6 face and 12 edge neighbours, taken along a closed path of short steps.

    `default` gives the 18-bit code, as uint32. `uniform` numbers the 308 codes with at most two
    transitions in ascending order, and gives 308 to all others. `riu2` gives their number of set
    bits, and 19 to all others. Both are uint16.

    >>> [int(lbp18(np.ones((3, 3, 3)), name)[1, 1, 1]) for name in LBP18_BINS]
    [262143, 307, 18]
    """
    check_choice(mapping, "mapping", LBP18_BINS)
    layout = Layout(real_array(volume, "volume", (3,)))
    codes = layout.empty(np.uint32 if mapping == "default" else np.uint16)
    _sweep(_long_codes, layout, _PATH, label_table(len(_PATH), mapping), codes)
    return layout.restore(codes)


def lbp_top(volume: ArrayLike) -> tuple[NDArray[np.uint8], ...]:
    """Three maps of `square_lbp` codes. Map k is for the planes across axis k.

    >>> [int(codes[1, 1, 1]) for codes in lbp_top(np.arange(27).reshape(3, 3, 3))]
    [225, 225, 225]
    """
    return _square_maps(real_array(volume, "volume", (3,)), (0, 1, 2))


def square_lbp(image: ArrayLike) -> NDArray[np.uint8]:
    """Plain 3×3 codes of a 2D image.

    Bits follow `circular_lbp`: bit 0 is the next column, and the rest go anticlockwise.

    >>> int(square_lbp([[0, 9, 0], [0, 5, 9], [0, 0, 0]])[1, 1])
    5
    """
    return _square_maps(real_array(image, "image", (2,))[None], (0,))[0][0]


def _square_maps(volume: NDArray, axes: tuple[int, ...]) -> tuple[NDArray[np.uint8], ...]:
    layout = Layout(volume)
    maps = np.empty((len(axes), *layout.empty(np.uint8).shape), np.uint8)
    steps = _SQUARES[list(axes)].reshape(-1, 3)
    _sweep(_byte_codes, layout, steps, maps)
    return tuple(layout.restore(codes) for codes in maps)


def _sweep(sweep: Callable[..., None], layout: Layout, neighbours: NDArray, *rest: Any) -> None:
    # The centre comes last, and twice, since `_compare` reads eight places even to use six.
    steps = layout.steps(np.vstack([neighbours, (0, 0, 0), (0, 0, 0)]))
    in_threads(lambda start, stop: sweep(layout.volume, steps, start, stop, *rest), layout.planes)


@kernel
def _bits(count: int) -> NDArray:
    """The values of the first six or eight bits, padded to eight with zeros.

    Given them as constants, the compiler would narrow each comparison to bytes, not just their sum.
    """
    return (1 << np.arange(8)) & ((1 << count) - 1)


@kernel
def _compare(
    ring: NDArray, places: NDArray, first: int, bits: NDArray, walk: tuple, codes: NDArray
) -> None:
    """One plane's comparisons of the last place with six or eight others, a bit each."""
    runs, length, pitch = walk
    # A tuple stays in registers, where an array would be read again after every store.
    middle, others = places[-1], _as_tuple(places[first:], 8)
    values = _as_tuple(bits, 8)
    for run in range(runs):
        for column in range(0, length, block_size(ring)):
            at = run * pitch + column
            centre = load(ring, middle + at)
            code = no_bits(centre)
            for bit in range(8):
                if bit < 6 or values[7]:
                    neighbour = load(ring, others[bit] + at)
                    code = code | where_at_least(neighbour, centre, values[bit])
            store(codes, run * length + column, code)


@kernel
def _byte_codes(volume: NDArray, steps: NDArray, start: int, stop: int, maps: NDArray) -> None:
    reach, size, walk = measure(volume.shape, steps)
    ring, places = np.zeros(size, volume.dtype), np.empty(len(steps), np.intp)
    bits = _bits(np.intp(8))
    for plane in range(start, stop):
        advance(ring, volume, reach, plane, plane == start)
        locate(steps, volume.shape, reach, plane, places)
        for index in range(len(maps)):
            _compare(ring, places, 8 * index, bits, walk, maps[index, plane])


@kernel
def _groups(volume: NDArray, steps: NDArray, start: int, stop: int, groups: NDArray) -> None:
    reach, size, walk = measure(volume.shape, steps)
    ring, places = np.zeros(size, volume.dtype), np.empty(len(steps), np.intp)
    bits = _bits(np.intp(6))
    for plane in range(start, stop):
        advance(ring, volume, reach, plane, plane == start)
        locate(steps, volume.shape, reach, plane, places)
        _compare(ring, places, np.intp(0), bits, walk, groups[plane])
        _group(groups[plane])


@kernel
def _group(codes: NDArray) -> None:
    """Arithmetic on bytes vectorises, which a table of the 64 codes does not."""
    byte = np.uint8
    for index in range(len(codes)):
        code = codes[index]
        both, one = byte(code & (code >> 3)), byte((code ^ (code >> 3)) & 7)
        full_axes = byte(byte(both - (both >> 1)) - (both >> 2))
        half_axes = byte(byte(one - (one >> 1)) - (one >> 2))
        count = byte(2 * full_axes + half_axes)
        if count < byte(2):
            codes[index] = count + 1
        elif count > byte(4):
            codes[index] = count + 4
        else:
            codes[index] = 2 * count - 1 + (half_axes >> 1)


@kernel
def _long_codes(
    volume: NDArray, steps: NDArray, start: int, stop: int, table: NDArray, result: NDArray
) -> None:
    reach, size, walk = measure(volume.shape, steps)
    ring, places = np.zeros(size, volume.dtype), np.empty(len(steps), np.intp)
    bits = _bits(np.intp(6))
    parts = np.empty((3, result.shape[1]), np.uint8)
    for plane in range(start, stop):
        advance(ring, volume, reach, plane, plane == start)
        locate(steps, volume.shape, reach, plane, places)
        for part in range(3):
            _compare(ring, places, 6 * part, bits, walk, parts[part])
        labels = result[plane]
        for index in range(len(labels)):
            code = np.uint32(parts[0, index] | parts[1, index] << 6 | parts[2, index] << 12)
            labels[index] = table[code] if len(table) else code
