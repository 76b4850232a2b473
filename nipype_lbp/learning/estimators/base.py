"""What the estimators share: checked training data, weights and inner folds."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from nipype_lbp.errors import InputError, UsageError
from nipype_lbp.learning.estimators.oversampling import smote
from nipype_lbp.learning.folds import person_weights, stratified_folds

_FLOATS = [np.float64, np.float32]


@dataclass(frozen=True)
class Sample:
    """Some `rows` of `X`, with the class number, person and weight of each."""

    X: NDArray
    rows: NDArray[np.intp]
    label: NDArray[np.intp]
    person: NDArray
    weight: NDArray[np.float64]
    n_classes: int

    def take(self, chosen: NDArray | slice) -> "Sample":
        parts: tuple[NDArray, ...] = (self.rows, self.label, self.person, self.weight)
        rows, label, person, weight = (part[chosen] for part in parts)
        return Sample(self.X, rows, label, person, weight, self.n_classes)

    def on_columns(self, columns: NDArray[np.intp]) -> "Sample":
        return replace(self, X=self.X[np.ix_(self.rows, columns)], rows=np.arange(len(self.rows)))

    def balanced_weight(self) -> NDArray[np.float64]:
        """Weights with the same total, shared equally between the classes."""
        totals = np.bincount(self.label, self.weight)
        return self.weight * (totals.mean() / totals)[self.label]

    def oversampled(self, seed: int) -> "Sample":
        """With SMOTE's rows, each a person of its own. Not for tuning: their parents would be on
        the other side of a fold."""
        X, label = smote(self.X[self.rows], self.label, seed)
        rows = np.arange(len(label))
        weight = np.concatenate([self.weight, np.ones(len(label) - len(self.label))])
        return Sample(X, rows, label, rows, weight, self.n_classes)

    def held_out(self, count: int, seed: int) -> list[NDArray[np.bool_]]:
        """A mask for each inner fold. There are none if a class has a single person."""
        fold = stratified_folds(self.label, self.person, count, seed)
        masks = [fold == number for number in range(fold.max() + 1)]
        return [mask for mask in masks if len(np.unique(self.label[~mask])) == self.n_classes]


def training_sample(
    estimator: Any, X: ArrayLike, y: Any, groups: ArrayLike | None, rows: ArrayLike | None = None
) -> Sample:
    """Check the input and set `classes_`. `column_moments` finds NaN, which saves a pass."""
    y = validate_data(estimator, y=y)
    features = validate_data(estimator, X, dtype=_FLOATS, order="C", ensure_all_finite=False)
    chosen = np.arange(len(features))[slice(None) if rows is None else np.asarray(rows)]
    person = chosen if groups is None else np.asarray(groups)
    check_consistent_length(chosen, y, person)
    check_classification_targets(y)
    estimator.classes_, label = np.unique(y, return_inverse=True)
    if len(estimator.classes_) < 2:
        raise InputError("Cannot learn from one class.")
    return Sample(features, chosen, label, person, person_weights(person), len(estimator.classes_))


def new_features(estimator: Any, X: ArrayLike) -> NDArray:
    check_is_fitted(estimator)
    return validate_data(estimator, X, dtype=_FLOATS, order="C", reset=False)


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def check_counts(least: int, **settings: Any) -> None:
    for name, value in settings.items():
        if not isinstance(value, Integral) or int(value) < least:
            raise UsageError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_positive(name: str, value: Any, below: float = np.inf) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < below:
        raise UsageError(f"{name} must be above 0 and below {below}, not {value!r}")


class ScoringClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that gives each class a score, and predicts the highest."""

    classes_: NDArray

    def _class_scores(self, X: NDArray) -> NDArray[np.float64]:
        raise NotImplementedError

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """A column for each class, or for two classes only the second's score."""
        scores = self._class_scores(new_features(self, X))
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray:
        scores = self._class_scores(new_features(self, X))
        return self.classes_[scores.argmax(axis=1)]
