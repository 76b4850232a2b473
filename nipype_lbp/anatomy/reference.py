"""The template as the built-in engine sees it: at 2 mm, with room for a scalp and for misfit."""

from functools import cache
from typing import NamedTuple

import numpy as np

from nipype_lbp.anatomy import template
from nipype_lbp.anatomy.io import load_map
from nipype_lbp.anatomy.labels import DEEP_GREY, REGIONS, WHITE_STRUCTURES
from nipype_lbp.anatomy.levels import Levels, tissue_levels
from nipype_lbp.anatomy.resample import resample, smooth
from nipype_lbp.anatomy.transforms import Normalisation
from nipype_lbp.anatomy.volume import Grid, Volume

_FAR_MM = 100
_PAD = 6
GRID = template.grid(2).padded(_PAD)


def on_grid(data: np.ndarray) -> Volume:
    return Volume(data, GRID.affine)


@cache
def priors() -> Volume:
    """GM, WM and CSF along a fourth axis."""
    return on_grid(np.stack([np.pad(prior.data, _PAD) for prior in template.priors(2)], axis=-1))


@cache
def depth() -> np.ndarray:
    """Distance in mm below the surface of the brain mask; negative outside it."""
    return load_map(template.FOLDER / "depth.nii.gz").data


@cache
def head() -> Volume:
    """The T1w, with white matter at 1."""
    image = resample(smooth(template.whole_head(), 1.7), GRID).data
    return on_grid(image / np.median(image[priors().data[..., 1] > 0.9]))


@cache
def brain() -> Volume:
    return on_grid(head().data * (depth() > 0))


@cache
def levels() -> Levels:
    inside = depth() > 4
    return tissue_levels(head().data[inside], priors().data[inside])


class Expected(NamedTuple):
    """What the template says of each voxel of a scan.

    `nuclei` is 1 in the deep grey nuclei, and -1 in the brainstem and the white matter beside it.
    `ventricles` is 1 in the lateral ventricles and their walls.
    """

    priors: np.ndarray
    depth: np.ndarray
    nuclei: np.ndarray
    ventricles: np.ndarray


@cache
def _expectations() -> Volume:
    atlas = resample(template.atlas(), GRID, order=0).data
    nuclei = np.isin(atlas, DEEP_GREY).astype(np.float32) - np.isin(atlas, WHITE_STRUCTURES)
    ventricles = smooth(on_grid(np.isin(atlas, REGIONS["ventricles"])), 3).data
    # Beyond the grid all reads as 0, which for the depth must mean far outside the brain.
    others = np.stack([depth() + _FAR_MM, nuclei, np.minimum(4 * ventricles, 1)], axis=-1)
    return on_grid(np.concatenate([priors().data, others], axis=-1))


def carried(normalisation: Normalisation, grid: Grid) -> Expected:
    """The template's expectations on a grid in a scan's world."""
    moved = normalisation.to_native(_expectations(), grid).data
    return Expected(moved[..., :3], moved[..., 3] - _FAR_MM, moved[..., 4], moved[..., 5])


def fit(image: np.ndarray) -> float:
    """How well an image on `GRID` shows the template's inner detail, from -1 to 1.

    This is a correlation after removing slow trends, so that neither a bias field nor the outline
    of a head counts. NaN marks voxels that the scan did not cover.
    """
    used = (depth() > 4) & ~np.isnan(image)
    pair = np.stack([np.where(used, image, 0), head().data * used, used], axis=-1)
    trend = smooth(on_grid(pair), 20).data[used]
    scan, target = (pair[used][:, :2] - trend[:, :2] / trend[:, 2:]).T.astype(float)
    size = np.sqrt((scan**2).sum() * (target**2).sum())
    return float((scan * target).sum() / size) if size else 0.0
