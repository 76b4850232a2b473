import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from nipype_lbp.learning import BestFirstForest, RandomForest
from nipype_lbp.learning.estimators.forest import best_first
from nipype_lbp.learning.estimators.oversampling import smote
from nipype_lbp.learning.estimators.trees import empty_nodes, grow, rank_features
from tests.estimators.problems import forest_merit, problem


@given(st.integers(4, 200), st.integers(2, 4), st.integers(0, 99))
def test_a_tree_on_one_feature_is_scikit_learns(people, classes, seed):
    X, y = problem(people + 50, 1, classes=classes, informative=1, seed=seed)
    X[:people] = np.round(X[:people] * 16) / 16
    train, label, queries = X[:people], y[:people], X[people:]
    counts = np.random.default_rng(seed).integers(1, 4, people).astype(float)
    counts[classes::3] = 0
    peer = DecisionTreeClassifier().fit(train, label, counts)
    data, nodes = rank_features(train, label, queries), empty_nodes(people, classes)
    votes = np.zeros((50, classes))
    grow(data, np.arange(1), counts[None], np.ones(1, "u8"), nodes, votes)
    assert_allclose(votes, peer.predict_proba(queries))
    if peer.tree_.node_count > 1:
        impurity = peer.tree_.impurity[0] * counts.sum()
        sides = [train[:, 0] <= cut for cut in (nodes.threshold[0], peer.tree_.threshold[0])]
        ours, theirs = (gini(label, counts * side) + gini(label, counts * ~side) for side in sides)
        assert ours == pytest.approx(theirs, abs=1e-9 * impurity)


def gini(label, counts):
    totals = np.bincount(label, counts)
    return totals.sum() - totals @ totals / totals.sum()


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_are_those_of_scikit_learns_forest(classes):
    X, y = problem(400, 10, classes=classes, effect=1.5)
    ours = RandomForest(2000).fit(X[:100], y[:100]).predict_proba(X[100:])
    peer = RandomForestClassifier(400, random_state=0).fit(X[:100], y[:100])
    # Sampling 400 trees alone leaves a mean error of 0.016 at a probability of 0.2.
    assert np.abs(ours - peer.predict_proba(X[100:])).mean() < 0.022


def test_merit_is_that_of_scikit_learns_forests():
    ours, theirs = [], []
    for seed in range(6):
        X, y = problem(150, 3, classes=3, effect=2, seed=seed)
        model = BestFirstForest().fit(X, y)
        ours.append(model.merit_)
        theirs.append(forest_merit(X, y, model.support_))
    assert np.mean(ours) == pytest.approx(np.mean(theirs), abs=0.02)


def test_search_finds_features_that_only_work_together():
    X, _ = problem(200, 8, effect=0)
    model = BestFirstForest().fit(X, X[:, 2] * X[:, 5] > 0)
    assert model.support_[[2, 5]].all()
    assert model.merit_ > 0.85


@pytest.mark.parametrize(("patience", "expected"), [(1, (0,)), (2, (0,)), (3, (1, 2, 3))])
def test_search_backtracks_until_its_patience_ends(patience, expected):
    merits = {(0,): 0.6, (1,): 0.5, (1, 2): 0.4, (1, 2, 3): 0.9}
    assert best_first(lambda subset: merits.get(subset, 0), range(4), patience)[0] == expected


def test_smote_stays_inside_the_inner_folds():
    X, _ = problem(120, 6, effect=0)
    y = np.arange(120) < 20
    assert BestFirstForest(smote=True).fit(X, y).merit_ < 0.68
    assert BestFirstForest().fit(*smote(X, y, 0)).merit_ > 0.8


def test_smote_balances_classes_of_any_size():
    X, _ = problem(31, 3, dtype="f4")
    y = np.repeat(["big", "eight", "one", "two"], [20, 8, 1, 2])
    grown, labels = smote(X, y, 0)
    assert np.unique(labels, return_counts=True)[1].tolist() == [20] * 4
    assert grown.dtype == X.dtype
    assert_array_equal(grown[:31], X)
    assert (grown[labels == "one"] == X[28]).all()
    along = (grown[labels == "two"] - X[29]) / (X[30] - X[29])
    assert_allclose(along, along[:, :1].repeat(3, axis=1).clip(0, 1), atol=1e-4)
    units = np.array([1, 1024, 1], "f4")
    assert_allclose(smote(X * units, y, 0)[0], grown * units)
