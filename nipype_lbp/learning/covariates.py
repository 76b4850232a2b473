"""Removing what covariates such as age do to features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.compiled import check_shapes, kernel
from nipype_lbp.learning.cohort import Cohort


@dataclass(frozen=True)
class CovariateRemover:
    """Slopes fitted on controls alone, since among patients age is tangled with disease.

    A missing value counts as the controls' mean, and so changes nothing.
    """

    names: list[str]
    mean: NDArray[np.float64]
    slopes: NDArray[Any]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """From fits to consecutive runs of columns."""
        return replace(parts[0], slopes=np.hstack([part.slopes for part in parts]))

    def apply(self, X: NDArray[Any], cohort: Cohort) -> None:
        """Correct `X` in place."""
        design, terms = _design(self.names, self.mean, cohort).astype(X.dtype), len(self.names)
        check_shapes((design, (len(X), terms)), (self.slopes, (terms, X.shape[1])))
        _subtract(X, design, self.slopes)


class CovariateRegression:
    """Of any features on these people's covariates."""

    def __init__(self, cohort: Cohort) -> None:
        controls = cohort.y == 0
        # A level that only held-out people have must leave no trace in the model.
        covariates = cohort.covariates.loc[:, cohort.covariates[controls].nunique() > 1]
        self._names = list(covariates.columns)
        self._mean = covariates[controls].mean().to_numpy(float)
        self._design = _design(self._names, self._mean, cohort)
        root_weights = np.sqrt(cohort.weights * controls)
        weighted = np.column_stack([np.ones(len(cohort)), self._design]) * root_weights[:, None]
        self._solver = np.linalg.pinv(weighted, rcond=1e-10)[1:] * root_weights

    def remove(self, X: NDArray[Any]) -> CovariateRemover:
        """Correct `X` in place, and return what does the same for other people."""
        slopes = self._solver.astype(X.dtype) @ X
        _subtract(X, self._design.astype(X.dtype), slopes)
        return CovariateRemover(self._names, self._mean, slopes)


def _design(names: list[str], mean: NDArray[np.float64], cohort: Cohort) -> NDArray[np.float64]:
    values = cohort.covariates.reindex(columns=names).to_numpy(float, copy=True)
    for column, name in enumerate(names):
        if name not in cohort.covariates:
            values[:, column] = _absent_level(name, cohort)
    return np.ascontiguousarray(np.nan_to_num(values - mean))


@kernel
def _subtract(X: NDArray[Any], design: NDArray[Any], slopes: NDArray[Any]) -> None:
    for row in range(len(X)):
        for term in range(len(slopes)):
            value = design[row, term]
            for at in range(X.shape[1]):
                X[row, at] -= value * slopes[term, at]


def _absent_level(name: str, cohort: Cohort) -> NDArray[np.float64]:
    """0 for people known to have another level of this covariate, else missing."""
    prefix = name.partition("=")[0] + "="
    others = [column for column in cohort.covariates if column.startswith(prefix)]
    return np.where(cohort.covariates[others].notna().any(axis=1), 0.0, np.nan)
