"""Sums over some rows and sorted columns of a wide matrix, with no copy of it.

The matrix must be finite, since other columns may be read and given no weight.
"""

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.compiled import kernel

# A vectorised loop takes this many columns in the time it takes to pick out one.
_RUN_SPEEDUP = 3


@kernel(inline="always")
def _picked(row: NDArray, columns: NDArray, room: NDArray) -> NDArray:
    """`row[columns]`: a view if they leave no gap, or else a copy in `room`."""
    if columns[-1] - columns[0] == len(columns) - 1:
        return row[columns[0] : columns[-1] + 1]
    for place in range(len(columns)):
        # An index that might wrap round would double the time.
        room[place] = row[np.uint64(columns[place])]
    return room


def _cheapest_cover(columns: NDArray) -> tuple[NDArray, NDArray | slice]:
    """These columns, with those between them if that is faster, and where they lie among them."""
    if columns[-1] - columns[0] > _RUN_SPEEDUP * len(columns):
        return columns, slice(None)
    return np.arange(columns[0], columns[-1] + 1), columns - columns[0]


@kernel
def standardise(
    X: NDArray, rows: NDArray, columns: NDArray, mean: NDArray, gain: NDArray, block: NDArray
) -> None:
    room = np.empty(len(columns), X.dtype)
    for index in range(len(rows)):
        values = _picked(X[rows[index]], columns, room)
        for place in range(len(columns)):
            block[index, place] = (values[place] - mean[place]) * gain[place]


def weigh_rows(
    X: NDArray, rows: NDArray, columns: NDArray, mean: NDArray, duals: NDArray
) -> NDArray[np.float64]:
    """`duals @ (X[rows] - mean)[:, columns]`."""
    cover, places = _cheapest_cover(columns)
    sums = np.zeros((len(duals), len(cover)))
    _weigh_rows(X, rows, cover, mean[cover], duals, sums)
    return np.ascontiguousarray(sums[:, places])


@kernel
def _weigh_rows(
    X: NDArray, rows: NDArray, columns: NDArray, mean: NDArray, duals: NDArray, sums: NDArray
) -> None:
    room = np.empty(len(columns), X.dtype)
    for index in np.flatnonzero(np.abs(duals).sum(axis=0)):
        values = _picked(X[rows[index]], columns, room)
        for pair in range(len(duals)):
            dual = duals[pair, index]
            for place in range(len(columns)):
                sums[pair, place] += dual * (values[place] - mean[place])


def weigh_columns(X: NDArray, columns: NDArray, coef: NDArray) -> NDArray[np.float64]:
    """`X[:, columns] @ coef.T` in double precision, the same for a row whatever the other rows."""
    if columns[-1] >= X.shape[1]:
        raise ValueError(f"There is no column {columns[-1]} among {X.shape[1]}.")
    cover, places = _cheapest_cover(columns)
    weights, margins = np.zeros((len(coef), len(cover))), np.empty((len(X), len(coef)))
    weights[:, places] = coef
    _weigh_columns(X, cover, weights, margins)
    return margins


@kernel(fastmath={"reassoc"})
def _weigh_columns(X: NDArray, columns: NDArray, coef: NDArray, margins: NDArray) -> None:
    room = np.empty(len(columns), X.dtype)
    for index in range(len(X)):
        values = _picked(X[index], columns, room)
        for pair in range(len(coef)):
            total = 0.0
            for place in range(len(columns)):
                total += values[place] * coef[pair, place]
            margins[index, pair] = total
