"""The voxel baseline: a linear SVM on grey-matter or PET voxels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nipype_lbp.methods.base import Method

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from nipype_lbp.anatomy.volume import Volume
    from nipype_lbp.methods.scan import Scan

FWHM_MM = 6.0


@dataclass(frozen=True, kw_only=True)
class Voxels(Method):
    key = "voxels"
    modalities = ("T1w", "pet")
    baseline = True
    reference = (
        "Samper-González J, et al. (2018). Reproducible evaluation of classification methods in "
        "Alzheimer's disease: framework and application to MRI and PET data. NeuroImage."
    )

    @property
    def in_fusion(self) -> bool:
        return False

    def extract(self, scan: Scan) -> dict[str, Volume]:
        from nipype_lbp.anatomy import template
        from nipype_lbp.anatomy.resample import smooth
        from nipype_lbp.anatomy.volume import Volume

        if self.modality == "pet":
            image = smooth(Volume(scan.uptake(), template.grid(2.0).affine), FWHM_MM)
        else:
            image = scan.warped_grey(2.0, FWHM_MM, modulate=True)
        return {"": Volume(image.data[::2, ::2, ::2] * self.voxels(), template.grid(4.0).affine)}

    def voxels(self) -> NDArray[Any]:
        from nipype_lbp.anatomy import template

        return template.brain_mask(4.0).data

    def estimator(self) -> Any:
        from nipype_lbp.learning import LinearSVM

        return LinearSVM()

    def description(self) -> str:
        image = "Uptake ratios" if self.modality == "pet" else "Modulated grey-matter maps"
        return (
            f"{image} in template space, smoothed at {FWHM_MM:g} mm FWHM and read every 4 mm, went "
            "to a linear SVM (after Samper-González 2018)."
        )
