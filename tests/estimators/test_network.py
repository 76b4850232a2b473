import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from nipype_lbp.learning import BayesianNetwork
from nipype_lbp.learning.estimators.network import _Curvature, _Problem
from tests.estimators.problems import problem


@pytest.mark.parametrize(("classes", "weights"), [(2, 33 * 5 + 6), (3, 33 * 15 + 2 * 16)])
def test_size_follows_the_number_of_classes(classes, weights):
    assert BayesianNetwork().fit(*problem(30, 32, classes=classes)).n_weights_ == weights


def test_jacobian_is_the_derivative_of_the_errors():
    generator = np.random.default_rng(0)
    task = _Problem(*(generator.random(shape) for shape in [(9, 4), (9, 2), 9]), hidden=3)
    weights = task.first_weights(0)
    assert_allclose(task.jacobian(weights), approx_fprime(weights, task.errors), atol=1e-6)


@pytest.mark.parametrize("shape", [(7, 20), (20, 7)])
def test_curvature_follows_mackays_formulas(shape):
    jacobian, gradient = np.random.default_rng(0).normal(size=shape), np.arange(shape[1])
    hessian = jacobian.T @ jacobian + 3 * np.eye(shape[1])
    curvature = _Curvature(jacobian)
    assert_allclose(hessian @ curvature.solve(gradient, 3), gradient, atol=1e-10)
    expected = shape[1] - 3 * np.trace(np.linalg.inv(hessian))
    assert curvature.effective_parameters(3) == pytest.approx(expected)


def test_regularisation_prunes_parameters_and_generalises_better():
    shares, gains = [], []
    for seed in range(12):
        X, y = problem(1060, 10, seed=seed)
        bayesian, plain = (
            BayesianNetwork(regularise=on).fit(X[:60], y[:60]) for on in (True, False)
        )
        shares.append(bayesian.effective_parameters_ / bayesian.n_weights_)
        gains.append(bayesian.score(X[60:], y[60:]) - plain.score(X[60:], y[60:]))
    assert np.mean(shares) < 0.5
    assert np.mean(gains) > 0.03


def test_learns_a_boundary_that_is_not_linear():
    X, _ = problem(700, 2, effect=0, informative=0)
    y = X[:, 0] * X[:, 1] > 0
    assert BayesianNetwork().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.9


def test_a_rare_class_is_found_as_often_as_a_common_one():
    X, _ = problem(3300, 3, effect=0)
    y = np.arange(3300) % 7 == 0
    X[y] += 1
    right = BayesianNetwork().fit(X[:700], y[:700]).predict(X) == y
    assert right[y].mean() == pytest.approx(right[~y].mean(), abs=0.12)
