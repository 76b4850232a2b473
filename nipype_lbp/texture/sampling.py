"""The circular codes and variance of one plane, a block of voxels at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.compiled import kernel
from nipype_lbp.lanes import (
    MAX_LANES,
    any_short_of,
    block_size,
    difference,
    floats,
    greater,
    halved,
    in_order,
    lesser,
    load,
    magnitude,
    multiply_add,
    negative,
    no_bits,
    prefetch,
    put,
    store,
    unless_short_of,
    where_at_least,
    widened,
    zeros,
)
from nipype_lbp.texture.circle import Circle


@kernel(inline="always")
def _pixels(ring: NDArray, places: NDArray, tap: int, at: int) -> Any:
    return load(ring, places[np.uint64(tap)] + at)


@kernel
def plane_maps(
    ring: NDArray,
    places: NDArray,
    walk: tuple,
    circle: Circle,
    extremes: tuple[float, float],
    plane: int,
    codes: NDArray | None,
    variance: NDArray | None,
    coming: NDArray,
) -> None:
    """Either map, or both in one pass. The ring's values lie between the `extremes`.

    Samples are taken in the ring's own precision, and taken again with more care where rounding
    could have changed a sign or swamped the variance. Meanwhile the `coming` plane is fetched.
    """
    runs, length, pitch = walk
    share, precision = 1 / len(circle.bits), np.finfo(circle.weights.dtype)
    falls = np.empty(len(circle.bits) * MAX_LANES, circle.weights.dtype)
    # Near a tie, a sample's terms are no larger in all than twice `scale` below, and rounding
    # costs under 8 half-ulps of that. Only a denormal sum can lose more.
    error, denormal, (lowest, highest) = 8 * precision.eps, 16 * precision.tiny, extremes
    # Where `halved` could overflow, every sign is in doubt.
    negatives = 2 * max(-lowest, 0.0) if highest - lowest < 2.0**1000 else np.inf
    # Only a variance in singles needs the digits that subtracting the centre from each pixel saves.
    doubles = precision.bits == 64
    rough = doubles or variance is None
    unhalved = 2.0**32 if doubles else 1.0  # or `halved` would make the least doubts 0
    # Below these shares of the sum of squares and of the centre's, a variance has too few digits.
    of_squares, of_centre = (2.0**-12, 2.0**-24) if rough else (2.0**-5, 0.0)
    if codes is not None:
        plane_codes = codes[plane]
    if variance is not None:
        plane_variance = variance[plane]
    for run in range(runs):
        for column in range(0, length, block_size(ring)):
            at = run * pitch + column
            centre = _pixels(ring, places, len(places) - 1, at)
            code, least, total, squares = _go_round(ring, places, circle, at, centre, rough, falls)
            size = magnitude(floats(centre))
            scale = size + negatives
            doubt = multiply_add(scale, error, lesser(scale * unhalved, denormal))
            spread = multiply_add(total * -share, total, squares)
            enough = multiply_add(squares, of_squares, size * of_centre * size)
            swamped = any_short_of(spread, enough)
            to = run * length + column
            for ahead in range(0, block_size(ring), block_size(coming)):
                prefetch(coming, to + ahead)
            if codes is not None:
                code = in_order(code)
                if any_short_of(least, halved(doubt)):
                    code = _settled(ring, places, circle, at, code, falls, doubt)
                store(plane_codes, to, code)
            if variance is not None and swamped:
                # Lane by lane, so that no result depends on which voxels share a block.
                careful = _careful_spread(ring, places, circle, at, falls)
                spread = unless_short_of(spread, enough, careful)
            if variance is not None:
                store(plane_variance, to, spread * share)


@kernel(inline="always")
def _careful_spread(ring: NDArray, places: NDArray, circle: Circle, at: int, falls: NDArray) -> Any:
    """Measured from a sample's pixel, the sums do not cancel even if the centre is far from all
    its neighbours."""
    share, origin = 1 / len(circle.bits), _pixels(ring, places, 0, at)
    _, _, total, squares = _go_round(ring, places, circle, at, origin, False, falls)
    return greater(squares - total * share * total, 0.0)


@kernel(inline="always")
def _go_round(
    ring: NDArray,
    places: NDArray,
    circle: Circle,
    at: int,
    origin: Any,
    rough: bool,
    falls: NDArray,
) -> tuple:
    """How far each sample lies below `origin`. Singles between pixels are kept in `falls`.

    Returns the code and the least size of those, both `halved`, and the sum and sum of squares
    of all.
    """
    (ones, twos, fours), bits, weights, _, _ = circle
    nothing = zeros(floats(origin))
    code, total, squares = no_bits(halved(nothing)), nothing, nothing
    for tap in range(ones):
        fall = difference(origin, _pixels(ring, places, tap, at))
        code = code | halved(where_at_least(nothing, fall, -1)) & bits[np.uint64(tap)]
        total, squares = total + fall, multiply_add(fall, fall, squares)
    # With signs and sizes in half the bits, the whole tally fits in registers.
    tally = code, halved(nothing) + np.inf, total, squares
    tap, start = ones, floats(origin) if rough else nothing
    for sample in range(ones, ones + twos):
        fall = _add_pair(ring, places, weights, tap, at, origin, rough, start)
        tally, tap = _tallied(tally, fall, sample, bits, falls), tap + 2
    for sample in range(ones + twos, ones + twos + fours):
        fall = _add_pair(ring, places, weights, tap, at, origin, rough, start)
        fall = _add_pair(ring, places, weights, tap + 2, at, origin, rough, fall)
        tally, tap = _tallied(tally, fall, sample, bits, falls), tap + 4
    return tally


@kernel(inline="always")
def _are_kept(falls: NDArray) -> bool:
    """The signs of doubles are too seldom in doubt to be worth it."""
    return np.finfo(falls.dtype).bits == 32


@kernel(inline="always")
def _tallied(tally: tuple, fall: Any, sample: int, bits: NDArray, falls: NDArray) -> tuple:
    code, least, total, squares = tally
    half, bit = halved(fall), bits[np.uint64(sample)]
    if _are_kept(falls):
        put(falls, sample * block_size(falls), fall)
    code, least = code | where_at_least(zeros(half), half, bit), lesser(least, magnitude(half))
    return code, least, total + fall, multiply_add(fall, fall, squares)


@kernel(inline="always")
def _add_pair(
    ring: NDArray,
    places: NDArray,
    weights: NDArray,
    first: int,
    at: int,
    origin: Any,
    rough: bool,
    total: Any,
) -> Any:
    for second in range(2):
        tap = np.uint64(first + second)
        pixels = load(ring, places[tap] + at)
        fall = negative(floats(pixels)) if rough else difference(origin, pixels)
        total = multiply_add(fall, weights[tap], total)
    return total


@kernel(inline="always")
def _settled(
    ring: NDArray,
    places: NDArray,
    circle: Circle,
    at: int,
    code: Any,
    falls: NDArray,
    doubt: Any,
) -> Any:
    """`code`, with exact signs for the samples whose fall may be within `doubt` of 0 in a lane."""
    (ones, twos, fours), bits, _, whole_weights, _ = circle
    tap = ones
    for sample in range(ones, ones + twos + fours):
        bit, stop = bits[np.uint64(sample)], tap + (2 if sample < ones + twos else 4)
        fall = load(falls, sample * block_size(falls))
        if not _are_kept(falls) or any_short_of(magnitude(fall), doubt):
            rise = _exact_rise(ring, places, whole_weights, tap, stop, at)
            code = code & ~bit | where_at_least(rise, 0.0, bit)
        tap = stop
    return code


@kernel(inline="always")
def _exact_rise(
    ring: NDArray, places: NDArray, weights: NDArray, start: int, stop: int, at: int
) -> Any:
    """The definition: differences from the centre, interpolated in double precision.

    There is no fused multiply-add here, since its single rounding would break ties.
    """
    centre = widened(load(ring, places[-1] + at))
    total = zeros(floats(centre))
    for tap in range(np.uint64(start), np.uint64(stop)):
        total = total + difference(widened(load(ring, places[tap] + at)), centre) * weights[tap]
    return total
