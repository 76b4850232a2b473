"""Sums over some rows and columns of a wide matrix, with no copy of it."""

from numpy.typing import NDArray

from nipype_lbp.compiled import kernel


@kernel
def standardise(
    X: NDArray, rows: NDArray, columns: NDArray, mean: NDArray, gain: NDArray, block: NDArray
) -> None:
    first = columns[0]
    for index in range(len(rows)):
        row = X[rows[index], first:]
        if _consecutive(columns):
            for place in range(len(columns)):
                block[index, place] = (row[place] - mean[place]) * gain[place]
        else:
            for place in range(len(columns)):
                block[index, place] = (row[columns[place] - first] - mean[place]) * gain[place]


@kernel(inline="always")
def _consecutive(columns: NDArray) -> bool:
    """Whether sorted columns leave no gap, so that a loop over them can be vectorised."""
    return columns[-1] - columns[0] == len(columns) - 1


@kernel
def weigh_rows(
    X: NDArray, rows: NDArray, columns: NDArray, mean: NDArray, duals: NDArray, coef: NDArray
) -> None:
    """Add `duals @ (X[rows][:, columns] - mean)` to `coef`."""
    first = columns[0]
    for index in range(len(rows)):
        row = X[rows[index], first:]
        for pair in range(len(duals)):
            dual = duals[pair, index]
            if dual != 0 and _consecutive(columns):
                for place in range(len(columns)):
                    coef[pair, place] += dual * (row[place] - mean[place])
            elif dual != 0:
                for place in range(len(columns)):
                    coef[pair, place] += dual * (row[columns[place] - first] - mean[place])


@kernel(fastmath={"reassoc"})
def weigh_columns(X: NDArray, columns: NDArray, coef: NDArray, margins: NDArray) -> None:
    """`X[:, columns] @ coef.T` in double precision, the same for a row whatever the other rows."""
    first = columns[0]
    for index in range(len(X)):
        row = X[index, first:]
        for pair in range(len(coef)):
            total = 0.0
            if _consecutive(columns):
                for place in range(len(columns)):
                    total += row[place] * coef[pair, place]
            else:
                for place in range(len(columns)):
                    total += row[columns[place] - first] * coef[pair, place]
            margins[index, pair] = total
