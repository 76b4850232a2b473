"""Ranking features one at a time: Bhasin's Fisher ratio and Li's t-test."""

from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from nipype_lbp.learning.estimators.anova import f_tests
from nipype_lbp.learning.estimators.base import (
    Sample,
    check_counts,
    training_sample,
)
from nipype_lbp.learning.estimators.moments import Moments, column_moments
from nipype_lbp.learning.folds import person_weights


def fisher_ratios(moments: Moments) -> NDArray[np.float64]:
    means, variances = moments.means, moments.variances
    ratios = [
        _ratio((means[one] - means[other]) ** 2, variances[one] + variances[other], moments)
        for one, other in combinations(range(len(means)), 2)
    ]
    return np.sum(ratios, axis=0)


def _ratio(signal: NDArray, noise: NDArray, moments: Moments) -> NDArray[np.float64]:
    """0 for a constant feature, and large but finite for one that is constant in each class."""
    scale = moments.gain**2
    return signal * scale / np.maximum(noise * scale, 1e-20)


def ranking(scores: NDArray, count: int) -> NDArray[np.intp]:
    """The `count` best features, best first. Of equal ones, the earlier wins."""
    least = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    candidates = np.flatnonzero(scores >= least)
    return candidates[np.argsort(-scores[candidates], kind="stable")[:count]]


def best_features(scores: NDArray, count: int) -> NDArray[np.bool_]:
    support = np.zeros(len(scores), bool)
    support[ranking(scores, count)] = True
    return support


def significant_features(
    moments: Moments, alpha: float, min_features: int
) -> tuple[NDArray, NDArray[np.bool_], bool]:
    """F statistics, the features to keep, and whether they are only the best few."""
    check_counts(1, min_features=min_features)
    [scores], [critical] = f_tests(moments, np.eye(len(moments.sizes), dtype=bool)[None], alpha)
    passed = scores > critical
    if passed.any():
        return scores, passed, False
    return scores, best_features(scores, min_features), True


class Screen:
    """Finds every feature that `significant_features` keeps on a sample, or on it less any one
    fold, and a few more. It reads each value once, where separate tests would read it once each.

    A screen serves once: show it all the features, a run at a time.
    """

    def __init__(
        self, label: NDArray, person: NDArray, fold: NDArray, alpha: float, min_features: int
    ) -> None:
        cells, cell = np.unique(np.column_stack([fold, label]), axis=0, return_inverse=True)
        of_class = np.equal.outer(np.unique(label), cells[:, 1])
        subsets = [of_class, *(of_class & (cells[:, 0] != out) for out in np.unique(fold))]
        self._members = np.array([subset for subset in subsets if subset.any(axis=1).all()])
        self._people = cell, person, person_weights(person), len(cells)
        self._alpha, self._min_features = alpha, min_features
        self._some_passed = np.zeros(len(self._members), bool)

    def __call__(self, X: NDArray, rows: NDArray, columns: slice) -> NDArray[np.bool_]:
        moments = column_moments(Sample(X, rows, *self._people), columns)
        scores, critical = f_tests(moments, self._members, self._alpha)
        # Pooled sums round differently, so the limits are a little wider.
        kept = (scores > 0.999 * critical[:, None]).any(axis=0)
        for test in np.flatnonzero(~self._some_passed):
            self._some_passed[test] = scores[test].max() > 1.001 * critical[test]
            kept |= best_features(scores[test], 2 * self._min_features)
        return kept


class _Selector(SelectorMixin, BaseEstimator):
    support_: NDArray[np.bool_]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_


class FisherSelector(_Selector):
    """Keep the `k` features of highest Fisher discriminant ratio, which is in `scores_`.

    The ratio is the squared difference of two classes' means over the sum of their variances.
    For more classes it is summed over all pairs.

    >>> FisherSelector(1).fit([[0, 1], [2, 2], [1, 8], [3, 9]], [0, 0, 1, 1]).support_.tolist()
    [False, True]
    """

    def __init__(self, k: int = 10) -> None:
        self.k = k

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        check_counts(1, k=self.k)
        self.scores_ = fisher_ratios(column_moments(training_sample(self, X, y, groups)))
        self.support_ = best_features(self.scores_, self.k)
        return self


class TTestSelector(_Selector):
    """Keep features with p below `alpha` in Student's two-sided t-test, or for more than two
    classes in the F test. Degrees of freedom count people, not rows.

    If none passes, the best `min_features` are kept and `fell_back_` is true. `scores_` holds F,
    which is the square of t.

    >>> selector = TTestSelector(0.05).fit([[0, 1], [2, 2], [1, 8], [3, 9]], [0, 0, 1, 1])
    >>> selector.support_.tolist(), selector.fell_back_
    ([False, True], False)
    """

    def __init__(self, alpha: float = 0.001, min_features: int = 10) -> None:
        self.alpha = alpha
        self.min_features = min_features

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        moments = column_moments(training_sample(self, X, y, groups))
        self.scores_, self.support_, self.fell_back_ = significant_features(
            moments, self.alpha, self.min_features
        )
        return self
