"""Rigid and affine registration by mutual information."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from nibabel.affines import from_matvec
from nibabel.eulerangles import euler2mat
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from nipype_lbp.anatomy.mutual_information import MutualInformation, robust_range
from nipype_lbp.anatomy.resample import coarsen, resample, smooth
from nipype_lbp.anatomy.volume import Volume, move_points


class Level(NamedTuple):
    voxel_mm: float
    fwhm_mm: float
    samples: int
    bins: int


SEARCH = Level(4, 8, 3000, 16)
COARSE = Level(4, 4, 15_000, 32)
FINE = Level(2, 2, 60_000, 48)

# A head's radius: with it, a unit of every parameter moves the brain by about 1 mm.
_RADIUS_MM = 60.0
_HEAD_HEIGHT_MM = 140
_FINALISTS = 10
_START_STEPS = np.array([64, 64, 64, 1.0])
_UNITS = np.eye(9).reshape(9, 3, 3)
_GENERATORS = {6: (_UNITS - _UNITS.transpose(0, 2, 1))[[1, 2, 5]], 12: _UNITS}


def register(
    fixed: Volume,
    moving: Volume,
    *,
    dof: int,
    fixed_mask: Volume | None = None,
    initial: np.ndarray | None = None,
    levels: Sequence[Level] = (COARSE, FINE),
) -> np.ndarray:
    """The matrix from the fixed image's world to the moving image's, with `dof` 6 or 12.

    Without `initial`, a search finds the start: any origin will do, and tilts of 30 degrees.
    """
    if dof not in _GENERATORS:
        raise ValueError(f"dof must be 6 or 12, not {dof}")

    def blurred(volume: Volume, level: Level) -> Volume:
        small = coarsen(volume, level.voxel_mm)
        return smooth(
            Volume(np.nan_to_num(small.data, posinf=0, neginf=0), small.affine), level.fwhm_mm
        )

    with threadpool_limits(1):
        matrix = initial
        if matrix is None:
            matrix = _search(blurred(fixed, SEARCH), blurred(moving, SEARCH), fixed_mask, dof)
        for level in levels:
            images = blurred(fixed, level), blurred(moving, level)
            measure = MutualInformation(*images, fixed_mask, level.samples, level.bins)
            matrix = _climb(measure, matrix, dof, iterations=40)
    return matrix


def _climb(measure: MutualInformation, start: np.ndarray, dof: int, iterations: int) -> np.ndarray:
    if dof == 12:
        # Each climb magnifies rounding. A coarse start keeps another gain from ending elsewhere.
        start = np.round(start * _START_STEPS) / _START_STEPS
    # The points are chosen once, so that sliding out of view neither gains nor costs.
    used = measure.overlap(start)
    if not used.any():
        return start
    centre = measure.points[used].mean(axis=0)
    generators = _GENERATORS[dof] / (2 * _RADIUS_MM)

    def moved(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Cayley's map: a rotation for the antisymmetric generators, any linear map for all nine.
        half = np.linalg.inv(np.eye(3) - np.tensordot(parameters[3:], generators, 1))
        step = np.eye(4)
        step[:3, :3] = 2 * half - np.eye(3)
        step[:3, 3] = centre - step[:3, :3] @ centre + parameters[:3]
        return start @ step, half

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        matrix, half = moved(parameters)
        value, by_matrix = measure(matrix, used)
        by_step = (start.T @ by_matrix)[:3]
        by_linear = 2 * half.T @ (by_step[:, :3] - np.outer(by_step[:, 3], centre)) @ half.T
        slope = np.concatenate([by_step[:, 3], np.tensordot(generators, by_linear, 2)])
        # The factor makes the optimiser's first step a few mm long.
        return -100 * value, -100 * slope

    options = {"maxiter": iterations, "maxfun": 2 * iterations, "ftol": 1e-6, "maxls": 6}
    bounds = [(-25, 25)] * dof
    found = minimize(
        cost, np.zeros(dof), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return moved(found.x)[0]


def _search(fixed: Volume, moving: Volume, mask: Volume | None, dof: int) -> np.ndarray:
    """Score a lattice of poses, and climb from the best of the best few tilts."""
    measure = MutualInformation(fixed, moving, mask, SEARCH.samples, SEARCH.bins)

    def score(matrix: np.ndarray) -> float:
        used = measure.overlap(matrix)
        # A small overlap is easy to match by chance.
        return measure.value(matrix, used) * min(used.mean() / 0.7, 1)

    source, target = _head_centre(fixed, mask), _head_centre(moving, None)
    # The template is about a tenth larger than most heads.
    scales = [0.86, 0.97] if dof == 12 else [1]
    placings = list(product(scales, product([0], [-12, 0, 12], [-24, -12, 0, 12, 24])))
    turns = [(0, 0), (-25, 0), (25, 0), (0, -25), (0, 25)]
    starts = []
    for (yaw, roll), pitch in product(turns, [0, -18, 18, -36, 36]):
        turn = euler2mat(*np.radians([yaw, roll, pitch]))
        poses = (
            from_matvec(scale * turn, target + shift - scale * turn @ source)
            for scale, shift in placings
        )
        starts.append(max(poses, key=score))
    finalists = [*sorted(starts, key=score)[-_FINALISTS:], starts[0], np.eye(4)]
    climbed = [_climb(measure, start, 6, iterations=12) for start in finalists]
    best = sorted(climbed, key=score)[-3:]
    return max((_climb(measure, start, dof, iterations=20) for start in best), key=score)


def _head_centre(volume: Volume, mask: Volume | None) -> np.ndarray:
    """The centre of the top of whatever is bright, which a long neck does not move."""
    low, high = robust_range(volume.data)
    level = np.clip(volume.data, low, high)
    cut = level.mean()
    for _ in range(5):
        if (level > cut).any():
            cut = (level[level > cut].mean() + 2 * level[level <= cut].mean()) / 3
    bright = level >= min(cut, level.max())
    if mask is not None:
        inside = resample(mask, volume.grid, order=0).data > 0
        bright = bright & inside if (bright & inside).any() else bright
    points = move_points(volume.affine, np.argwhere(bright))
    return points[points[:, 2] > np.percentile(points[:, 2], 99.5) - _HEAD_HEIGHT_MM].mean(axis=0)
