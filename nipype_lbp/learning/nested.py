"""One block on one split: a fit to the training rows, and one to them less each inner fold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.learning.branch import Branch, without_offsets
from nipype_lbp.learning.cohort import Block, Cohort
from nipype_lbp.learning.folds import stratified_folds
from nipype_lbp.learning.harmonise import score_offsets
from nipype_lbp.learning.linear import WIDE
from nipype_lbp.learning.shortlist import shortlist
from nipype_lbp.learning.splits import Split
from nipype_lbp.learning.training import Training

Array = NDArray[Any]

INNER_FOLDS = 5


@dataclass(frozen=True)
class Fit:
    """`estimator` is kept for cross-validation's folds, and `branch` for a portable split.

    With a `shortlist`, the estimator knows only those columns, and has yet to be widened.
    """

    inner_scores: Array
    test_scores: Array
    estimator: Any = None
    branch: Branch | None = None
    shortlist: Array | None = None


class Nested:
    """Holds the block's features, and fits them on any split."""

    def __init__(self, block: Block, cohort: Cohort, seed: int) -> None:
        self.block, self.cohort, self.seed, self.X = block, cohort, seed, block.load()
        width = self.X.shape[1]
        self._screened = width > WIDE and not block.copies and hasattr(block.estimator, "screen")
        self._sample = None
        if self._screened:
            # The same columns for any seed. A fixed step might meet only one kind of column.
            chosen = np.random.default_rng(0).choice(width, WIDE, replace=False)
            self._sample = self.X.take(np.sort(chosen), axis=1)

    def fit(self, split: Split) -> Fit:
        block, train, people = self.block, split.train, self.cohort.take(split.train)
        fold = stratified_folds(people.y, people.person, INNER_FOLDS, self.seed, people.site)
        inner_scores = np.full((len(people), len(people.classes)), np.nan)
        outer = self._training(train, split.portable)
        if outer is None:
            return Fit(inner_scores, np.full((len(split.test), len(people.classes)), np.nan))
        held_out = np.equal.outer(np.unique(fold), fold)
        inner = [self._training(train[~held], portable=False) for held in held_out]
        columns = self._shortlist(outer, inner, fold[block.present[train]])
        X = self.X if columns is None else self.X.take(columns, axis=1)

        for held, training in zip(held_out, inner, strict=True):
            if training:
                branch = Branch.fit(block, X, training, self.seed)
                inner_scores[held] = self._scores(branch, X, train[held])
        branch = Branch.fit(block, X, outer, self.seed)
        if block.scanner is not None:
            offsets = score_offsets(inner_scores, block.scanner[train], people)
            inner_scores = without_offsets(inner_scores, offsets, block, train)
            lean = _lean(inner_scores, people)
            branch, inner_scores = replace(branch, offsets=offsets, lean=lean), inner_scores - lean
        fit = Fit(inner_scores, self._scores(branch, X, split.test))
        del X
        if split.portable:
            whole = branch if columns is None else branch.widened(self.X, columns, outer)
            return replace(fit, branch=whole)
        if split.scheme == "cv":
            return replace(fit, estimator=branch.estimator, shortlist=columns)
        return fit

    def _training(self, rows: Array, portable: bool) -> Training | None:
        rows = rows[self.block.present[rows]]
        if len(np.unique(self.cohort.y[rows])) < len(self.cohort.classes):
            return None
        return Training(self.block, self.cohort, rows, self._sample, portable)

    def _shortlist(
        self, outer: Training, inner: list[Training | None], fold: Array
    ) -> Array | None:
        """None if the estimator cannot say which voxels it needs, or they are too many to copy."""
        if not self._screened:
            return None
        kept = shortlist(self.block.estimator, self.X, outer, [*filter(None, inner)], fold)
        return np.flatnonzero(kept).astype(np.uint32) if kept.mean() < 1 / 3 else None

    def _scores(self, branch: Branch, X: Array, rows: Array) -> Array:
        scores = np.full((len(rows), len(self.cohort.classes)), np.nan)
        if (present := self.block.present[rows]).any():
            features = branch.prepare(self.block, X, self.cohort, rows[present])
            scores[present] = branch.scores(self.block, features, rows[present])
        return scores


def _lean(inner_scores: Array, people: Cohort) -> Array | float:
    """A missing score counts as 0, so 0 must favour no class among scores of unseen people."""
    known = ~np.isnan(inner_scores[:, 0])
    if people.take(known).people_by_class.min() == 0:
        return 0.0
    return np.average(inner_scores[known], 0, people.take(known).balanced_weights)
