import numpy as np
import pandas as pd
import pytest
from combatlearn import ComBat
from hypothesis import given
from hypothesis import strategies as st

from nipype_lbp.learning.covariates import CovariateRegression
from nipype_lbp.learning.harmonise import Combat, score_offsets
from nipype_lbp.learning.scanner_effects import Regression
from tests.learning.simulated import cohort_of, confounded_sites, features


def harmonised(X, cohort):
    result = X.copy()
    Combat(cohort.site, cohort).fit(X).apply(result, cohort.site)
    return result


def test_agrees_with_combatlearn_on_large_sites():
    rng = np.random.default_rng(0)
    y, site = np.arange(600) % 2, np.arange(600) % 3
    X, cohort = features(rng, y, site, width=50), cohort_of(y, site)
    table = pd.DataFrame(X.astype(float))
    theirs = ComBat(batch=pd.Series(cohort.site)).fit_transform(table).to_numpy()
    assert np.abs(X - theirs).mean() > 0.5
    assert np.abs(harmonised(X, cohort) - theirs).mean() < 0.02


@given(st.integers(2, 4), st.integers(1, 5), st.sampled_from([1, 7, 1100]), st.integers(0, 99))
def test_the_regression_is_weighted_least_squares(classes, sites, width, seed):
    rng, person = np.random.default_rng(seed), np.r_[np.arange(70), np.arange(10)]
    y, site, age, sex = (
        person % classes,
        person * sites // 70,
        rng.normal(70, 8, 80),
        person % 5 > 1,
    )
    cohort = cohort_of(y, site, person, tuple("abcd"[:classes]), age=age, sex=sex)
    X = 1000 + features(rng, y, site, width=width, effect=1) + 0.1 * age[:, None]
    members, weights = np.eye(sites)[site], cohort.weights
    others = np.c_[
        np.eye(classes)[y][:, 1:] - cohort.prevalence[1:], age - age.mean(), sex - sex.mean()
    ]
    design, root = np.c_[members, others], np.sqrt(weights)[:, None]
    expected = np.linalg.lstsq(design * root, X * root)[0]
    squares = (members.T * weights) @ (X - design @ expected) ** 2
    found = Regression(cohort.site, cohort).fit(X)
    np.testing.assert_allclose(found.mean, np.average(X, 0, weights))
    np.testing.assert_allclose(np.r_[found.offsets + found.mean, found.effects], expected, 0, 2e-3)
    np.testing.assert_allclose(found.squares, squares, 1e-3)
    np.testing.assert_allclose(found.sd**2, squares.sum(0) / (70 - design.shape[1]), 1e-3)


def test_priors_from_a_sample_of_features_stand_for_those_from_all():
    rng, y, site = np.random.default_rng(0), np.arange(60) % 2, np.arange(60) // 2 % 6
    X, cohort = features(rng, y, site, width=100_000, site_effect=0.3), cohort_of(y, site)
    sampled, whole = X.copy(), harmonised(X, cohort)
    Combat(cohort.site, cohort, X[:, ::5]).fit(X).apply(sampled, cohort.site)
    assert np.std(sampled - whole) < 0.005 * np.std(X) < np.std(whole - X) / 10


def test_removes_the_site_and_keeps_the_disease_where_they_are_confounded():
    rng = np.random.default_rng(0)
    y, site = confounded_sites(rng, 2000)
    clean = features(rng, y, effect=2)
    shifted = clean + rng.normal(0, 2, (4, 20)).astype("f4")[site]
    after = harmonised(shifted, cohort_of(y, site))
    assert np.abs((after - after.mean(0)) - (clean - clean.mean(0))).mean() < 0.08
    assert np.mean(after[y == 1, :5]) - np.mean(after[y == 0, :5]) == pytest.approx(2, abs=0.15)


def test_copes_with_fifty_small_sites_constant_features_and_a_new_scanner():
    rng = np.random.default_rng(0)
    site = np.r_[np.arange(50), rng.integers(10, 50, 150)]
    y = np.where(site % 7 == 0, 1, rng.integers(0, 2, 200))
    X = features(rng, y, site)
    X[:, 0], X[:, 1], X[:, 2] = 0, 0.1, site
    cohort = cohort_of(y, site, age=np.where(site % 2, np.nan, rng.normal(70, 5, 200)))
    after = harmonised(X, cohort)
    assert np.isfinite(after).all()
    assert np.allclose(after[:, :2], X[:, :2], atol=1e-6)
    assert np.array_equal(after[:10], X[:10])  # one scan each
    new = X[:3].copy()
    Combat(cohort.site, cohort).fit(X).apply(new, np.array(["new"] * 3))
    assert np.array_equal(new, X[:3])


def test_small_sites_with_no_effect_are_left_nearly_alone():
    rng = np.random.default_rng(0)
    y, site = rng.integers(0, 2, 200), np.arange(200) % 50
    X = rng.normal(size=(200, 300)).astype("f4")
    assert np.std(harmonised(X, cohort_of(y, site)) - X) < 0.15


def test_controls_adapt_a_new_scanner_without_removing_its_patients_disease():
    rng = np.random.default_rng(0)
    y = np.arange(800) % 2
    cohort, X = cohort_of(y), features(rng, y, effect=2)
    clean = features(rng, y, effect=2)
    new, scanner = 1.5 * clean + rng.normal(0, 3, 20).astype("f4"), np.full(800, "new")
    model = Combat(cohort.site, cohort).fit(X)
    model.adapted(new[y == 0], scanner[y == 0], cohort.take(y == 0)).apply(new, scanner)
    assert np.abs(new - clean).mean() < 0.12


def test_score_offsets_are_the_sites_not_the_classes():
    rng = np.random.default_rng(0)
    y, site = confounded_sites(rng, 2000)
    planted = np.array([1.0, -0.5, 0.25, -0.75])
    score = 3 * y + planted[site] + rng.normal(size=2000)
    cohort = cohort_of(y, site)
    offsets = score_offsets(np.c_[-score, score], cohort.site, cohort)
    assert np.allclose([offset[1] for offset in offsets.values()], planted, atol=0.12)


def test_covariate_slopes_come_from_controls_alone():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    age, hand = rng.normal(65 + 10 * y, 5), rng.choice(["left", "right"], 200)
    X = np.c_[0.3 * age + 2 * (hand == "left") + 5 * y]
    cohort = cohort_of(y, **{"covariate:age": age, "covariate:hand": hand})
    alone = X[:1].copy()
    remover = CovariateRegression(cohort).remove(X)
    assert np.allclose(X[:, 0] - X[0, 0], 5 * y)
    remover.apply(alone, cohort_of(y[:1], **{"covariate:age": age[:1], "covariate:hand": hand[:1]}))
    assert np.allclose(alone, X[:1])


@pytest.mark.parametrize(("rows", "columns"), [(30, 21), (30, 19), (31, 20), (29, 20)])
def test_features_of_another_shape_are_refused(rows, columns):
    rng, y, site = np.random.default_rng(0), np.arange(30) % 2, np.arange(30) % 3
    X, cohort = features(rng, y, site), cohort_of(y, site, **{"covariate:age": rng.random(30)})
    other = np.zeros((rows, columns), np.float32)
    with pytest.raises(ValueError, match="shape"):
        Combat(cohort.site, cohort).fit(X).apply(other, cohort.site)
    with pytest.raises(ValueError, match="shape"):
        CovariateRegression(cohort).remove(X).apply(other, cohort)
