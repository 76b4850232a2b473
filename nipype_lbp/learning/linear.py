"""The linear classifier of our own methods and of the baselines."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import solve
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nipype_lbp.learning.folds import person_weights

# With more columns than this a matrix is voxel-wise: it has no gaps, and no copy of it is kept.
WIDE = 20_000
FEW = 2000
# So many columns stay in the cache. Rows a power of two apart would evict each other.
RUN = 4096 + 64


def column_means(X: NDArray[Any]) -> NDArray[Any]:
    """Over the values that are not NaN, and 0 where there is none."""
    known = np.count_nonzero(~np.isnan(X), axis=0)
    return (np.nansum(X, axis=0, dtype=float) / np.maximum(known, 1)).astype(X.dtype)


def column_runs(X: NDArray[Any], length: int = RUN) -> Iterator[slice]:
    return (slice(start, start + length) for start in range(0, X.shape[1], length))


def spread_columns(X: NDArray[Any]) -> NDArray[Any]:
    """A view of at most `FEW` evenly spaced columns, which stand for a voxel-wise matrix."""
    return X[:, :: -(-X.shape[1] // FEW)]


def varies(sd: NDArray[Any], mean: NDArray[Any]) -> NDArray[np.bool_]:
    """Which features differ by more than rounding."""
    return sd > 1e-5 * np.abs(mean) + 1e-10


class RidgeDiscriminant(ClassifierMixin, BaseEstimator):
    """Ridge regression of the class on standardised features, with classes weighed equally.

    The penalty is `alpha` for each feature. It is fixed, not tuned: on a hundred people, tuning
    adds more variance than it removes bias. A missing value counts as the training mean.

    With `regions` and `bins`, the columns are one or more sets of that many histograms, and each
    bin is taken relative to its mean over a row's regions. What a scanner does to the whole brain
    then cancels, even if the scanner is new.

    `separation_` gives each feature's share of the distance between the classes' scores.

    >>> RidgeDiscriminant().fit([[0.0], [1.0], [4.0], [5.0]], [0, 0, 1, 1]).predict([[3.5]]).item()
    1
    """

    def __init__(self, alpha: float = 0.2, regions: int = 0, bins: int = 1) -> None:
        self.alpha = alpha
        self.regions = regions
        self.bins = bins

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        features, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, label = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("Cannot learn from one class.")
        weights = np.ones(len(label)) if groups is None else person_weights(groups)
        weights *= weights.sum() / (np.bincount(label, weights)[label] * len(self.classes_))

        features = self._relative(features)
        known = ~np.isnan(features)
        self.mean_ = weights @ np.where(known, features, 0) / np.maximum(weights @ known, 1e-12)
        Z = np.where(known, features - self.mean_, 0)
        sd = np.sqrt(weights @ Z**2 / weights.sum())
        gain = np.divide(1, sd, out=np.zeros_like(sd), where=varies(sd, self.mean_))
        Z *= gain * np.sqrt(weights)[:, None]
        targets = np.eye(len(self.classes_))[label] - 1 / len(self.classes_)
        targets *= np.sqrt(weights)[:, None]

        penalty = self.alpha * max(int(np.count_nonzero(gain)), 1)
        if Z.shape[1] <= len(Z):
            coef = solve(Z.T @ Z + penalty * np.eye(Z.shape[1]), Z.T @ targets, assume_a="pos")
        else:
            coef = Z.T @ solve(Z @ Z.T + penalty * np.eye(len(Z)), targets, assume_a="pos")
        separation = (coef * (Z.T @ targets)).sum(axis=1)
        self.separation_ = separation / max(separation.sum(), 1e-300)
        coef = coef.T * gain
        self.coef_ = coef[1:] - coef[:1] if len(self.classes_) == 2 else coef
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        scores = np.nan_to_num(self._relative(X) - self.mean_) @ self.coef_.T
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def _relative(self, X: Any) -> NDArray[np.float64]:
        if not self.regions:
            return X
        histograms = X.reshape(len(X), -1, self.regions, self.bins)
        return (histograms - np.nanmean(histograms, axis=2, keepdims=True)).reshape(X.shape)
