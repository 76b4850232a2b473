"""How well features tell the sites apart, before and after harmonising."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.learning.cohort import Cohort
from nipype_lbp.learning.harmonise import Combat
from nipype_lbp.learning.linear import RidgeDiscriminant

Array = NDArray[Any]

MIN_A_SITE = 5


def site_accuracy(X: Array, scanner: Array, cohort: Cohort, fold: Array) -> dict[str, float]:
    """Balanced accuracy over the given folds. NaN unless two sites are large enough."""
    sites = [
        s for s in np.unique(cohort.site) if len(set(cohort.person[cohort.site == s])) >= MIN_A_SITE
    ]
    result = {"sites": len(sites), "chance": np.nan, "before": np.nan, "after": np.nan}
    if len(sites) < 2:
        return result
    counted = np.isin(cohort.site, sites)
    right = {"before": np.zeros(len(X)), "after": np.zeros(len(X))}
    for number in np.unique(fold[counted]):
        train, test = counted & (fold != number), counted & (fold == number)
        if len(set(cohort.site[train])) < 2:
            return result
        harmonised = X.copy()
        Combat(scanner[train], cohort.take(train)).fit(X[train]).apply(harmonised, scanner)
        for stage, features in (("before", X), ("after", harmonised)):
            model = RidgeDiscriminant().fit(
                features[train], cohort.site[train], cohort.person[train]
            )
            right[stage][test] = model.predict(features[test]) == cohort.site[test]
    weights = np.equal.outer(sites, cohort.site) * cohort.weights
    weights /= weights.sum(axis=1, keepdims=True)
    return (
        result
        | {"chance": 1 / len(sites)}
        | {k: float(np.mean(weights @ v)) for k, v in right.items()}
    )
