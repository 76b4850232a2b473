"""Fractions of grey matter, white matter and CSF in each voxel of a bias-corrected T1w."""

from itertools import combinations

import numpy as np

from nipype_lbp.anatomy.levels import Levels, noise_sd, tissue_levels
from nipype_lbp.anatomy.reference import Expected
from nipype_lbp.anatomy.resample import smooth
from nipype_lbp.anatomy.volume import Volume
from nipype_lbp.compiled import in_threads, kernel, kernel_input

# A voxel is in one of twelve states: a pure tissue, or two tissues mixed in quarters.
_PURE = np.eye(3, dtype=np.int64)
_QUARTERS = np.array(
    [*(4 * _PURE), *(n * a + (4 - n) * b for a, b in combinations(_PURE, 2) for n in (1, 2, 3))]
)
_MIXED_WEIGHT = 0.25
_PRIOR_FLOOR = 0.02
_PRIOR_POWER = 0.8
_NEIGHBOUR_PULL = 0.8
# How much a pure tissue varies, as a share of the step from grey to white.
_SPREAD = 0.2
# The FWHM for noise as strong as the contrast.
_BLUR_MM = 2.6
_CORTEX_REACH_MM = 2
_SWEEPS = 4
_TABLE_SIZE = 1024


def tissue_fractions(image: Volume, mask: np.ndarray, expected: Expected) -> np.ndarray:
    """GM, WM and CSF along a fourth axis. They sum to 1 in the mask and are 0 outside it."""
    inner = mask & (expected.depth > 4)
    priors = expected.priors.copy()
    priors[..., 2] = np.maximum(1 - priors[..., 0] - priors[..., 1], 0)
    if not inner.any():
        return priors * mask[..., None]
    levels = tissue_levels(image.data[inner], priors[inner])
    calm = _denoised(image, priors[..., 1] > 0.9, levels).data
    levels = tissue_levels(calm[inner], priors[inner])
    # Dura and sinuses are as bright as cortex. Away from the brain they count as CSF.
    calm[expected.depth < -_CORTEX_REACH_MM] = levels.csf
    # At a ventricle's wall CSF mixes with white matter, and the mixture looks like grey.
    calm -= expected.ventricles * np.clip(levels.wm - calm, 0, max(levels.wm - levels.gm, 0)) / 3
    fractions = _classify(Volume(calm, image.affine), mask, priors, levels)
    gm, wm = fractions[..., 0], fractions[..., 1]
    # The deep nuclei are nearly as bright as white matter. The brainstem's rim is as dark as
    # cortex. There the atlas overrules brightness.
    to_grey = expected.nuclei * np.where(expected.nuclei > 0, wm, gm)
    gm += to_grey
    wm -= to_grey
    return np.clip(fractions, 0, 1, out=fractions)


def _denoised(image: Volume, white: np.ndarray, levels: Levels) -> Volume:
    """Blurred by as much as the noise in white matter calls for: by little in a clean scan."""
    contrast = levels.wm - levels.gm
    noise = noise_sd(image.data, white) / contrast if contrast > 0 else 0
    return smooth(image, min(_BLUR_MM * np.sqrt(noise), _BLUR_MM))


def _classify(image: Volume, mask: np.ndarray, priors: np.ndarray, levels: Levels) -> np.ndarray:
    """Mean-field sweeps: a state's chance comes from intensity, priors and six neighbours."""
    means = _QUARTERS @ [levels.gm, levels.wm, levels.csf] / 4
    low, high = means.min(), means.max() + 1e-6
    spread = max(np.hypot(levels.spread, _SPREAD * (levels.wm - levels.gm)), (high - low) / 50)
    margin = 2 * spread
    intensities = np.linspace(low - margin, high + margin, _TABLE_SIZE)
    table = np.exp(-0.5 * ((intensities[:, None] - means) / spread) ** 2) + 1e-12
    table[:, 3:] *= _MIXED_WEIGHT
    place = (image.data - np.float32(intensities[0])) / np.float32(intensities[1] - intensities[0])
    rows = np.where(mask, np.clip(place + 0.5, 0, _TABLE_SIZE - 1).astype(np.int16), np.int16(-1))

    logs = np.log(priors + np.float32(_PRIOR_FLOOR)) * np.float32(_PRIOR_POWER)
    pull = _NEIGHBOUR_PULL / np.maximum(image.grid.voxel_mm, 1)
    inputs = (kernel_input(rows, np.int16), *map(kernel_input, (table, logs, pull)))
    # A border of zeros stands for the neighbours beyond the edge.
    old, new = np.zeros((2, *(n + 2 for n in mask.shape), 3), np.float32)
    for _ in range(_SWEEPS):
        _sweep_in_threads(inputs, old, new)
        old, new = new, old
    return old[1:-1, 1:-1, 1:-1]


def _sweep_in_threads(inputs: tuple[np.ndarray, ...], old: np.ndarray, new: np.ndarray) -> None:
    in_threads(lambda start, stop: _sweep(*inputs, old, new, start, stop), len(old) - 2)


@kernel
def _sweep(
    rows: np.ndarray,
    table: np.ndarray,
    logs: np.ndarray,
    pull: np.ndarray,
    old: np.ndarray,
    new: np.ndarray,
    start: int,
    stop: int,
) -> None:
    powers = np.ones((3, 5), np.float32)
    for i in range(start, stop):
        for j in range(rows.shape[1]):
            for k in range(rows.shape[2]):
                row = rows[i, j, k]
                if row < 0:
                    continue
                for t in range(3):
                    support = (
                        logs[i, j, k, t]
                        + pull[0] * (old[i, j + 1, k + 1, t] + old[i + 2, j + 1, k + 1, t])
                        + pull[1] * (old[i + 1, j, k + 1, t] + old[i + 1, j + 2, k + 1, t])
                        + pull[2] * (old[i + 1, j + 1, k, t] + old[i + 1, j + 1, k + 2, t])
                    )
                    quarter = np.exp(support * np.float32(0.25))
                    for n in range(4):
                        powers[t, n + 1] = powers[t, n] * quarter
                gm = wm = csf = np.float32(0)
                for state in range(len(_QUARTERS)):
                    a, b, c = _QUARTERS[state, 0], _QUARTERS[state, 1], _QUARTERS[state, 2]
                    chance = table[row, state] * powers[0, a] * powers[1, b] * powers[2, c]
                    gm += chance * np.float32(a)
                    wm += chance * np.float32(b)
                    csf += chance * np.float32(c)
                total = gm + wm + csf
                new[i + 1, j + 1, k + 1, 0] = gm / total
                new[i + 1, j + 1, k + 1, 1] = wm / total
                new[i + 1, j + 1, k + 1, 2] = csf / total
