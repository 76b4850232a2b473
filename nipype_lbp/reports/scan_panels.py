"""The pictures of one scan."""

import colorsys
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from PIL.ImageColor import getrgb

from nipype_lbp.anatomy import template
from nipype_lbp.anatomy.io import load_map, load_mask
from nipype_lbp.anatomy.resample import resample
from nipype_lbp.anatomy.transforms import BRAIN_CENTRE, Normalisation
from nipype_lbp.anatomy.volume import Volume, as_float, move_points
from nipype_lbp.reports import slices
from nipype_lbp.reports.blocks import Panel
from nipype_lbp.reports.canvas import Canvas
from nipype_lbp.reports.scan_view import ScanView
from nipype_lbp.reports.slices import Mosaic, Sampler
from nipype_lbp.reports.texture_panels import mri_texture, pet_texture

RED, BLUE, YELLOW = "#ff3326", "#1a9bff", "#ffe600"
TISSUES = (("Grey matter", "#f28c28"), ("White matter", "#ffffff"), ("CSF", "#2f8fff"))
WHITE_MATTER = 2
LABELS_A_SIDE = 51


class ScanPictures:
    """A scan with an image. Its own slices are turned upright, but not scaled or warped."""

    def __init__(self, scan: ScanView, image: str | Path) -> None:
        self.scan = scan
        self.image = as_float(load_map(image))
        self.mosaic = slices.overview(2.0 if scan.modality == "pet" else 1.0)
        self.normalisation = Normalisation.load(scan.transform) if scan.transform else None
        if self.normalisation:
            self.upright = self.normalisation.rigid
        else:
            self.upright = np.eye(4)
            self.upright[:3, 3] = self.image.grid.corners.mean(axis=0) - BRAIN_CENTRE
        self.native = self.mosaic.sample(self.sampler(self.image))
        self.white = _white_level(self.native, self.mosaic, scan.modality)

    def sampler(self, volume: Volume, order: int = 1) -> Sampler:
        source = as_float(volume) if order else volume
        return partial(resample, source, matrix=self.upright, order=order)

    @cached_property
    def brain(self) -> Sampler | None:
        return self.sampler(load_map(self.scan.brain_mask)) if self.scan.brain_mask else None

    @cached_property
    def tissues(self) -> Volume | None:
        return load_map(self.scan.dseg) if self.scan.dseg else None

    def panels(self, t1w: "ScanPictures | None") -> list[Panel]:
        """`t1w` is the scan through which this one was aligned."""
        panels = [self._anatomy(t1w)]
        if self.tissues:
            panels.append(self._tissues(self.tissues))
        if self.scan.atlas:
            panels.append(self._atlas(load_map(self.scan.atlas)))
        if self.scan.lesions:
            panels.append(self._lesions(load_mask(self.scan.lesions)))
        if self.normalisation:
            normalised = partial(self.normalisation.to_template, self.image)
            panels.append(self._alignment(normalised))
            if self.scan.modality == "pet":
                panels.append(pet_texture(normalised))
            else:
                panels += mri_texture(self.sampler(self.image), (t1w or self).brain)
        return panels

    def _canvas(self) -> Canvas:
        return Canvas(self.mosaic, self.native / self.white)

    def _anatomy(self, t1w: "ScanPictures | None") -> Panel:
        canvas, legend = self._canvas(), []
        if brain := (t1w or self).brain:
            canvas.outline(self.mosaic.sample(brain), RED)
            legend.append(("Brain mask of the T1w" if t1w else "Brain mask", RED))
        if t1w and t1w.tissues:
            white = Volume(t1w.tissues.data == WHITE_MATTER, t1w.tissues.affine)
            # Outlines round every noisy voxel would hide the scan.
            canvas.outline(self.mosaic.sample(t1w.sampler(white)), BLUE, blur_mm=1.5)
            legend.append(("White matter of the T1w", BLUE))
        if not legend:
            return Panel("The scan", pictures=[canvas.picture()])
        if t1w:
            caption = "The outlines should follow this scan’s own anatomy."
            return Panel("Alignment to the T1w", caption, [canvas.picture()], legend=legend)
        caption = "It should hold the brain and the fluid round it, and no skull, eyes or neck."
        return Panel("Brain mask", caption, [canvas.picture()], legend=legend)

    def _tissues(self, tissues: Volume) -> Panel:
        palette = np.array([(0, 0, 0), *(getrgb(colour) for _, colour in TISSUES)])
        canvas = self._canvas().paint(self.mosaic.sample(self.sampler(tissues, 0)), palette, 0.45)
        caption = "Grey matter should follow the cortex, and the ventricles should be CSF."
        return Panel("Tissues", caption, [canvas.picture()], legend=TISSUES)

    def _atlas(self, atlas: Volume) -> Panel:
        labels = self.mosaic.sample(self.sampler(atlas, 0))
        canvas = self._canvas().paint(labels, _atlas_palette(), 0.45)
        canvas.outline(np.isin(labels, template.REGIONS["hippocampus"]), YELLOW)
        caption = "CerebrA’s regions, in one colour for both sides."
        return Panel("Atlas", caption, [canvas.picture()], legend=[("Hippocampus", YELLOW)])

    def _lesions(self, lesions: Volume) -> Panel:
        voxels = np.argwhere(lesions.data)
        if not len(voxels):
            return Panel("White-matter lesions", "The lesion mask is empty.")
        points = move_points(np.linalg.inv(self.upright) @ lesions.affine, voxels)
        mosaic = slices.through(points, np.ones(len(points)), self.mosaic.mm)
        canvas = Canvas(mosaic, mosaic.sample(self.sampler(self.image)) / self.white)
        canvas.outline(mosaic.sample(self.sampler(lesions, 0)), RED)
        caption = "The slices pass through the lesions. Bright cortex should not be outlined."
        return Panel("White-matter lesions", caption, [canvas.picture()], legend=[("Lesions", RED)])

    def _alignment(self, normalised: Sampler) -> Panel:
        brain, white_matter = _template_maps(self.mosaic)
        canvas = Canvas(self.mosaic, self.mosaic.sample(normalised) / self.white)
        picture = canvas.outline(white_matter, BLUE).outline(brain, RED).picture()
        caption = (
            f"The scan in {template.NAME} space. The brain’s edge, the ventricles and the deep"
            " white matter should fit; single gyri need not."
        )
        legend = [("Brain of the template", RED), ("White matter of the template", BLUE)]
        return Panel("Alignment to the template", caption, [picture], legend=legend)


def _white_level(values: np.ndarray, mosaic: Mosaic, modality: str) -> float:
    """Above the brightest tissue, which is sought far from the scalp's brighter fat."""
    _, white_matter = _template_maps(mosaic)
    deep = values[(white_matter > 0.5) & (values > 0)]
    # Lesions and the cortex's uptake need more room than a T1w, whose brightest tissue this is.
    room = 1.25 if modality == "T1w" else 1.5
    return room * float(np.quantile(deep, 0.85) if deep.size else max(values.max(), 0) or 1)


@cache
def _template_maps(mosaic: Mosaic) -> list[np.ndarray]:
    maps = (template.brain_mask(mosaic.mm), template.priors(mosaic.mm)[1])
    return [mosaic.sample(partial(resample, as_float(each))) for each in maps]


def _atlas_palette() -> np.ndarray:
    # Steps of the golden ratio keep hues apart however many there are.
    ids = np.arange(256) % LABELS_A_SIDE
    rgb = [colorsys.hsv_to_rgb(k * 0.618034 % 1, 0.9 - 0.2 * (k % 3), 1) for k in ids]
    return (np.array(rgb) * 255).astype(np.uint8)
