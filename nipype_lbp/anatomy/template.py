"""The bundled template: MNI152NLin2009cSym with the CerebrA atlas.

Every image is cached and read-only, and lies on `grid(mm)`.
"""

from functools import cache
from pathlib import Path

import numpy as np

from nipype_lbp.anatomy.io import load_map
from nipype_lbp.anatomy.labels import LABEL_NAMES, LOBES, REGIONS
from nipype_lbp.anatomy.resample import resample, smooth
from nipype_lbp.anatomy.volume import Grid, Volume

__all__ = ["LABEL_NAMES", "LOBES", "NAME", "REGIONS"]

NAME = "MNI152NLin2009cSym"
FOLDER = Path(__file__).parents[1] / "data"


def grid(mm: float = 1.0) -> Grid:
    """A box round the brain, with a margin of 5 mm or more."""
    affine = np.eye(4)
    affine[:3, 3] = -78, -114, -78
    return Grid((157, 193, 169), affine).with_spacing(mm)


def whole_head() -> Volume:
    """The T1w at 1 mm with scalp and face, from 0 to about 100."""
    return _stored("head")


def head(mm: float = 1.0) -> Volume:
    return _intensities("head", mm)


@cache
def brain_mask(mm: float = 1.0) -> Volume:
    """True in the brain, its ventricles and its sulci."""
    return _frozen(Volume(_labels("lobes", mm).data > 0, grid(mm).affine))


@cache
def priors(mm: float = 1.0) -> tuple[Volume, Volume, Volume]:
    """Probabilities of GM, WM and CSF. They sum to 1 in the brain mask and are 0 outside."""
    inside, affine = brain_mask(mm).data, grid(mm).affine
    gm, wm = (_intensities(name, mm).data * inside for name in ("gm", "wm"))
    total = np.maximum(gm + wm, 1)
    gm, wm = gm / total, wm / total
    csf = np.maximum(1 - gm - wm, 0) * inside
    return _frozen(Volume(gm, affine)), _frozen(Volume(wm, affine)), _frozen(Volume(csf, affine))


def atlas(mm: float = 1.0) -> Volume:
    """CerebrA's ids. Cerebral white matter and sulci are 0."""
    return _labels("atlas", mm)


def parcels(mm: float = 1.0) -> Volume:
    """The atlas, grown to fill the brain mask."""
    return _labels("parcels", mm)


def lobes(mm: float = 1.0) -> Volume:
    """The ids of `LOBES`: cortical labels grown through the white matter."""
    return _labels("lobes", mm)


@cache
def pet_target(mm: float = 1.0) -> Volume:
    """FDG uptake modelled from the priors: GM four times WM, blurred by 8 mm."""
    gm, wm, _ = priors(mm)
    return _frozen(smooth(Volume(gm.data + 0.25 * wm.data, gm.affine), 8))


def _frozen(volume: Volume) -> Volume:
    volume.data.flags.writeable = False
    return volume


@cache
def _stored(name: str) -> Volume:
    return _frozen(load_map(FOLDER / f"{name}.nii.gz"))


@cache
def _intensities(name: str, mm: float) -> Volume:
    stored = _stored(name)
    if stored.grid == grid(mm):
        return stored
    return _frozen(resample(smooth(stored, np.sqrt(max(mm**2 - 1, 0))), grid(mm)))


@cache
def _labels(name: str, mm: float) -> Volume:
    return _stored(name) if mm == 1 else _frozen(resample(_stored(name), grid(mm), order=0))
