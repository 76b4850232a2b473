"""One set of training rows: how its features are corrected, and which voxels it could select."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.compiled import kernel
from nipype_lbp.learning.cohort import Block, Cohort
from nipype_lbp.learning.covariates import CovariateRegression, CovariateRemover
from nipype_lbp.learning.harmonise import Combat, Harmoniser

Array = NDArray[Any]

# A few megabytes of columns stay in the cache. Rows a power of two apart would evict each other.
_RUN = 4160


class Training:
    """`sample` has the columns that give ComBat's priors, if not those being corrected.

    A `portable` model can also adapt to new scanners, and tell when a scan is far from its
    training data.
    """

    def __init__(
        self, block: Block, cohort: Cohort, rows: Array, sample: Array | None, portable: bool
    ) -> None:
        self.rows, self.people, self.portable = rows, cohort.take(rows), portable
        self.corrects = False
        self._combat: Combat | None = None
        self._covariates: CovariateRegression | None = None
        if block.scanner is None:
            return
        self._scanner = block.scanner[rows]
        several = len(np.unique(self._scanner)) > 1
        if several or portable:
            own = None if sample is None else sample[rows]
            self._combat = Combat(self._scanner, self.people, own)
        if cohort.covariates.shape[1]:
            self._covariates = CovariateRegression(self.people)
        self.corrects = several or self._covariates is not None

    def correct(
        self, features: Array, *copies: Array
    ) -> tuple[Harmoniser | None, CovariateRemover | None]:
        """Learn from these rows' `features`, and correct them and their `copies` in place."""
        harmoniser = remover = None
        if self._combat:
            harmoniser = self._combat.fit(features)
            for part in (features, *copies):
                harmoniser.apply(part, self._scanner)
        if self._covariates:
            remover = self._covariates.remove(features)
            for part in copies:
                remover.apply(part, self.people)
        return harmoniser, remover


def column_runs(X: Array, length: int = _RUN) -> Iterator[slice]:
    return (slice(start, start + length) for start in range(0, X.shape[1], length))


def shortlist(
    estimator: Any, X: Array, outer: Training, inner: list[Training], fold: Array
) -> Array:
    """The columns that the estimator could choose in any of these trainings, with no copy of `X`.

    Each of `inner` is `outer` less one `fold`.
    """
    if not outer.corrects:
        screen = estimator.screen(outer.people.y, outer.people.person, fold)
        return np.hstack([screen(X, outer.rows, run) for run in column_runs(X, 4 * _RUN)])

    screens = {
        training: estimator.screen(
            training.people.y, training.people.person, np.zeros_like(training.rows)
        )
        for training in (outer, *inner)
    }
    kept, room = np.zeros(X.shape[1], bool), np.empty(len(X) * _RUN, X.dtype)
    for run in column_runs(X):
        for training, screen in screens.items():
            features = _copied(X, training.rows, run.start, min(run.stop, X.shape[1]), room)
            training.correct(features)
            kept[run] |= screen(features, np.arange(len(features)), slice(None))
    return kept


@kernel
def _copied(X: Array, rows: Array, start: int, stop: int, room: Array) -> Array:
    """`X[rows, start:stop]`, in `room`. Fresh memory for each would cost more than filling it."""
    copy = room[: len(rows) * (stop - start)].reshape(len(rows), stop - start)
    for index in range(len(rows)):
        values = X[rows[index], start:stop]
        for at in range(len(values)):
            copy[index, at] = values[at]
    return copy
