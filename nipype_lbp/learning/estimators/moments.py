"""Each feature's mean and variance by class, in one pass and with no copy of the data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.compiled import kernel
from nipype_lbp.errors import InputError
from nipype_lbp.learning.estimators.base import Sample
from nipype_lbp.learning.linear import RUN, varies


@dataclass(frozen=True)
class Moments:
    """`sizes` is each class's total weight. `means` and `variances` have a row a class."""

    sizes: NDArray
    means: NDArray
    variances: NDArray

    @cached_property
    def mean(self) -> NDArray:
        return self._average(self.means)

    @cached_property
    def within(self) -> NDArray:
        return self._average(self.variances)

    @cached_property
    def between(self) -> NDArray:
        return self._average((self.means - self.mean) ** 2)

    @cached_property
    def gain(self) -> NDArray:
        """1 / SD, and 0 for a feature that varies only by rounding."""
        sd = np.sqrt(self.within + self.between)
        return np.divide(1, sd, out=np.zeros_like(sd), where=varies(sd, self.mean))

    def _average(self, by_class: NDArray) -> NDArray:
        return (self.sizes / self.sizes.sum()) @ by_class


def column_moments(sample: Sample, columns: slice = slice(None)) -> Moments:
    """Of all columns, or of a run of them."""
    first, stop, _ = columns.indices(sample.X.shape[1])
    sizes = np.bincount(sample.label, sample.weight)
    means, variances = np.zeros((2, sample.n_classes, stop - first))
    for label, size in enumerate(sizes):
        members = sample.label == label
        shares = sample.weight[members] / size
        _accumulate(sample.X, sample.rows[members], first, shares, means[label], variances[label])
    if not np.isfinite(variances).all():
        raise InputError("Input X contains NaN, infinity or a value too large to square.")
    return Moments(sizes, means, variances)


@kernel(fastmath={"contract"})
def _accumulate(
    X: NDArray,
    rows: NDArray,
    first_column: int,
    shares: NDArray,
    means: NDArray,
    variances: NDArray,
) -> None:
    for done in range(0, len(means), RUN):
        total, squares = means[done : done + RUN], variances[done : done + RUN]
        start, stop = first_column + done, first_column + done + len(total)
        # Measured from the first row, the sums do not cancel, and a constant gives exactly 0.
        origin = X[rows[0], start:stop]
        # Four rows at a time, since reading and writing the sums is most of the work.
        for index in range(0, len(rows), 4):
            a, a_share = _row(X, rows, shares, index, start)
            b, b_share = _row(X, rows, shares, index + 1, start)
            c, c_share = _row(X, rows, shares, index + 2, start)
            d, d_share = _row(X, rows, shares, index + 3, start)
            for column in range(len(total)):
                sums, centre = (total[column], squares[column]), np.float64(origin[column])
                sums = _added(sums, a[column] - centre, a_share)
                sums = _added(sums, b[column] - centre, b_share)
                sums = _added(sums, c[column] - centre, c_share)
                total[column], squares[column] = _added(sums, d[column] - centre, d_share)
        for column in range(len(total)):
            squares[column] = abs(squares[column] - total[column] * total[column])
            total[column] += origin[column]


@kernel(inline="always")
def _row(X: NDArray, rows: NDArray, shares: NDArray, index: int, start: int) -> tuple:
    """Past the last row, one of no weight."""
    return X[rows[min(index, len(rows) - 1)], start:], shares[index] if index < len(rows) else 0.0


@kernel(inline="always")
def _added(sums: tuple[float, float], value: float, share: float) -> tuple[float, float]:
    weighted = share * value
    return sums[0] + weighted, sums[1] + weighted * value
