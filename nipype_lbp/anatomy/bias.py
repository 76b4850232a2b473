"""Removing the slow drift of intensity across an MR image."""

import numpy as np
from threadpoolctl import threadpool_limits

from nipype_lbp.anatomy.resample import resample
from nipype_lbp.anatomy.volume import Grid, Volume, bounding_box

SAMPLE_MM = 4.0
_COSINES = 7
_MARGIN_MM = 24
_FURTHEST_MM = 160
# Weights of the field's bending energy. A supple field flattens anatomy unless the priors fit well.
STIFF = 3e6
SUPPLE = 2e5
_ITERATIONS = 20


def divide(volume: Volume, log_field: Volume) -> Volume:
    """The volume without the field, whose edge values continue outwards."""
    pad = int(_FURTHEST_MM / SAMPLE_MM)
    wide = Volume(np.pad(log_field.data, pad, "edge"), log_field.grid.padded(pad).affine)
    field = resample(wide, volume.grid).data
    return Volume(np.divide(volume.data, np.exp(field, out=field), out=field), volume.affine)


def fit_bias(
    volume: Volume, mask: np.ndarray, priors: np.ndarray | None = None, stiffness: float = STIFF
) -> Volume:
    """The logarithm of the field, on a coarse grid.

    Log intensities in the mask are modelled as the field plus a mixture of Gaussians, and both are
    fitted by expectation-maximisation (Van Leemput et al. 1999). `priors` (X, Y, Z, classes)
    weigh the Gaussians; without them there are three, equally likely everywhere.
    """
    steps = np.maximum(np.rint(SAMPLE_MM / volume.grid.voxel_mm), 1).astype(int)
    every = tuple(slice(None, None, step) for step in steps)
    sparse = volume.cropped(every)
    used = mask[every] & (sparse.data > 0)
    pad = int(_MARGIN_MM / SAMPLE_MM)
    outer = sparse.grid.padded(pad)
    if used.sum() < 100:
        return Volume(np.zeros(outer.shape, np.float32), outer.affine)
    logs = np.log(sparse.data[used] / np.median(sparse.data[used]), dtype=float)
    if priors is not None:
        prior = np.array(priors[every][used].T, float, order="C") + 0.01
        shares = prior**4 / (prior**4).sum(axis=0)
    else:
        prior = np.ones((3, 1))
        shares = np.eye(3)[:, np.digitize(logs, np.percentile(logs, [15, 55]))]

    with threadpool_limits(1):
        model = _CosineField(np.pad(used, pad), outer, stiffness)
        drift = np.zeros_like(logs)
        for _ in range(_ITERATIONS):
            counts = shares.sum(axis=1, keepdims=True) + 1e-6
            means = (shares @ (logs - drift))[:, None] / counts
            squares = (logs - drift - means) ** 2
            variances = (shares * squares).sum(axis=1, keepdims=True) / counts + 0.02**2
            scale = counts / prior.mean(axis=1, keepdims=True) / len(logs)
            density = prior * scale * np.exp(-0.5 * squares / variances) / np.sqrt(variances)
            # The constant absorbs outliers: vessels, fat, lesions.
            shares = density / (density.sum(axis=0) + 0.02)
            precision = shares / variances
            coefficients = model.fit(
                precision.sum(axis=0), (precision * (logs - means)).sum(axis=0)
            )
            drift = model.in_mask(coefficients)
        field = model.everywhere(coefficients) - drift.mean()
    return Volume(field.astype(np.float32), outer.affine)


class _CosineField:
    """Weighted least squares for a sum of cosines over a mask's box, with a penalty on bending."""

    def __init__(self, mask: np.ndarray, grid: Grid, stiffness: float) -> None:
        self.box = bounding_box(mask)
        self.mask = mask[self.box]
        self.bases, frequencies = [], []
        for size, span, mm in zip(grid.shape, self.box, grid.voxel_mm, strict=True):
            length = (span.stop - span.start - 1) * mm + 2 * _MARGIN_MM
            position = np.clip((np.arange(size) - span.start) * mm + _MARGIN_MM, 0, length)
            frequencies.append(np.pi * np.arange(_COSINES) / length)
            self.bases.append(np.cos(np.outer(position, frequencies[-1])))
        self.inner = [basis[span] for basis, span in zip(self.bases, self.box, strict=True)]
        self.pairs = [(b[:, :, None] * b[:, None]).reshape(len(b), -1) for b in self.inner]
        x, y, z = np.ix_(*frequencies)
        bending = (x**2 + y**2 + z**2).ravel() ** 2
        self.penalty = np.diag(stiffness * mask.sum() * bending + 1e-6)

    def fit(self, weights: np.ndarray, weighted_values: np.ndarray) -> np.ndarray:
        products = self._project(weights, self.pairs).reshape((_COSINES,) * 6)
        normal = products.transpose(0, 2, 4, 1, 3, 5).reshape(self.penalty.shape)
        right = self._project(weighted_values, self.inner).ravel()
        return np.linalg.solve(normal + self.penalty, right).reshape((_COSINES,) * 3)

    def in_mask(self, coefficients: np.ndarray) -> np.ndarray:
        return _along_axes(coefficients, [basis.T for basis in self.inner])[self.mask]

    def everywhere(self, coefficients: np.ndarray) -> np.ndarray:
        return _along_axes(coefficients, [basis.T for basis in self.bases])

    def _project(self, values: np.ndarray, matrices: list[np.ndarray]) -> np.ndarray:
        image = np.zeros(self.mask.shape)
        image[self.mask] = values
        return _along_axes(image, matrices)


def _along_axes(array: np.ndarray, matrices: list[np.ndarray]) -> np.ndarray:
    """Multiply each of the three axes by its matrix."""
    for matrix in matrices:
        array = np.tensordot(array, matrix, (0, 0))
    return array
