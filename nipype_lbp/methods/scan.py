"""A preprocessed scan, in the spaces in which methods measure it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.anatomy import template
from nipype_lbp.anatomy.resample import resample, smooth
from nipype_lbp.anatomy.transforms import Normalisation
from nipype_lbp.anatomy.volume import Grid, Volume, as_float
from nipype_lbp.errors import InputError
from nipype_lbp.methods.base import NoFeatures
from nipype_lbp.texture import interior

Space = Literal["upright", "affine", "template"]

# Upright scans keep their own size, and a long head would not fit in the template's box.
UPRIGHT_MARGIN_MM = 6


@dataclass(frozen=True)
class Placed:
    """A native-space image, and the way from the template to it."""

    volume: Volume
    normalisation: Normalisation

    def sample(self, space: Space, grid: Grid, fill: float = 0) -> NDArray[np.float32]:
        """Interpolated linearly, once. `upright` turns the scan to the template's axes, `affine`
        also scales and shears it, and `template` also warps it."""
        if space == "template":
            return self.normalisation.to_template(self._floats, grid, fill=fill).data
        matrix = self.normalisation.rigid if space == "upright" else self.normalisation.affine
        return resample(self._floats, grid, matrix, fill=fill).data

    @cached_property
    def _floats(self) -> Volume:
        return as_float(self.volume)


@dataclass(frozen=True)
class Sample:
    """An image on a regular grid. `seen` is False where the scan's field of view ends."""

    data: NDArray[np.float32]
    seen: NDArray[np.bool_]

    def usable(self, reach: tuple[int, int, int]) -> NDArray[np.bool_]:
        """Voxels whose whole neighbourhood was scanned."""
        return interior(self.seen, reach)


@dataclass(frozen=True)
class Scan:
    """`maps` may hold brain_mask, gm, wm, csf and atlas, from the T1w, and a FLAIR's lesions."""

    image: Placed
    maps: dict[str, Placed] = field(default_factory=dict)
    _samples: dict[tuple[Space, float], Sample] = field(default_factory=dict, repr=False)

    def grid(self, space: Space, mm: float) -> Grid:
        grid = template.grid(mm)
        if space != "upright":
            return grid
        margin = round(UPRIGHT_MARGIN_MM / mm)
        affine = grid.affine.copy()
        affine[:3, 3] -= margin * mm
        x, y, z = (side + 2 * margin for side in grid.shape)
        return Grid((x, y, z), affine)

    def sample(self, space: Space, mm: float) -> Sample:
        if (space, mm) not in self._samples:
            data = self.image.sample(space, self.grid(space, mm), fill=np.nan)
            unseen = np.isnan(data)
            data[unseen] = 0
            self._samples[space, mm] = Sample(data, ~unseen)
        return self._samples[space, mm]

    def map(self, name: str) -> Placed:
        if name in self.maps:
            return self.maps[name]
        if name == "lesions":
            raise NoFeatures("the session has no usable FLAIR in which to find lesions")
        raise InputError(f"This method needs the scan's {name} map, which was not given.")

    def mask(self, name: str, space: Space, mm: float) -> NDArray[np.bool_]:
        return self.map(name).sample(space, self.grid(space, mm)) >= 0.5

    def upright_labels(self, labels: Volume, mm: float) -> NDArray[Any]:
        """Template labels, warped onto the upright scan."""
        grid, normalisation = self.grid("upright", mm), self.image.normalisation
        in_scan = Grid(grid.shape, normalisation.rigid @ grid.affine)
        return normalisation.to_native(labels, in_scan, order=0).data

    def uptake(self) -> NDArray[np.float32]:
        """PET in template space at 2 mm, as a ratio to the cerebellum's grey matter."""
        sample = self.sample("template", 2.0)
        cerebellum = np.isin(template.atlas(2.0).data, template.REGIONS["cerebellum"])
        values = sample.data[cerebellum & (sample.data > 0)]
        if len(values) < cerebellum.sum() / 4:
            raise NoFeatures("too little of the cerebellum, the reference region, was scanned")
        return sample.data / values.mean()

    def warped_grey(self, mm: float, fwhm_mm: float, *, modulate: bool) -> Volume:
        """The smoothed grey-matter map in template space. Modulation restores the volume that the
        warp took or gave, but not the head's size."""
        grid, placed = template.grid(mm), self.map("gm")
        grey = placed.sample("template", grid)
        warp = placed.normalisation.displacement
        if modulate and warp is not None:
            by_voxel = np.stack(np.gradient(warp.data, axis=(0, 1, 2)), axis=-1)
            jacobian = np.linalg.det(np.eye(3) + by_voxel @ np.linalg.inv(warp.affine[:3, :3]))
            grey *= resample(Volume(jacobian.clip(0), warp.affine), grid, fill=1).data
        return smooth(Volume(grey, grid.affine), fwhm_mm)
