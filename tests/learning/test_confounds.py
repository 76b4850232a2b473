"""Confounds that were planted, and patterns that only look like them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from nipype_lbp.learning import confounds
from nipype_lbp.learning.cohort import Block
from nipype_lbp.learning.confounds import age_differs, tied_to_class
from nipype_lbp.learning.site_baseline import SiteDiscriminant
from tests.learning.simulated import cohort_of, scores_of

SITE = np.arange(200) // 100
# 80% patients at the first site, and 20% at the second.
Y = ((np.arange(200) % 10 < 8) ^ SITE).astype(int)


@pytest.mark.parametrize(("gap", "named"), [(10, True), (0, False)])
def test_an_age_gap_is_found_though_the_sites_ages_hide_it(gap, named):
    age = np.tile(np.repeat(np.linspace(65, 75, 10), 10), 2) + gap * (Y + 5 / 3 * SITE)
    assert abs(age[Y == 1].mean() - age[Y == 0].mean()) < 0.1
    assert age_differs(cohort_of(Y, SITE, age=age)) == named


def test_an_age_gap_between_sites_is_named_too():
    assert age_differs(cohort_of(Y, SITE, age=70.0 + 10 * SITE))
    assert not age_differs(cohort_of(Y, SITE))


def test_a_scanner_is_not_blamed_for_its_site():
    people = cohort_of(Y, SITE)
    balanced = np.where(SITE, 2, np.arange(200) // 10 % 2)
    assert tied_to_class(people.site, people)
    assert not tied_to_class(balanced, people, within_sites=True)
    assert tied_to_class(np.where(SITE, 2, Y), people, within_sites=True)


@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(2, 3))
def test_significance_is_that_of_scipys_test(seed, levels, classes):
    rng, y = np.random.default_rng(seed), np.arange(90) % classes
    values = np.where(rng.random(90) < 0.2, y % levels, rng.integers(levels, size=90))
    table = [np.bincount(y[values == level], minlength=classes) for level in set(values)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(confounds, "CONFOUND_AUC", 2)
        found = tied_to_class(values, cohort_of(y, classes=("CN", "MCI", "AD")[:classes]))
    assert found == (chi2_contingency(table, correction=False).pvalue < 0.05)


@pytest.mark.parametrize(("y", "expected"), [(Y, 0.8), (np.arange(200) % 100 < 35, 0.5)])
def test_the_site_baseline_scores_what_the_sites_give_away(y, expected):
    people, X = cohort_of(y.astype(int), SITE), np.eye(2)[SITE]
    block = Block("site", X.copy, np.ones(200, bool), SiteDiscriminant())
    assert scores_of([block], people).value["balanced_accuracy"] == pytest.approx(expected)
