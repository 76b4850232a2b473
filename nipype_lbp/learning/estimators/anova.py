"""The F test of each feature, on one sample or on many overlapping ones at once."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtri

from nipype_lbp.compiled import kernel
from nipype_lbp.learning.estimators.base import check_positive
from nipype_lbp.learning.estimators.moments import Moments
from nipype_lbp.learning.linear import varies

_CHUNK = 256
_varies = kernel(varies)


def f_tests(moments: Moments, members: NDArray[np.bool_], alpha: float) -> tuple[NDArray, NDArray]:
    """F by test and feature, and each test's critical value.

    `members[test, label]` says which of the groups in `moments` make up that class in that test.
    F is 0 for a constant feature, and large but finite for one that is constant in each class.
    """
    check_positive("alpha", alpha, below=1)
    weights, classes = members * moments.sizes, members.shape[1]
    freedom = np.maximum(weights.sum(axis=(1, 2)) - classes, 1)
    scores = np.empty((len(members), moments.means.shape[1]))
    _statistics(moments.means, moments.variances, weights, freedom / (classes - 1), scores)
    return scores, fdtri(classes - 1, freedom, 1 - alpha)


@kernel
def _statistics(
    means: NDArray, variances: NDArray, weights: NDArray, scales: NDArray, scores: NDArray
) -> None:
    tests, classes, _ = weights.shape
    sizes = weights.sum(axis=2)
    centres = np.empty((classes, _CHUNK))
    mean, within, between = np.empty(_CHUNK), np.empty(_CHUNK), np.empty(_CHUNK)
    for first in range(0, means.shape[1], _CHUNK):
        # Unsigned indices cannot wrap round, which lets the loops vectorise.
        start, width = np.uint64(first), np.uint64(min(_CHUNK, means.shape[1] - first))
        for test in range(tests):
            size = sizes[test].sum()
            centres[:] = 0
            mean[:], within[:], between[:] = 0, 0, 0
            for label in range(classes):
                members = np.flatnonzero(weights[test, label])
                for group in members:
                    share = weights[test, label, group] / sizes[test, label]
                    for at in range(width):
                        centres[label, at] += share * means[group, start + at]
                for group in members:
                    share = weights[test, label, group] / size
                    for at in range(width):
                        offset = means[group, start + at] - centres[label, at]
                        within[at] += share * (variances[group, start + at] + offset * offset)
                share = sizes[test, label] / size
                for at in range(width):
                    mean[at] += share * centres[label, at]
            for label in range(classes):
                share = sizes[test, label] / size
                for at in range(width):
                    between[at] += share * (centres[label, at] - mean[at]) ** 2
            scale = scales[test]
            for at in range(width):
                total = within[at] + between[at]
                ratio = scale * between[at] / max(within[at], 1e-20 * total)
                scores[test, start + at] = ratio if _varies(np.sqrt(total), mean[at]) else 0.0
