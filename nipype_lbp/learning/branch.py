"""One method's fitted chain: harmonise, remove covariates, classify."""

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
from nipype_lbp.learning.linear import WIDE, column_means
from nipype_lbp.learning.novelty import Novelty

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
    def fit(
        cls, block: Block, X: Array, cohort: Cohort, rows: Array, *, seed: int, portable: bool
    ) -> Self:
        """Learn from `rows` alone. A `portable` branch can also adapt to new scanners, and tell
        when a scan is far from its training data."""
        people, width = cohort.take(rows), X.shape[1] // (block.copies + 1)
        scanner = None if block.scanner is None else block.scanner[rows]
        harmonising, adjusting = _corrections(block, cohort, rows)
        # Copying a voxel-wise matrix takes longer than learning from it.
        as_it_is = _is_voxelwise_as_it_is(block, X, cohort, rows)
        if as_it_is and not portable and has_fit_parameter(block.estimator, "rows"):
            estimator = _fit_estimator(block, X, people, seed, rows=rows)
            return cls(estimator, *_standard(_class_scores(estimator, X)[rows], people), width)

        features = X if as_it_is and len(rows) == len(X) else X[rows]
        copies = np.split(features, block.copies + 1, axis=1)
        steps: dict[str, Any] = {}
        if scanner is not None and width <= WIDE:
            steps["fill"] = column_means(copies[0])
            np.copyto(copies[0], steps["fill"], where=np.isnan(copies[0]))
        if scanner is not None and (harmonising or portable):
            steps["harmoniser"] = Harmoniser.fit(copies[0], scanner, people)
            for copy in copies:
                steps["harmoniser"].apply(copy, scanner)
        if adjusting:
            steps["remover"] = CovariateRemover.fit(copies[0], people)
            for copy in copies:
                steps["remover"].apply(copy, people)
        if scanner is not None and portable:
            steps["novelty"] = Novelty.fit(copies[0])
        estimator = _fit_estimator(block, features.reshape(-1, width), people, seed)
        scores = _class_scores(estimator, copies[0])
        return cls(estimator, *_standard(scores, people), width, **steps)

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


def _corrections(block: Block, cohort: Cohort, rows: Array) -> tuple[bool, bool]:
    """Whether there are scanners to harmonise, and covariates to remove."""
    if block.scanner is None:
        return False, False
    return len(np.unique(block.scanner[rows])) > 1, cohort.covariates.shape[1] > 0


def _is_voxelwise_as_it_is(block: Block, X: Array, cohort: Cohort, rows: Array) -> bool:
    changed = any(_corrections(block, cohort, rows)) or block.smote or block.copies
    return X.shape[1] > WIDE and not changed


def shortlist(block: Block, X: Array, cohort: Cohort, rows: Array, fold: Array) -> Array | None:
    """The columns that the estimator could choose on `rows`, or on them less any one fold.

    None if it cannot say, or if they are too many to copy.
    """
    present = block.present[rows]
    rows, people = rows[present], cohort.take(rows[present])
    can_say = hasattr(block.estimator, "shortlist") and people.people_by_class.min() > 0
    if not (can_say and _is_voxelwise_as_it_is(block, X, cohort, rows)):
        return None
    columns = block.estimator.shortlist(X, people.y, people.person, rows, fold[present])
    return columns if len(columns) < X.shape[1] / 3 else None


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
