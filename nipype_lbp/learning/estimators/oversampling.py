"""SMOTE that copes with small classes and with features in different units."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import config_context
from sklearn.utils.validation import check_X_y

from nipype_lbp.learning.linear import varies

_NEIGHBOURS = 5


def smote(X: ArrayLike, y: ArrayLike, seed: int) -> tuple[NDArray, NDArray]:
    """Grow every class to the size of the largest. The given rows come first, unchanged.

    Neighbours are found among standardised features: five of them, or as many as the class has.
    A class of one row is repeated.

    >>> smote([[0.0], [1.0], [2.0], [8.0], [9.0]], [0, 0, 0, 1, 1], seed=0)[1].tolist()
    [0, 0, 0, 1, 1, 1]
    """
    # Importing imbalanced-learn loads most of scikit-learn, and few runs need it.
    from imblearn.over_sampling import SMOTE

    features, y = check_X_y(X, y, dtype=[np.float64, np.float32])
    classes, label, sizes = np.unique(y, return_inverse=True, return_counts=True)
    mean, sd = features.mean(axis=0), features.std(axis=0)
    sd = np.where(varies(sd, mean), sd, 1)
    parts, labels = [features], [label]
    for number in np.flatnonzero(sizes < sizes.max()):
        missing = sizes.max() - sizes[number]
        if sizes[number] == 1:
            parts.append(features[label == number].repeat(missing, axis=0))
        else:
            sampler = SMOTE(
                sampling_strategy={number: sizes.max()},
                k_neighbors=min(_NEIGHBOURS, sizes[number] - 1),
                random_state=seed,
            )
            # The compiled search sets up buffers for hundreds of rows, which voxels make huge.
            with config_context(enable_cython_pairwise_dist=False):
                grown, _ = sampler.fit_resample((features - mean) / sd, label)
            parts.append(grown[len(label) :] * sd + mean)
        labels.append(np.full(missing, number))
    return np.concatenate(parts), classes[np.concatenate(labels)]
