"""What every estimator promises."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.utils.estimator_checks import check_estimator

from nipype_lbp import learning
from nipype_lbp.errors import InputError, UsageError
from tests.estimators.problems import problem

EXPORTS = [getattr(learning, name) for name in learning.__all__]
ALL = [kind() for kind in EXPORTS if kind.__module__.startswith(f"{learning.__name__}.estimators")]
CLASSIFIERS = [estimator for estimator in ALL if is_classifier(estimator)]


def scores(model, X):
    return (getattr(model, "decision_function", None) or model.predict_proba)(X)


@pytest.mark.parametrize("estimator", ALL, ids=str)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert {result["status"] for result in results} <= {"passed", "skipped"}


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=str)
class TestClassifier:
    def test_finds_the_middle_of_three_ordered_classes(self, estimator):
        X, y = problem(240, 3, classes=3, effect=0)
        X[:, 0] += 5 * y
        names = np.array(["CN", "MCI", "AD"])[y]
        assert clone(estimator).fit(X[:90], names[:90]).score(X[90:], names[90:]) > 0.9

    def test_units_do_not_matter(self, estimator):
        X, y = problem(60, 5, effect=2)
        moved = X * 1024 + 4096
        expected = scores(clone(estimator).fit(X, y), X)
        assert_allclose(scores(clone(estimator).fit(moved, y), moved), expected, atol=0.02)

    def test_constant_features_give_finite_scores(self, estimator):
        X, y = np.full((12, 3), 0.1), np.arange(12) % 2
        assert np.isfinite(scores(clone(estimator).fit(X, y), X + 1)).all()

    def test_a_class_of_one_person(self, estimator):
        X, y = problem(12, 3, effect=8)
        groups = np.where(y, -1, np.arange(12))
        assert clone(estimator).fit(X, y, groups).score(X, y) == 1

    def test_state_is_plain_and_the_same_in_threads(self, estimator):
        X, y = problem(40, 6)
        with ThreadPoolExecutor(3) as pool:
            first, *others = pool.map(lambda _: vars(clone(estimator).fit(X, y)), range(3))
        for name, value in first.items():
            assert isinstance(value, np.ndarray | int | float | None)
            for other in others:
                assert_array_equal(other[name], value)

    def test_one_class_is_refused(self, estimator):
        with pytest.raises(InputError, match="one class"):
            clone(estimator).fit(np.eye(4), [1] * 4)


@pytest.mark.parametrize("estimator", [e for e in ALL if hasattr(e, "decision_function")], ids=str)
def test_rounding_noise_is_not_scaled_up(estimator):
    X, y = problem(40, 4, effect=2)
    X[:, 2], X[:, 3] = 1e-14 * y, 1e4 + 1e-9 * y
    model, changed = clone(estimator).fit(X, y), X + np.array([0, 0, 1e-12, 1e-7])
    assert_allclose(scores(model, changed), scores(model, X), atol=1e-9)


@pytest.mark.parametrize(
    ("estimator", "merit"),
    [
        (learning.BestFirstForest(), lambda model: model.merit_),
        (learning.FisherSVC(), lambda model: model.accuracies_.max()),
        (learning.GridRBFSVC(), lambda model: 1 - model.errors_.min()),
    ],
    ids=["forest", "fisher", "rbf"],
)
def test_inner_folds_keep_a_person_together(estimator, merit):
    X, y = problem(60, 30 if hasattr(estimator, "C") else 8, effect=0)
    groups = np.arange(60).repeat(4)
    honest = merit(clone(estimator).fit(X[groups], y[groups], groups))
    leaked = merit(clone(estimator).fit(X[groups], y[groups]))
    assert honest < 0.72 < leaked


@pytest.mark.parametrize(
    "estimator",
    [
        learning.LinearSVM(),
        learning.TTestSVC(),
        learning.FisherSVC(),
        learning.GridRBFSVC(),
        learning.BayesianNetwork(),
    ],
    ids=str,
)
def test_a_person_counts_once(estimator):
    X, y = problem(50, 6, effect=1.5)
    groups = np.arange(50).repeat(np.arange(50) % 3 + 1)
    repeated = clone(estimator).fit(X[groups], y[groups], groups)
    assert_allclose(scores(repeated, X), scores(clone(estimator).fit(X, y), X), atol=0.02)


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (learning.LinearSVM(C=0), "C"),
        (learning.TTestSVC(alpha=1), "alpha"),
        (learning.FisherSVC(cv=1), "cv"),
        (learning.FisherSelector(k=0), "k"),
        (learning.RandomForest(n_trees=2.5), "n_trees"),
        (learning.BayesianNetwork(hidden=0), "hidden"),
    ],
)
def test_bad_settings_are_named(estimator, name):
    with pytest.raises(UsageError, match=f"^{name} must be"):
        estimator.fit(*problem(10, 3))
