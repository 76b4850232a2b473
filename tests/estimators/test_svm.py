"""The support vector machines against LIBSVM, and the selectors against SciPy."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from nipype_lbp.learning import (
    FisherSelector,
    FisherSVC,
    GridRBFSVC,
    LinearSVM,
    TTestSelector,
    TTestSVC,
)
from nipype_lbp.learning.estimators.smo import solve
from tests.estimators.problems import fisher_grid_search, fisher_ratio, inner_folds, problem


def libsvm(**settings):
    return SVC(class_weight="balanced", tol=1e-6, **settings)


@given(st.integers(6, 60), st.integers(1, 80), st.floats(0.01, 10), st.integers(0, 99))
def test_solver_reaches_libsvms_optimum_from_a_warm_start(people, features, C, seed):
    X, y = problem(people, features, informative=1, seed=seed)
    gram, signs = (X @ X.T).astype("f4"), 2 * y - 1
    weight = np.random.default_rng(seed).uniform(0.2, 1, people)
    dual, outputs = np.zeros((2, people))
    for cost in (C / 4, C):
        intercept = solve(gram, 1.0, cost * weight * signs, dual, outputs)
    peer = SVC(C=C, kernel="precomputed", tol=1e-6).fit(gram, y, weight)
    assert dual.sum() == pytest.approx(0, abs=1e-9)
    assert_allclose(outputs, gram @ dual, atol=1e-8)
    assert_allclose(outputs + intercept, peer.decision_function(gram), atol=0.03)


@pytest.mark.parametrize(("features", "dtype"), [(8, "f8"), (5000, "f4")])
@pytest.mark.parametrize("classes", [2, 3])
def test_linear_svm(features, dtype, classes):
    X, y = problem(90, features, classes=classes, dtype=dtype)
    X, y = X[(y > 0) | (np.arange(90) < 40)] * 7 + 100, y[(y > 0) | (np.arange(90) < 40)]
    sd = np.sqrt(X.var(axis=0).mean())
    peer = libsvm(kernel="linear").fit((X - X.mean(axis=0)) / sd, y)
    model = LinearSVM().fit(X, y)
    # With more than two classes, scikit-learn's margins favour the first of a pair.
    expected = peer.coef_ / sd * (1 if classes == 2 else -1)
    assert_allclose(model.coef_, expected, atol=0.01 * abs(expected).max())
    assert np.mean(model.predict(X) == peer.predict((X - X.mean(axis=0)) / sd)) > 0.95


@pytest.mark.parametrize("estimator", [LinearSVM(), TTestSVC()], ids=str)
def test_wide_input_is_not_copied(estimator):
    X, y = problem(150, 40_000, dtype="f4")
    estimator.fit(X[:, :3000].copy(), y).predict(X[:, :3000].copy())
    tracemalloc.start()
    estimator.fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


@pytest.mark.parametrize("classes", [2, 3])
def test_selectors(classes):
    X, y = problem(61, 5000, classes=classes, informative=100)
    X += 1e3
    by_class = [X[y == label] for label in range(classes)]
    test = stats.ttest_ind(*by_class) if classes == 2 else stats.f_oneway(*by_class)
    selector = TTestSelector().fit(X, y)
    assert_array_equal(selector.support_, test.pvalue < 0.001)
    assert not selector.fell_back_
    ratios, selector = fisher_ratio(X, y), FisherSelector(7).fit(X, y)
    assert_allclose(selector.scores_, ratios, atol=1e-10)
    assert_array_equal(selector.transform(X), X[:, np.sort(np.argsort(-ratios)[:7])])


def test_the_best_few_are_kept_when_none_passes():
    X, y = problem(30, 40, effect=0)
    selector = TTestSelector(1e-9, min_features=4).fit(X, y)
    best = np.argsort(stats.ttest_ind(X[y == 0], X[y == 1]).pvalue)[:4]
    assert selector.fell_back_
    assert_array_equal(selector.get_support(indices=True), np.sort(best))


def test_ttest_svc_on_some_rows():
    X, y = problem(80, 500, informative=30)
    rows = np.random.default_rng(0).permutation(80)[:55]
    hidden = np.full_like(X, np.nan)
    hidden[rows] = X[rows]
    model = TTestSVC().fit(hidden, y[rows], rows=rows)
    peer = make_pipeline(TTestSelector(), StandardScaler(), libsvm(kernel="linear"))
    expected = peer.fit(X[rows], y[rows]).decision_function(X)
    assert_allclose(model.decision_function(X), expected, atol=0.01)


def test_fisher_svc_is_the_grid_search():
    X, y = problem(80, 12, informative=5, effect=0.8)
    model, peer = FisherSVC().fit(X, y), fisher_grid_search(y, range(1, 13)).fit(X, y)
    assert_allclose(model.accuracies_, peer.cv_results_["mean_test_score"], atol=1e-9)
    assert model.n_selected_ == peer.best_params_["selectkbest__k"]
    assert_allclose(model.decision_function(X), peer.decision_function(X), atol=0.01)


def test_fisher_svc_takes_longer_steps_through_many_features():
    X, y = problem(40, 6000, informative=600, effect=0.5)
    model = FisherSVC().fit(X, y)
    assert model.counts_[[0, 139, 140, -1]].tolist() == [1, 140, 175, 4096]
    peer = fisher_grid_search(y, model.counts_[140::5]).fit(X, y)
    assert_allclose(model.accuracies_[140::5], peer.cv_results_["mean_test_score"], atol=1e-9)


def test_grid_rbf_svc_is_the_grid_search():
    X, y = problem(90, 5)
    y[:20] = 0
    model = GridRBFSVC().fit(X, y)
    compared = 0
    for row, column in np.ndindex(model.errors_.shape):
        machine = libsvm(C=model.Cs_[row], gamma=model.gammas_[column])
        peer = make_pipeline(StandardScaler(), machine)
        margins, unique = np.empty(len(y)), True
        for train, test in inner_folds(y, 5).split():
            margins[test] = peer.fit(X[train], y[train]).decision_function(X[test])
            bounds = machine.C * machine.class_weight_[y[train][machine.support_]]
            shares = abs(machine.dual_coef_[0]) / bounds
            unique &= ((shares > 1e-6) & (shares < 1 - 1e-6)).any()
        # With every coefficient at a bound, a range of intercepts is optimal. We take its middle,
        # and rounding sends LIBSVM to one end.
        if unique:
            # A row within the solver's tolerance of the boundary may fall either way.
            best, worst = (
                balanced_accuracy_score(y, margins + slack * (2 * y - 1) > 0)
                for slack in (1e-3, -1e-3)
            )
            assert worst - 1e-9 <= 1 - model.errors_[row, column] <= best + 1e-9
            compared += 1
    assert compared >= 20
    chosen = model.errors_[model.Cs_ == model.C_, model.gammas_ == model.gamma_]
    assert chosen == model.errors_.min()
    peer = libsvm(C=model.C_, gamma=model.gamma_).fit(scale(X), y)
    assert_allclose(model.decision_function(X), peer.decision_function(scale(X)), atol=0.01)
