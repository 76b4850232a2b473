"""One method's fitted chain: harmonise, remove covariates, classify."""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from nipype_lbp.learning.cohort import Block, Cohort
from nipype_lbp.learning.covariates import CovariateRemover
from nipype_lbp.learning.estimators.oversampling import smote
from nipype_lbp.learning.harmonise import Harmoniser
from nipype_lbp.learning.linear import WIDE, column_means, column_runs, spread_columns
from nipype_lbp.learning.novelty import Novelty
from nipype_lbp.learning.training import Training

Array = NDArray[Any]


@dataclass(frozen=True)
class Branch:
    """Scores have a column a class, and are centred and scaled by the training scores. That makes
    them comparable between folds whose tuning chose different settings. `offsets`, by scanner, and
    `lean` are what inner held-out scores showed to be left."""

    estimator: Any
    centre: Array
    spread: float
    width: int
    fill: Array | None = None
    harmoniser: Harmoniser | None = None
    remover: CovariateRemover | None = None
    novelty: Novelty | None = None
    offsets: dict[str, Array] = field(default_factory=dict)
    lean: Array | float = 0.0

    @classmethod
    def fit(cls, block: Block, X: Array, training: Training, seed: int) -> Self:
        rows, people, width = training.rows, training.people, X.shape[1] // (block.copies + 1)
        # Copying a voxel-wise matrix takes longer than learning from it.
        as_it_is = width > WIDE and not (training.corrects or block.smote or block.copies)
        if as_it_is and not training.portable and has_fit_parameter(block.estimator, "rows"):
            estimator = _fit_estimator(block, X, people, seed, rows=rows)
            return cls(estimator, *_standard(_class_scores(estimator, X)[rows], people), width)

        features = X if as_it_is and len(rows) == len(X) else X[rows]
        own, *copies = np.split(features, block.copies + 1, axis=1)
        fill = None
        if block.scanner is not None and width <= WIDE:
            fill = column_means(own)
            np.copyto(own, fill, where=np.isnan(own))
        steps = training.correct(own, *copies)
        novelty = Novelty.fit(own) if block.scanner is not None and training.portable else None
        estimator = _fit_estimator(block, features.reshape(-1, width), people, seed)
        standard = _standard(_class_scores(estimator, own), people)
        return cls(estimator, *standard, width, fill, *steps, novelty)

    def widened(self, X: Array, shortlist: Array, training: Training) -> Self:
        """After a fit on the shortlist alone, the branch that takes every column of `X`."""
        estimator = copy(self.estimator)
        estimator.widen(shortlist, X.shape[1])
        runs = (training.correct(X[training.rows, run]) for run in column_runs(X))
        harmonisers, removers = zip(*runs, strict=True)
        sample = spread_columns(X)[training.rows]
        training.correct(sample)
        return replace(
            self,
            estimator=estimator,
            width=X.shape[1],
            fill=None,
            harmoniser=self.harmoniser and Harmoniser.joined(harmonisers),
            remover=self.remover and CovariateRemover.joined(removers),
            novelty=self.novelty and Novelty.fit(sample),
        )

    def prepare(self, block: Block, X: Array, cohort: Cohort, rows: Array) -> Array:
        """The features of `rows`, as the estimator sees them."""
        features = self._filled(X, rows)
        if self.harmoniser is not None and block.scanner is not None:
            self.harmoniser.apply(features, block.scanner[rows])
        if self.remover is not None:
            self.remover.apply(features, cohort.take(rows))
        return features

    def scores(self, block: Block, prepared: Array, rows: Array) -> Array:
        scores = (_class_scores(self.estimator, prepared) - self.centre) / self.spread
        return without_offsets(scores, self.offsets, block, rows) - self.lean

    def adapted(self, block: Block, X: Array, cohort: Cohort, controls: Array) -> Self:
        if self.harmoniser is None or block.scanner is None or not len(controls):
            return self
        features, scanner = self._filled(X, controls), block.scanner[controls]
        harmoniser = self.harmoniser.adapted(features, scanner, cohort.take(controls))
        offsets = {name: value for name, value in self.offsets.items() if name not in scanner}
        return replace(self, harmoniser=harmoniser, offsets=offsets)

    def _filled(self, X: Array, rows: Array) -> Array:
        """A region that lay outside the scan counts as the training mean."""
        features = X[rows, : self.width]
        return features if self.fill is None else np.where(np.isnan(features), self.fill, features)


def without_offsets(scores: Array, offsets: dict[str, Array], block: Block, rows: Array) -> Array:
    if not offsets or block.scanner is None:
        return scores
    nothing = np.zeros(scores.shape[1])
    return scores - np.array([offsets.get(name, nothing) for name in block.scanner[rows]])


def _fit_estimator(block: Block, features: Array, people: Cohort, seed: int, **given: Any) -> Any:
    estimator = clone(block.estimator)
    settings = estimator.get_params()
    estimator.set_params(**{key: seed for key in settings if key.endswith("random_state")})
    y = np.repeat(people.y, block.copies + 1)
    groups = np.repeat(np.unique(people.person, return_inverse=True)[1], block.copies + 1)
    if block.smote and "smote" in settings:
        estimator.set_params(smote=True)
    elif block.smote:
        features, y = smote(features, y, seed)
        groups = np.concatenate([groups, np.arange(len(groups), len(y))])
    if has_fit_parameter(estimator, "groups"):
        given["groups"] = groups
    return estimator.fit(features, y, **given)


def _standard(scores: Array, people: Cohort) -> tuple[Array, float]:
    centre = np.average(scores, axis=0, weights=people.balanced_weights)
    spread = float(np.sqrt(np.mean((scores - centre) ** 2)))
    return centre, spread if spread > 1e-12 else np.inf


def _class_scores(estimator: Any, features: Array) -> Array:
    score = getattr(estimator, "decision_function", None) or estimator.predict_proba
    with config_context(assume_finite=True):  # checked once, when the features were read
        scores = np.asarray(score(features), float)
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    return scores - scores.mean(axis=1, keepdims=True)
