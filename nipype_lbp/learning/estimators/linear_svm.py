"""Linear support vector machines: on all features, after a t-test, and after Fisher ranking.

Classes weigh equally. With more than two there is a machine for each pair of classes, and `coef_`
has a row for each, in the order (0, 1), (0, 2), (1, 2)... A positive margin favours the second.
`coef_` is in the input's own units.
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nipype_lbp.compiled import kernel
from nipype_lbp.learning.estimators.base import (
    Sample,
    ScoringClassifier,
    check_counts,
    check_positive,
    seed_of,
    training_sample,
)
from nipype_lbp.learning.estimators.columns import standardise, weigh_columns, weigh_rows
from nipype_lbp.learning.estimators.moments import column_moments
from nipype_lbp.learning.estimators.selection import (
    Screen,
    best_features,
    fisher_ratios,
    ranking,
    significant_features,
)
from nipype_lbp.learning.estimators.smo import (
    balanced_accuracy,
    class_scores,
    fit_pairs,
    signed_costs,
    solve,
)

_CHUNK = 2048
_EVERY_COUNT_UP_TO = 140


class _LinearMachine(ScoringClassifier):
    support_: NDArray[np.bool_]

    def _fit_machine(self, sample: Sample, mean: NDArray, gain: NDArray, C: float) -> None:
        """Fit on the features in `support_`, less `mean` and times `gain`, a few at a time."""
        columns = np.flatnonzero(self.support_)
        gram = np.zeros((len(sample.rows), len(sample.rows)))
        # Single precision doubles the speed of wide products, and the solver's tolerance hides it.
        dtype = np.float32 if len(columns) > _CHUNK else np.float64
        for start in range(0, len(columns), _CHUNK):
            part = columns[start : start + _CHUNK]
            block = np.empty((len(gram), len(part)), dtype)
            standardise(sample.X, sample.rows, part, mean[part], gain[part], block)
            gram += block @ block.T
        duals, intercepts = fit_pairs(gram, C * signed_costs(sample))
        self.coef_ = weigh_rows(sample.X, sample.rows, columns, mean, duals) * gain[columns] ** 2
        self.intercept_ = intercepts - self.coef_ @ mean[columns]

    def _class_scores(self, X: NDArray) -> NDArray[np.float64]:
        margins = weigh_columns(X, np.flatnonzero(self.support_), self.coef_)
        return class_scores(margins + self.intercept_, len(self.classes_))


class LinearSVM(_LinearMachine):
    """A linear SVM for many features in one unit, such as voxels.

    All features get the same scale, which makes their mean variance 1. The input is never copied
    whole.

    >>> LinearSVM().fit([[0, 1], [1, 0], [4, 5], [5, 4]], list("aabb")).predict([[4, 4]]).item()
    'b'
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        check_positive("C", self.C)
        sample = training_sample(self, X, y, groups)
        moments = column_moments(sample)
        varying = moments.gain > 0
        variance = (moments.within + moments.between)[varying].mean() if varying.any() else 1.0
        self.support_ = np.ones(len(varying), bool)
        self._fit_machine(sample, moments.mean, varying / np.sqrt(variance), self.C)
        return self


class TTestSVC(_LinearMachine):
    """Li's classifier: `TTestSelector`, then a linear SVM on the standardised features it keeps.

    With `smote`, rows are oversampled after the test, whose p-values they would falsify.

    >>> model = TTestSVC(0.05).fit([[0, 1], [2, 2], [1, 8], [3, 9]], [0, 0, 1, 1])
    >>> model.support_.tolist(), model.coef_.shape
    ([False, True], (1, 1))
    """

    def __init__(
        self,
        alpha: float = 0.001,
        C: float = 1.0,
        min_features: int = 10,
        smote: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.alpha = alpha
        self.C = C
        self.min_features = min_features
        self.smote = smote
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        rows: ArrayLike | None = None,
    ) -> Self:
        """With `rows`, fit on `X[rows]` without copying it. `y` and `groups` are those rows'."""
        check_positive("C", self.C)
        sample = training_sample(self, X, y, groups, rows)
        moments = column_moments(sample)
        _, self.support_, self.fell_back_ = significant_features(
            moments, self.alpha, self.min_features
        )
        if self.smote:
            columns, width = np.flatnonzero(self.support_), len(self.support_)
            kept = sample.on_columns(columns).oversampled(seed_of(self.random_state))
            self.support_ = np.ones(len(columns), bool)
            self._fit_machine(kept, moments.mean[columns], moments.gain[columns], self.C)
            self.widen(columns, width)
        else:
            self._fit_machine(sample, moments.mean, moments.gain, self.C)
        return self

    def screen(self, y: NDArray, groups: NDArray, fold: NDArray) -> Screen:
        """It finds columns on which a fit to these people, or to them less any one fold, comes out
        as on all columns."""
        return Screen(y, groups, fold, self.alpha, self.min_features)

    def widen(self, shortlist: NDArray[np.intp], width: int) -> None:
        """After a fit on the shortlist alone, take all `width` columns again."""
        chosen = shortlist[self.support_]
        self.support_, self.n_features_in_ = np.zeros(width, bool), width
        self.support_[chosen] = True


class FisherSVC(_LinearMachine):
    """Bhasin's classifier: a linear SVM on the features of highest Fisher ratio.

    Inner folds, each with its own ranking and scaling, choose how many. `counts_` lists the
    numbers tried: each one up to 140, then steps of a quarter up to `max_features`. `accuracies_`
    holds their balanced accuracy, and `n_selected_` is the least of the best. If a class has one
    person, there are no inner folds: accuracies are NaN and the largest count is used.

    Features are standardised and the cost is `C` over their number, so that the strength of the
    regularisation does not change with the count. With `smote`, only the last fit is oversampled.

    >>> X = np.random.default_rng(0).normal(size=(40, 5))
    >>> X[20:, 3] += 10
    >>> FisherSVC().fit(X, np.arange(40) >= 20).support_.nonzero()[0].tolist()
    [3]
    """

    def __init__(
        self,
        C: float = 1.0,
        cv: int = 10,
        random_state: int | None = 0,
        max_features: int = 4096,
        smote: bool = False,
    ) -> None:
        self.C = C
        self.cv = cv
        self.random_state = random_state
        self.max_features = max_features
        self.smote = smote

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        check_positive("C", self.C)
        check_counts(2, cv=self.cv)
        check_counts(1, max_features=self.max_features)
        sample = training_sample(self, X, y, groups)
        moments = column_moments(sample)
        self.counts_ = _counts(min(sample.X.shape[1], self.max_features))
        self.accuracies_ = self._inner_accuracies(sample)
        best = -1 if np.isnan(self.accuracies_[0]) else self.accuracies_.argmax()
        self.n_selected_ = int(self.counts_[best])
        self.support_ = best_features(fisher_ratios(moments), self.n_selected_)
        if self.smote:
            sample = sample.oversampled(seed_of(self.random_state))
        self._fit_machine(sample, moments.mean, moments.gain, self.C / self.n_selected_)
        return self

    def _inner_accuracies(self, sample: Sample) -> NDArray[np.float64]:
        folds = sample.held_out(self.cv, seed_of(self.random_state))
        if not folds:
            return np.full(len(self.counts_), np.nan)
        margins = []
        for test in folds:
            moments = column_moments(sample.take(~test))
            best = ranking(fisher_ratios(moments), self.counts_[-1])
            ranked = (sample.X[:, best] - moments.mean[best]) * moments.gain[best]
            costs = self.C * signed_costs(sample, ~test)
            path = np.empty((len(self.counts_), *costs.shape))
            _count_path(np.ascontiguousarray(ranked.T, np.float32), self.counts_, costs, path)
            margins.append(path[..., test].swapaxes(1, 2))
        tested = sample.take(np.concatenate([np.flatnonzero(test) for test in folds]))
        return balanced_accuracy(np.concatenate(margins, axis=1), tested)


def _counts(most: int) -> NDArray[np.intp]:
    counts = list(range(1, min(most, _EVERY_COUNT_UP_TO) + 1))
    while counts[-1] < most:
        counts.append(min(counts[-1] * 5 // 4, most))
    return np.array(counts)


@kernel
def _count_path(ranked: NDArray, counts: NDArray, costs: NDArray, margins: NDArray) -> None:
    """Margins by count, pair and row. Each count builds on the last one's kernel and solution."""
    pairs, size = costs.shape
    gram = np.zeros((size, size), np.float32)
    duals, outputs = np.zeros((pairs, size)), np.zeros((pairs, size))
    for index in range(len(counts)):
        last, count = counts[index - 1] if index else 0, counts[index]
        added = ranked[last:count]
        for row in range(size):
            for feature in range(len(added)):
                value = added[feature, row]
                for other in range(size):
                    gram[row, other] += value * added[feature, other]
        for pair in range(pairs):
            for row in range(size):
                outputs[pair, row] *= last / count
            for values in added:
                weight = 0.0
                for row in range(size):
                    weight += duals[pair, row] * values[row]
                for row in range(size):
                    outputs[pair, row] += weight / count * values[row]
            intercept = solve(gram, 1 / count, costs[pair], duals[pair], outputs[pair])
            for row in range(size):
                margins[index, pair, row] = outputs[pair, row] + intercept
