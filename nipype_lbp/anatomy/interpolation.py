"""The kernels of `resample`.

They take a run of output voxels at a time. Placing the run is arithmetic on whole vectors, which
leaves little but the reading of eight neighbours to do voxel by voxel.
"""

from typing import Any, NamedTuple

import numpy as np

from nipype_lbp.compiled import kernel
from nipype_lbp.lanes import FEW, load_few, store

# Whole vectors, but no power of two, at which the working arrays would share cache sets.
_RUN = 272


class Placement(NamedTuple):
    """From output voxels to the source's: by `to_source`, plus the vector found in `field`.

    `field` may be empty. `to_field` is empty if the field lies on the output's grid. `js` and
    `ks` are the second and third indices of a plane's voxels.
    """

    to_source: np.ndarray
    field: np.ndarray
    to_field: np.ndarray
    js: np.ndarray
    ks: np.ndarray


class _Room(NamedTuple):
    """Working arrays for a run. A cell is the box of eight voxels round a position."""

    at: np.ndarray
    moves: np.ndarray
    corners: np.ndarray
    steps: np.ndarray
    fractions: np.ndarray


@kernel
def _room() -> _Room:
    return _Room(
        np.empty((3, _RUN)),
        np.empty(3 * _RUN, np.float32),
        np.empty(_RUN, np.int32),
        np.empty(_RUN, np.int32),
        np.empty(3 * _RUN, np.float32),
    )


@kernel
def linear(
    values: np.ndarray, placement: Placement, fill: float, out: np.ndarray, start: int, stop: int
) -> None:
    """Fill rows of `out`, each a flat plane, from `values` (X, Y, Z, channels)."""
    room, channels = _room(), values.shape[3]
    for i in range(start, stop):
        for first in range(0, len(placement.js), _RUN):
            count = _locate(placement, i, first, room)
            run = out[i, first * channels : (first + count) * channels]
            _interpolate(values, count, fill, room, run)


@kernel
def nearest(
    shape: np.ndarray, placement: Placement, found: np.ndarray, start: int, stop: int
) -> None:
    """The flat index of the nearest voxel, or -1 outside."""
    room = _room()
    xs, ys, zs = room.at[0], room.at[1], room.at[2]
    nx, ny, nz = shape[0], shape[1], shape[2]
    for i in range(start, stop):
        for first in range(0, len(placement.js), _RUN):
            run = found[i, first:]
            for n in range(_locate(placement, i, first, room)):
                # The nudge sends exact halves the same way whatever the rounding.
                x, y, z = xs[n] + 1e-6, ys[n] + 1e-6, zs[n] + 1e-6
                index = (np.trunc(x + 0.5) * ny + np.trunc(y + 0.5)) * nz + np.trunc(z + 0.5)
                run[n] = index if _within(x, nx) & _within(y, ny) & _within(z, nz) else -1.0


@kernel
def _within(position: float, size: int) -> bool:
    return (position >= -0.5) & (position < size - 0.5)


@kernel
def _locate(placement: Placement, i: int, first: int, room: _Room) -> int:
    """Put the source positions of a run in `room.at`, and return its length."""
    js, ks = placement.js[first : first + _RUN], placement.ks[first : first + _RUN]
    if placement.to_field.size:
        _place(placement.to_field, i, js, ks, room.at)
        _interpolate(placement.field, len(js), 0.0, room, room.moves)
    _place(placement.to_source, i, js, ks, room.at)
    if placement.field.size:
        moves = room.moves if placement.to_field.size else placement.field[i].ravel()[3 * first :]
        xs, ys, zs = room.at[0], room.at[1], room.at[2]
        for n in range(len(js)):
            xs[n] += moves[np.uint64(3 * n)]
            ys[n] += moves[np.uint64(3 * n + 1)]
            zs[n] += moves[np.uint64(3 * n + 2)]
    return len(js)


@kernel
def _place(matrix: np.ndarray, i: int, js: np.ndarray, ks: np.ndarray, at: np.ndarray) -> None:
    for axis in range(3):
        by_i, by_j, by_k, offset = matrix[axis]
        for n in range(len(js)):
            at[axis, n] = by_i * i + by_j * js[n] + offset + by_k * ks[n]


@kernel
def _cell(position: float, size: int) -> tuple[float, np.float32, bool]:
    """The voxel before a position, how far on the position lies, and whether a voxel follows."""
    above = position if position > 0 else 0.0
    clamped = above if above < size - 1 else size - 1.0
    low = np.trunc(clamped)
    return low, np.float32(clamped - low), above < size - 1


@kernel
def _find_cells(shape: tuple[int, ...], count: int, room: _Room) -> None:
    at, _, corners, steps, fractions = room
    nx, ny, nz, _ = shape
    for n in range(count):
        x, y, z = at[0, n], at[1, n], at[2, n]
        i, fractions[n], after_x = _cell(x, nx)
        j, fractions[n + _RUN], after_y = _cell(y, ny)
        k, fractions[n + 2 * _RUN], after_z = _cell(z, nz)
        steps[n] = (4.0 if after_x else 0.0) + (2.0 if after_y else 0.0) + (1.0 if after_z else 0.0)
        inside = _within(x, nx) & _within(y, ny) & _within(z, nz)
        corners[n] = (i * ny + j) * nz + k if inside else -1.0


@kernel
def _interpolate(values: np.ndarray, count: int, fill: float, room: _Room, out: np.ndarray) -> None:
    _find_cells(values.shape, count, room)
    _, _, corners, steps, fractions = room
    flat, (_, ny, nz, channels) = values.ravel(), values.shape
    # Lanes past a voxel's last channel spill into the next voxel, so the last group goes first.
    for channel in range((channels - 1) // FEW * FEW, -1, -FEW):
        left = channels - channel
        outside = load_few(flat, 0, 0) + fill
        for n in range(count):
            if corners[n] < 0:
                store(out, n * channels + channel, outside)
                continue
            dx = ny * nz * channels if steps[n] & 4 else 0
            dy = nz * channels if steps[n] & 2 else 0
            dz = channels if steps[n] & 1 else 0
            fx, fy, fz = fractions[n], fractions[n + _RUN], fractions[n + 2 * _RUN]
            low = corners[n] * channels + channel
            high = low + dx
            a = _between(load_few(flat, low, left), load_few(flat, low + dz, left), fz)
            b = _between(load_few(flat, low + dy, left), load_few(flat, low + dy + dz, left), fz)
            c = _between(load_few(flat, high, left), load_few(flat, high + dz, left), fz)
            d = _between(load_few(flat, high + dy, left), load_few(flat, high + dy + dz, left), fz)
            store(out, n * channels + channel, _between(_between(a, b, fy), _between(c, d, fy), fx))


@kernel
def _between(low: Any, high: Any, fraction: float) -> Any:
    # Interpolating differences keeps a flat patch exactly flat.
    return low + (high - low) * fraction
