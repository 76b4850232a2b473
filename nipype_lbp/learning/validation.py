"""Nested cross-validation of several methods on shared folds."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from nipype_lbp.learning.cohort import Block, Cohort
from nipype_lbp.learning.fusion import Combiner
from nipype_lbp.learning.model import Model
from nipype_lbp.learning.nested import Fit, Nested
from nipype_lbp.learning.splits import Split

Array = NDArray[Any]

# At most, a thread holds a copy of the training rows, and its estimator part of another.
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
    fits: dict[str, list[Fit]] = {}
    for block in blocks:
        nested = Nested(block, cohort, seed)
        room = (memory_gb * 2**30 / max(nested.X.nbytes, 1) - 1) / COPIES_A_THREAD
        fits[block.name] = []
        with workers(int(max(min(threads, room), 1))) as spread:
            for fit in spread(nested.fit, splits):
                fits[block.name].append(fit)
                advance()
        width = nested.X.shape[1]
        del nested
        # Hundreds of masks over every voxel can take the room that the features have left.
        for fit in fits[block.name]:
            if fit.shortlist is not None:
                fit.estimator.widen(fit.shortlist, width)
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


def _combine(
    fits: dict[str, Fit],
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
