"""Nested cross-validation of several methods on shared folds."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from nipype_lbp.learning.branch import Branch, shortlist, without_offsets
from nipype_lbp.learning.cohort import Block, Cohort
from nipype_lbp.learning.folds import stratified_folds
from nipype_lbp.learning.fusion import Combiner
from nipype_lbp.learning.harmonise import score_offsets
from nipype_lbp.learning.model import Model
from nipype_lbp.learning.splits import Split

Array = NDArray[Any]

INNER_FOLDS = 5
# A thread holds a copy of the training rows, and its estimator may hold part of another.
COPIES_A_THREAD = 1.5


@dataclass(frozen=True)
class Fold:
    """What one split gave. `probabilities` and `predicted` are for its test rows, by output;
    `estimators` are by block; `models`, by output, only if the split is portable."""

    split: Split
    probabilities: dict[str, Array]
    predicted: dict[str, Array]
    estimators: dict[str, Any]
    combiners: dict[str, Combiner]
    models: dict[str, Model]


@dataclass(frozen=True)
class _Fit:
    inner_scores: Array
    test_scores: Array
    estimator: Any = None
    branch: Branch | None = None


def run_splits(
    blocks: list[Block],
    outputs: dict[str, list[str]],
    cohort: Cohort,
    splits: list[Split],
    *,
    seed: int = 0,
    threads: int = 1,
    memory_gb: float = np.inf,
    advance: Callable[[], object] = lambda: None,
) -> list[Fold]:
    """Fit every block on every split, then each output on its blocks' inner out-of-fold scores.

    `outputs` maps a name to the blocks that it combines. `advance` is called once for each block
    and split.
    """
    fits: dict[str, list[_Fit]] = {}
    for block in blocks:
        X = block.load()
        room = (memory_gb * 2**30 / max(X.nbytes, 1) - 1) / COPIES_A_THREAD
        fits[block.name] = []
        with workers(int(max(min(threads, room), 1))) as spread:
            for fit in spread(partial(_fit_block, block, X, cohort, seed), splits):
                fits[block.name].append(fit)
                advance()
        del X
    modality = {block.name: block.modality for block in blocks}
    with threadpool_limits(1):
        return [
            _combine({name: fits[name][index] for name in fits}, outputs, modality, cohort, split)
            for index, split in enumerate(splits)
        ]


@contextmanager
def workers(threads: int) -> Iterator[Callable[[Callable[..., Any], Iterable[Any]], Iterator[Any]]]:
    """A `map` over threads that each compute on one core, so rounding never depends on how many."""

    def one_core() -> None:
        # Unlike the limit on BLAS, these two hold only for the thread that sets them.
        numba.set_num_threads(1)
        threadpool_limits(1, "openmp")

    with threadpool_limits(1):
        pool = ThreadPoolExecutor(threads, initializer=one_core)
        try:
            yield pool.map
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _fit_block(block: Block, X: Array, cohort: Cohort, seed: int, split: Split) -> _Fit:
    people = cohort.take(split.train)
    inner = stratified_folds(people.y, people.person, INNER_FOLDS, seed, people.site)
    columns = None if split.portable else shortlist(block, X, cohort, split.train, inner)
    if columns is None:
        return _fit_nested(block, X, cohort, seed, split, inner)
    fit = _fit_nested(block, X.take(columns, axis=1), cohort, seed, split, inner)
    if fit.estimator is not None:
        fit.estimator.widen(columns, X.shape[1])
    return fit


def _fit_nested(
    block: Block, X: Array, cohort: Cohort, seed: int, split: Split, inner: Array
) -> _Fit:
    def fit(rows: Array, portable: bool = False) -> Branch | None:
        rows = rows[block.present[rows]]
        if len(np.unique(cohort.y[rows])) < len(cohort.classes):
            return None
        return Branch.fit(block, X, cohort, rows, seed=seed, portable=portable)

    def score(branch: Branch | None, rows: Array) -> Array:
        scores, present = np.full((len(rows), len(cohort.classes)), np.nan), block.present[rows]
        if branch and present.any():
            features = branch.prepare(block, X, cohort, rows[present])
            scores[present] = branch.scores(block, features, rows[present])
        return scores

    train, people = split.train, cohort.take(split.train)
    inner_scores = np.empty((len(people), len(cohort.classes)))
    for held in np.equal.outer(np.unique(inner), inner):
        inner_scores[held] = score(fit(train[~held]), train[held])
    branch = fit(train, split.portable)
    if branch and block.scanner is not None:
        branch = replace(branch, offsets=score_offsets(inner_scores, block.scanner[train], people))
        inner_scores = without_offsets(inner_scores, branch.offsets, block, train)
        # A missing score counts as 0, so 0 must favour no class among scores of unseen people.
        known = ~np.isnan(inner_scores[:, 0])
        if people.take(known).people_by_class.min() > 0:
            lean = np.average(inner_scores[known], 0, people.take(known).balanced_weights)
            branch, inner_scores = replace(branch, lean=lean), inner_scores - lean
    estimator = branch.estimator if branch and split.scheme == "cv" else None
    kept = branch if split.portable else None
    return _Fit(inner_scores, score(branch, split.test), estimator, kept)


def _combine(
    fits: dict[str, _Fit],
    outputs: dict[str, list[str]],
    modality: dict[str, str],
    cohort: Cohort,
    split: Split,
) -> Fold:
    estimators = {name: fit.estimator for name, fit in fits.items() if fit.estimator is not None}
    fold = Fold(split, {}, {}, estimators, {}, {})
    people = cohort.take(split.train)
    for output, names in outputs.items():
        inner = np.array([fits[name].inner_scores for name in names])
        combiner = Combiner.fit(inner, [modality[name] for name in names], people)
        probabilities = combiner.probabilities(np.array([fits[name].test_scores for name in names]))
        fold.combiners[output] = combiner
        fold.probabilities[output] = probabilities
        fold.predicted[output] = combiner.predicted(probabilities)
        if split.portable:
            fold.models[output] = Model({name: fits[name].branch for name in names}, combiner)
    return fold
