"""A smooth warp between two images of the same contrast, by demons (Vercauteren et al. 2009)."""

from typing import NamedTuple

import numpy as np

from nipype_lbp.anatomy.resample import resample, smooth
from nipype_lbp.anatomy.volume import Volume
from nipype_lbp.compiled import kernel, kernel_input


class Stage(NamedTuple):
    """Grid size, number of steps, and the blur (FWHM, mm) of each step and of their sum."""

    voxel_mm: float
    steps: int
    fluid_mm: float
    elastic_mm: float


def demons(
    fixed: Volume, moving: Volume, weight: Volume, stage: Stage, start: Volume | None = None
) -> Volume:
    """The field u for which moving(x + u(x)) resembles fixed(x) where `weight` is not zero.

    Intensities should run from 0 to about 1. NaN in `moving` marks what the scan did not cover.
    """
    blur = np.sqrt(np.maximum(stage.voxel_mm**2 - fixed.grid.voxel_mm**2, 0))
    grid = fixed.grid.with_spacing(stage.voxel_mm)
    target = kernel_input(resample(smooth(fixed, blur), grid).data)
    weights = kernel_input(resample(weight, grid).data)
    unseen = np.isnan(moving.data)
    source = smooth(Volume(np.where(unseen, 0, moving.data), moving.affine), blur)
    source.data[unseen] = np.nan
    field = Volume(np.zeros((*grid.shape, 3), np.float32), grid.affine)
    if start is not None:
        field = resample(start, grid)
    for _ in range(stage.steps):
        warped = resample(source, grid, shift=field, fill=np.nan)
        pull = _pull(target, kernel_input(warped.data), weights, float(stage.voxel_mm))
        step = smooth(Volume(pull, grid.affine), stage.fluid_mm)
        # Composing small steps, unlike adding them, cannot fold the warp.
        composed = resample(field, grid, shift=step).data + step.data
        field = smooth(Volume(composed, grid.affine), stage.elastic_mm)
    return field


@kernel
def _pull(fixed: np.ndarray, moving: np.ndarray, weights: np.ndarray, mm: float) -> np.ndarray:
    """Each voxel's step towards a match, in mm: at most one voxel."""
    nx, ny, nz = fixed.shape
    pull = np.zeros((nx, ny, nz, 3), np.float32)
    for i in range(1, nx - 1):
        for j in range(1, ny - 1):
            for k in range(1, nz - 1):
                if weights[i, j, k] == 0:
                    continue
                x = fixed[i + 1, j, k] - fixed[i - 1, j, k] + moving[i + 1, j, k]
                y = fixed[i, j + 1, k] - fixed[i, j - 1, k] + moving[i, j + 1, k]
                z = fixed[i, j, k + 1] - fixed[i, j, k - 1] + moving[i, j, k + 1]
                x, y = (x - moving[i - 1, j, k]) / 4, (y - moving[i, j - 1, k]) / 4
                z = (z - moving[i, j, k - 1]) / 4
                gap = fixed[i, j, k] - moving[i, j, k]
                size = weights[i, j, k] * mm * gap / (x * x + y * y + z * z + gap * gap / 4 + 2e-3)
                if not np.isnan(size):
                    pull[i, j, k, 0], pull[i, j, k, 1] = size * x, size * y
                    pull[i, j, k, 2] = size * z
    return pull
