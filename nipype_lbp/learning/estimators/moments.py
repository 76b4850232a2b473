"""Each feature's mean and variance by class, in one pass and with no copy of the data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.compiled import kernel
from nipype_lbp.errors import InputError
from nipype_lbp.learning.estimators.base import Sample
from nipype_lbp.learning.linear import varies

_CHUNK = 4096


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


@kernel
def _accumulate(
    X: NDArray,
    rows: NDArray,
    first_column: int,
    shares: NDArray,
    means: NDArray,
    variances: NDArray,
) -> None:
    last = len(rows) - 1
    for done in range(0, len(means), _CHUNK):
        total, squares = means[done : done + _CHUNK], variances[done : done + _CHUNK]
        start, stop = first_column + done, first_column + done + len(total)
        # Measured from the first row, the sums do not cancel, and a constant gives exactly 0.
        origin = X[rows[0], start:stop]
        # Two rows at a time, since reading and writing the sums is most of the work.
        for index in range(0, len(rows), 2):
            one, other = X[rows[index], start:stop], X[rows[min(index + 1, last)], start:stop]
            share, other_share = shares[index], shares[index + 1] if index < last else 0.0
            for column in range(len(total)):
                first = np.float64(one[column]) - origin[column]
                second = np.float64(other[column]) - origin[column]
                total[column] += share * first + other_share * second
                squares[column] += share * first * first + other_share * second * second
        for column in range(len(total)):
            squares[column] = abs(squares[column] - total[column] * total[column])
            total[column] += origin[column]
