"""Mutual information of two images under an affine map, with its gradient."""

import numpy as np
from scipy.ndimage import map_coordinates

from nipype_lbp.anatomy.resample import resample
from nipype_lbp.anatomy.volume import Volume, move_points
from nipype_lbp.compiled import kernel, kernel_input
from nipype_lbp.errors import InputError

# The measure, each bin's share of it for one point, and each point's gradient and intensity.
_Measured = tuple[float, np.ndarray, np.ndarray]


class MutualInformation:
    """Compares points of the fixed image with wherever a matrix puts them in the moving one."""

    def __init__(
        self, fixed: Volume, moving: Volume, mask: Volume | None, samples: int, bins: int
    ) -> None:
        region = np.ones(fixed.grid.shape, bool)
        if mask is not None:
            region = resample(mask, fixed.grid, order=0).data > 0
        voxels = np.argwhere(region)
        if not len(voxels):
            raise InputError("the mask is empty where the fixed image lies")
        # Points off the voxel centres keep the measure from favouring aligned grids.
        random = np.random.default_rng(0)
        count = min(samples, 2 * len(voxels))
        chosen = voxels[np.linspace(0, len(voxels) - 1, count).astype(int)]
        chosen = chosen + random.uniform(-0.5, 0.5, chosen.shape)
        values = map_coordinates(fixed.data, chosen.T, order=1, mode="nearest")
        self.bins = bins
        self.points = move_points(fixed.affine, chosen)
        self._fixed = _in_bins(values, bins)
        # Interpolation needs two voxels along each axis.
        thin = [(0, int(size < 2)) for size in moving.data.shape]
        self._moving = kernel_input(np.pad(_in_bins(moving.data, bins), thin, "edge"))
        self._to_voxels = np.linalg.inv(moving.affine)

    def overlap(self, matrix: np.ndarray) -> np.ndarray:
        """Which points fall in the moving image."""
        return _inside(self.points, self._to_voxels @ matrix, np.array(self._moving.shape))

    def __call__(self, matrix: np.ndarray, used: np.ndarray) -> tuple[float, np.ndarray]:
        """The measure over the `used` points, and its derivative by each entry of the matrix."""
        value, logs, seen = self._at(matrix, used)
        return value, self._to_voxels.T @ _gradient(self.points, self._fixed, used, logs, seen)

    def value(self, matrix: np.ndarray, used: np.ndarray) -> float:
        return self._at(matrix, used)[0]

    def _at(self, matrix: np.ndarray, used: np.ndarray) -> _Measured:
        to_voxels = self._to_voxels @ matrix
        return _measure(self.points, self._fixed, used, self._moving, to_voxels, self.bins)


def robust_range(values: np.ndarray) -> tuple[float, float]:
    """The range of intensities without its outliers, however much of the image is background."""
    low = np.percentile(values, 0.5)
    bright = values[values > values.mean()]
    return float(low), float(np.percentile(bright, 99) if bright.size else low + 1)


def _in_bins(values: np.ndarray, bins: int) -> np.ndarray:
    """Intensities as positions in a histogram that has a spare bin at each end."""
    low, high = robust_range(values)
    return (1 + np.clip((values - low) / ((high - low) or 1), 0, 1) * (bins - 3)).astype(np.float32)


@kernel
def _inside(points: np.ndarray, matrix: np.ndarray, shape: np.ndarray) -> np.ndarray:
    inside = np.empty(len(points), np.bool_)
    for n in range(len(points)):
        inside[n] = True
        for axis in range(3):
            row = matrix[axis]
            at = row[0] * points[n, 0] + row[1] * points[n, 1] + row[2] * points[n, 2] + row[3]
            inside[n] &= 0 <= at <= shape[axis] - 1
    return inside


@kernel(inline="always")
def _sample(image: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float, float]:
    """The interpolated value and its gradient. Edge voxels continue outwards."""
    nx, ny, nz = image.shape
    cx, cy = min(max(x, 0.0), nx - 1.0001), min(max(y, 0.0), ny - 1.0001)
    cz = min(max(z, 0.0), nz - 1.0001)
    fx, fy, fz = cx - np.trunc(cx), cy - np.trunc(cy), cz - np.trunc(cz)
    # Unsigned indices spare the tests for negative ones.
    i, j, k, one = np.uint64(int(cx)), np.uint64(int(cy)), np.uint64(int(cz)), np.uint64(1)
    i1, j1, k1 = i + one, j + one, k + one
    za, zb = image[i, j, k1] - image[i, j, k], image[i, j1, k1] - image[i, j1, k]
    zc, zd = image[i1, j, k1] - image[i1, j, k], image[i1, j1, k1] - image[i1, j1, k]
    a, b = image[i, j, k] + fz * za, image[i, j1, k] + fz * zb
    c, d = image[i1, j, k] + fz * zc, image[i1, j1, k] + fz * zd
    near, far = a + fy * (b - a), c + fy * (d - c)
    z_near, z_far = za + fy * (zb - za), zc + fy * (zd - zc)
    return (
        near + fx * (far - near),
        (far - near) * (cx == x),
        (b - a + fx * (d - c - b + a)) * (cy == y),
        (z_near + fx * (z_far - z_near)) * (cz == z),
    )


@kernel
def _measure(
    points: np.ndarray,
    fixed: np.ndarray,
    used: np.ndarray,
    moving: np.ndarray,
    matrix: np.ndarray,
    bins: int,
) -> _Measured:
    """Mattes' estimate, with a quadratic window over the moving image's intensities."""
    joint, seen, count = np.zeros((bins, bins)), np.empty((len(points), 4)), 0
    for n in range(len(points)):
        if used[n]:
            x, y, z = points[n, 0], points[n, 1], points[n, 2]
            value, seen[n, 0], seen[n, 1], seen[n, 2] = _sample(
                moving,
                matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
                matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
                matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
            )
            seen[n, 3] = value
            row, column = int(fixed[n] + 0.5), int(value + 0.5)
            off = value - column
            joint[row, column - 1] += 0.5 * (0.5 - off) * (0.5 - off)
            joint[row, column] += 0.75 - off * off
            joint[row, column + 1] += 0.5 * (0.5 + off) * (0.5 + off)
            count += 1

    rows, columns = np.zeros(bins), np.zeros(bins)
    for row in range(bins):
        for column in range(bins):
            rows[row] += joint[row, column]
            columns[column] += joint[row, column]
    logs, total = np.zeros((bins, bins)), 0.0
    for row in range(bins):
        for column in range(bins):
            if joint[row, column] > 0:
                ratio = joint[row, column] * count / (rows[row] * columns[column])
                logs[row, column] = np.log(ratio) / count
                total += joint[row, column] * logs[row, column]
    return total, logs, seen


@kernel
def _gradient(
    points: np.ndarray, fixed: np.ndarray, used: np.ndarray, logs: np.ndarray, seen: np.ndarray
) -> np.ndarray:
    gradient = np.zeros((4, 4))
    for n in range(len(points)):
        if used[n]:
            row, column = int(fixed[n] + 0.5), int(seen[n, 3] + 0.5)
            off = seen[n, 3] - column
            slope = (
                (off - 0.5) * logs[row, column - 1]
                - 2 * off * logs[row, column]
                + (off + 0.5) * logs[row, column + 1]
            )
            for axis in range(3):
                pull = slope * seen[n, axis]
                gradient[axis, 0] += pull * points[n, 0]
                gradient[axis, 1] += pull * points[n, 1]
                gradient[axis, 2] += pull * points[n, 2]
                gradient[axis, 3] += pull
    return gradient
