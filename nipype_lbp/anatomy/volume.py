"""Arrays that know where they lie."""

from dataclasses import dataclass
from itertools import product

import numpy as np


def move_points(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a 4x4 matrix to points whose last axis is x, y, z."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


@dataclass(frozen=True, eq=False)
class Grid:
    """A box of voxels. `affine` takes voxel indices to the world."""

    shape: tuple[int, ...]
    affine: np.ndarray

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Grid)
            and tuple(self.shape) == tuple(other.shape)
            and np.allclose(self.affine, other.affine, rtol=0, atol=1e-4)
        )

    @property
    def voxel_mm(self) -> np.ndarray:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def voxel_ml(self) -> float:
        return abs(float(np.linalg.det(self.affine[:3, :3]))) / 1000

    @property
    def corners(self) -> np.ndarray:
        """World positions of the eight corner voxels."""
        return move_points(self.affine, np.array(list(product(*[(0, n - 1) for n in self.shape]))))

    def with_spacing(self, mm: float | np.ndarray) -> "Grid":
        """The same box, from the same first voxel, in voxels of another size."""
        steps = mm / self.voxel_mm
        shape = np.floor((np.array(self.shape) - 1) / steps + 1e-3).astype(int) + 1
        return Grid(tuple(shape.tolist()), self.affine @ np.diag([*steps, 1.0]))

    def padded(self, voxels: int) -> "Grid":
        inner = np.eye(4)
        inner[:3, 3] = -voxels
        return Grid(tuple(n + 2 * voxels for n in self.shape), self.affine @ inner)

    def cropped(self, box: tuple[slice, ...]) -> "Grid":
        spans = [range(*part.indices(n)) for part, n in zip(box, self.shape, strict=True)]
        inner = np.diag([*(span.step for span in spans), 1.0])
        inner[:3, 3] = [span.start for span in spans]
        return Grid(tuple(len(span) for span in spans), self.affine @ inner)


@dataclass(frozen=True, eq=False)
class Volume:
    """Values on a grid. A fourth axis, if any, holds frames or the parts of a vector."""

    data: np.ndarray
    affine: np.ndarray

    @property
    def grid(self) -> Grid:
        return Grid(self.data.shape[:3], self.affine)

    def cropped(self, box: tuple[slice, ...]) -> "Volume":
        return Volume(self.data[box], self.grid.cropped(box).affine)


def as_float(volume: Volume) -> Volume:
    """For a volume that is resampled often, which would otherwise be converted each time."""
    return Volume(volume.data.astype(np.float32, copy=False), volume.affine)


def bounding_box(mask: np.ndarray, margin: int = 0) -> tuple[slice, ...]:
    """The smallest box that holds a mask that is not empty, widened by `margin` voxels."""
    found = [np.flatnonzero(mask.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    return tuple(slice(max(int(at[0]) - margin, 0), int(at[-1]) + margin + 1) for at in found)
