"""The papers' nested searches on simulated features, beside plain scikit-learn, on one core."""

from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from benchmarks.common import Row, cpu_seconds
from nipype_lbp.learning import BestFirstForest, FisherSVC
from nipype_lbp.learning.estimators.forest import best_first
from tests.estimators.problems import fisher_grid_search, forest_merit, inner_folds, problem


def nested(estimator, X: np.ndarray, y: np.ndarray) -> None:
    for train, test in inner_folds(y, 10).split():
        estimator.fit(X[train], y[train]).predict(X[test])


class CountingForest(BestFirstForest):
    """Notes the subsets that its searches score, so that the peer can be charged for as many."""

    subsets: list[tuple[int, ...]]

    def _merit(self, *args):
        merit = super()._merit(*args)
        return lambda subset: self.subsets.append(subset) or merit(subset)


def subset_search(quick: bool) -> Row:
    X, y = problem(109, 48, classes=3, informative=6, effect=1.5)
    BestFirstForest().fit(X[:, :1], y).predict(X[:, :1])
    forest = CountingForest()
    forest.subsets = []
    ours = cpu_seconds(partial(nested, forest, X, y))
    some = forest.subsets[:: len(forest.subsets) // (10 if quick else 50)]
    peer = cpu_seconds(lambda: [forest_merit(X[:98], y[:98], subset) for subset in some])
    accuracy = "accuracy on 12 features {:.2f} against {:.2f}".format(
        *subset_search_accuracy(1 if quick else 5)
    )
    return Row(
        "`lbpvar`'s nested subset search, 109 people",
        "the same search on scikit-learn forests",
        ours,
        peer * len(forest.subsets) / len(some),
        20,
        f"peer on {len(some)} of {len(forest.subsets):,} subsets; {accuracy}",
    )


def subset_search_accuracy(cohorts: int, features: int = 12) -> tuple[float, float]:
    """Mean accuracy on new people, of our search and of the whole search on scikit-learn."""
    accuracies = []
    for seed in range(cohorts):
        X, y = problem(2109, features, classes=3, informative=6, effect=1.5, seed=seed)
        train, new = (X[:109], y[:109]), (X[109:], y[109:])
        subset, _ = best_first(partial(forest_merit, *train), range(features), patience=5)
        peer = RandomForestClassifier(10, random_state=0).fit(train[0][:, subset], train[1])
        ours = BestFirstForest().fit(*train)
        accuracies.append((ours.score(*new), peer.score(new[0][:, subset], new[1])))
    return tuple(np.mean(accuracies, axis=0))


def feature_count(quick: bool) -> Row:
    X, y = problem(187, 140, informative=14, effect=0.6)
    FisherSVC().fit(X[:, :2], y).predict(X[:, :2])
    ours = cpu_seconds(partial(nested, FisherSVC(), X, y))
    counts = range(1, 141)[3::7] if quick else range(1, 141)
    search = fisher_grid_search(y[:168], counts)
    peer = cpu_seconds(partial(search.fit, X[:168], y[:168]))
    return Row(
        "`dwtlbp`'s nested choice of feature count, 187 people",
        "scikit-learn's grid search",
        ours,
        peer * 10 * 140 / len(counts),
        5,
        f"peer on 1 outer fold of 10, and {len(counts)} counts of 140",
    )


def rows(quick: bool) -> list[Row]:
    with threadpool_limits(1):
        return [subset_search(quick), feature_count(quick)]
