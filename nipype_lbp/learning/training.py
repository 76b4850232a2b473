"""One set of training rows, and how their features are corrected."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.learning.cohort import Block, Cohort
from nipype_lbp.learning.covariates import CovariateRegression, CovariateRemover
from nipype_lbp.learning.harmonise import Combat, Harmoniser

Array = NDArray[Any]


class Training:
    """`sample` has the columns that give ComBat's priors, if not those being corrected.

    A `portable` model can also adapt to new scanners, and tell when a scan is far from its
    training data.
    """

    def __init__(
        self, block: Block, cohort: Cohort, rows: Array, sample: Array | None, portable: bool
    ) -> None:
        self.rows, self.people, self.portable = rows, cohort.take(rows), portable
        self.corrects = False
        self._combat: Combat | None = None
        self._covariates: CovariateRegression | None = None
        if block.scanner is None:
            return
        self._scanner = block.scanner[rows]
        several = len(np.unique(self._scanner)) > 1
        if several or portable:
            own = None if sample is None else sample[rows]
            self._combat = Combat(self._scanner, self.people, own)
        if cohort.covariates.shape[1]:
            self._covariates = CovariateRegression(self.people)
        self.corrects = several or self._covariates is not None

    def correct(
        self, features: Array, *copies: Array
    ) -> tuple[Harmoniser | None, CovariateRemover | None]:
        """Learn from these rows' `features`, and correct them and their `copies` in place."""
        harmoniser = remover = None
        if self._combat:
            harmoniser = self._combat.fit(features)
            for part in (features, *copies):
                harmoniser.apply(part, self._scanner)
        if self._covariates:
            remover = self._covariates.remove(features)
            for part in copies:
                remover.apply(part, self.people)
        return harmoniser, remover
