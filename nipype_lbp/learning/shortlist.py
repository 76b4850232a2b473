"""Narrowing a voxel-wise matrix to the columns that one split's fits could select."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.compiled import kernel
from nipype_lbp.learning.linear import RUN, column_runs
from nipype_lbp.learning.training import Training

Array = NDArray[Any]


def shortlist(
    estimator: Any, X: Array, outer: Training, inner: list[Training], fold: Array
) -> Array:
    """The columns that the estimator could choose in any of these trainings, with no copy of `X`.

    Each of `inner` is `outer` less one `fold`.
    """
    if not outer.corrects:
        screen = estimator.screen(outer.people.y, outer.people.person, fold)
        return np.hstack([screen(X, outer.rows, run) for run in column_runs(X, 4 * RUN)])

    screens = {
        training: estimator.screen(
            training.people.y, training.people.person, np.zeros_like(training.rows)
        )
        for training in (outer, *inner)
    }
    kept, room = np.zeros(X.shape[1], bool), np.empty(len(X) * RUN, X.dtype)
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
