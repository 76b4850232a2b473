"""The classifier that knows only where a person was scanned, and with what."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from nipype_lbp.learning.estimators.selection import TTestSelector
from nipype_lbp.learning.linear import RidgeDiscriminant


class SiteDiscriminant(RidgeDiscriminant):
    """Ignores a column in which the classes differ no more than they usually would by chance.

    Between sites with equal shares of patients, all that is left to learn is who was held out,
    which scores far under chance.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        f_statistics = TTestSelector().fit(X, y, groups).scores_
        return super().fit(np.asarray(X) * (f_statistics > 1), y, groups)
