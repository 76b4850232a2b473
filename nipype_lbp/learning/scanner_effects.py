"""The arithmetic of ComBat (Johnson 2007): a regression on the scanner, then shrinkage."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.compiled import kernel
from nipype_lbp.learning.cohort import Cohort
from nipype_lbp.learning.linear import RUN, varies

Array = NDArray[Any]

MAX_RESCALING = 4.0
# The sums for so many columns stay in the fastest cache.
_RUN = RUN // 4


class Estimates(NamedTuple):
    """A column a feature. `offsets` from the mean and residual `squares` have a row a scanner, and
    `effects` one for each class but the first, then age and sex."""

    mean: Array
    sd: Array
    offsets: Array
    squares: Array
    effects: Array


class Regression:
    """Of any features on these people's scanner, class, age and sex."""

    def __init__(self, scanner: Array, cohort: Cohort) -> None:
        self.scanners, self._batch = np.unique(scanner, return_inverse=True)
        weights, members = cohort.weights, np.eye(len(self.scanners))[self._batch]
        self.people = weights @ members
        self.demographic_mean = np.ma.masked_invalid(cohort.demographics).mean(axis=0).filled(0.0)
        design = np.column_stack(
            [
                np.eye(len(cohort.classes))[cohort.y][:, 1:] - cohort.prevalence[1:],
                np.nan_to_num(cohort.demographics - self.demographic_mean),
            ]
        )
        self._freedom = max(float(weights.sum()) - members.shape[1] - design.shape[1], 1.0)
        shares = weights / self.people[self._batch]
        self._typical = (members.T * shares) @ design
        design -= self._typical[self._batch]
        # Where class and scanner cannot be told apart, the difference goes to the scanner.
        penalty = 1e-3 * np.eye(design.shape[1])
        solver = np.linalg.solve((design.T * weights) @ design + penalty, design.T * weights).T
        self._by_row = weights, shares, design, solver

    def fit(self, X: Array) -> Estimates:
        by_row = tuple(np.ascontiguousarray(part, X.dtype) for part in self._by_row)
        offsets, squares = np.zeros((2, len(self.people), X.shape[1]), X.dtype)
        effects = np.empty((self._typical.shape[1], X.shape[1]), X.dtype)
        terms = (0,) * len(effects)
        _regress(np.ascontiguousarray(X), self._batch, by_row, terms, offsets, effects, squares)
        mean = (self.people / self.people.sum()).astype(X.dtype) @ offsets
        offsets -= mean
        offsets -= self._typical.astype(X.dtype) @ effects
        mean += X[0]
        sd = np.sqrt(squares.sum(axis=0) / self._freedom)
        return Estimates(mean, sd * varies(sd, mean), offsets, squares, effects)


@kernel(fastmath={"contract"})
def _regress(
    X: Array,
    batch: Array,
    by_row: tuple,
    terms: tuple,
    means: Array,
    effects: Array,
    squares: Array,
) -> None:
    """`means` are measured from the first row, so that a constant leaves exactly 0.

    The number of effects is the length of `terms`, which lets the compiler unroll their loops.
    """
    weights, shares, design, solver = by_row
    origin, slopes = np.empty(_RUN, X.dtype), np.empty(len(terms) * _RUN, X.dtype)
    for first in range(0, X.shape[1], _RUN):
        # Unsigned indices cannot wrap round, which lets the loops vectorise.
        start, width = np.uint64(first), np.uint64(min(_RUN, X.shape[1] - first))
        slopes[:] = 0
        for at in range(width):
            origin[at] = X[0, start + at]
        for row in range(len(X)):
            scanner, share = batch[row], shares[row]
            for at in range(width):
                value = X[row, start + at] - origin[at]
                means[scanner, start + at] += share * value
                for term in range(len(terms)):
                    slopes[np.uint64(term * _RUN) + at] += solver[row, term] * value
        for row in range(len(X)):
            scanner, weight = batch[row], weights[row]
            for at in range(width):
                residual = X[row, start + at] - origin[at] - means[scanner, start + at]
                for term in range(len(terms)):
                    residual -= design[row, term] * slopes[np.uint64(term * _RUN) + at]
                squares[scanner, start + at] += weight * residual * residual
        for term in range(len(terms)):
            for at in range(width):
                effects[term, start + at] = slopes[np.uint64(term * _RUN) + at]


def priors(offsets: Array, squares: Array, people: Array, sd: Array) -> Array:
    """What all features say of each scanner, in units of `sd`: the mean and variance of its
    shifts, its mean variance, and how far to trust one feature's variance. NaN unless two features
    vary.

    Unlike Johnson's, the priors' spread leaves out what sampling alone would give. With his, a
    site of five people adds more noise than it removes.
    """
    free = sd > 0
    found = np.full((len(people), 4), np.nan)
    for row, count in enumerate(people.tolist() if free.sum() > 1 else []):
        location = offsets[row, free] / sd[free]
        variance = squares[row, free] / sd[free] ** 2 / (count - 1)
        typical, sampling = variance.mean(), 2 * np.mean(variance**2) / (count + 1)
        trust = max(1 - sampling / max(variance.var(), 1e-12), 0)
        sampling = _moderated(variance, typical, trust).mean() / count
        found[row] = location.mean(), max(location.var() - sampling, 0), typical, trust
    return found


def _moderated(variance: Any, typical: Any, trust: Any) -> Any:
    least, most = np.float32(MAX_RESCALING**-2), np.float32(MAX_RESCALING**2)
    return np.minimum(np.maximum(typical + trust * (variance - typical), least), most)


_moderated_in_kernel = kernel(_moderated)


def shrunken(offsets: Array, squares: Array, people: Array, sd: Array, prior: Array) -> Array:
    """Each scanner's empirical-Bayes shifts and scales. A feature with no `sd`, or a scanner with
    no prior, is shifted by its offset and not scaled."""
    terms = np.empty((2, *offsets.shape), sd.dtype)
    _shrink(
        *(part.astype(sd.dtype, copy=False) for part in (offsets, squares, people, sd, prior)),
        terms,
    )
    return terms


@kernel
def _shrink(
    offsets: Array, squares: Array, people: Array, sd: Array, prior: Array, terms: Array
) -> None:
    one = np.float32(1)
    for row in range(len(people)):
        (centre, spread, typical, trust), count = prior[row], people[row]
        for at in range(len(sd)):
            variance = squares[row, at] / (sd[at] * sd[at] * (count - one))
            variance = _moderated_in_kernel(variance, typical, trust)
            belief, expected = spread * count / (spread * count + variance), centre * sd[at]
            shift = expected + belief * (offsets[row, at] - expected)
            free = (sd[at] > 0) & ~np.isnan(spread)
            terms[0, row, at] = shift if free else offsets[row, at]
            terms[1, row, at] = np.sqrt(variance) if free else one
