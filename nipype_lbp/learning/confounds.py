"""Whether something other than disease separates the classes."""

from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import chi2, chi2_contingency, kruskal

from nipype_lbp.learning.cohort import Cohort
from nipype_lbp.learning.metrics import auc

# A confound is named if it is significant, or if alone it reaches this AUC.
CONFOUND_AUC = 0.65
CONFOUND_P = 0.05


def tied_to_class(values: NDArray[Any], people: Cohort, *, within_sites: bool = False) -> bool:
    """Whether a category, such as the scanner, tells the classes apart."""
    site = people.site if within_sites else np.zeros(len(people))
    shares, statistic, freedom = np.zeros((len(people), len(people.classes))), 0.0, 0
    compared = np.zeros(len(people), bool)
    for rows in np.equal.outer(np.unique(site), site):
        here, level = people.take(rows), np.unique(values[rows], return_inverse=True)[1]
        own = np.eye(len(here.classes))[here.y] * here.weights[:, None]
        counts = np.eye(level.max() + 1)[level].T @ own
        table = counts[:, counts.any(axis=0)]
        if min(table.shape) < 2:
            continue
        compared |= rows
        # Each person is judged by the others of their level, or tiny sites would look decisive.
        others = counts[level] - own
        shares[rows] = (others + here.prevalence) / (others.sum(axis=1, keepdims=True) + 1)
        test = chi2_contingency(table, correction=False)
        statistic, freedom = statistic + test.statistic, freedom + test.dof
    if not freedom:
        return False
    pairs = np.equal.outer(site, site) & compared
    alone = auc(people.weights[None], people.y, shares, pairs)[0]
    return bool(alone >= CONFOUND_AUC or chi2.sf(statistic, freedom) < CONFOUND_P)


def age_differs(people: Cohort) -> bool:
    """Over all people, or between those of one site, whom the headline compares."""
    known = people.take(~np.isnan(people.age))
    known = known.take(np.unique(known.person, return_index=True)[1])
    by_site = pd.DataFrame({"age": known.age, "y": known.y}).groupby(known.site)
    mixed = by_site.y.transform("nunique").to_numpy() > 1
    relative = known.age - by_site.age.transform("mean").to_numpy()
    same_site = np.equal.outer(known.site[mixed], known.site[mixed])
    everyone = np.ones((len(known), len(known)), bool)
    return _differs(known.age, known.y, everyone) or _differs(
        relative[mixed], known.y[mixed], same_site
    )


def _differs(age: NDArray[Any], y: NDArray[Any], pairs: NDArray[np.bool_]) -> bool:
    classes = np.equal.outer(np.unique(y), y)
    if len(classes) < 2 or np.ptp(age) < 1e-9:
        return False
    weights, ages = np.ones((1, len(y))), np.column_stack([age, age])
    older = np.nanmax(
        [auc(weights, one, ages, pairs & other) for one, other in permutations(classes, 2)]
    )
    return bool(older >= CONFOUND_AUC or kruskal(*(age[of] for of in classes)).pvalue < CONFOUND_P)
