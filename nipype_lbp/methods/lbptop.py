"""Li 2014: smoothed LBP maps of three planes, after an affine and no warp."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from nipype_lbp.methods.base import Method, for_model

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from nipype_lbp.anatomy.volume import Volume
    from nipype_lbp.methods.fitted import Fitted
    from nipype_lbp.methods.scan import Scan
    from nipype_lbp.results import Result

PLANES = ("Sagittal", "Coronal", "Axial")
STRUCTURES = ("amygdala", "entorhinal", "hippocampus", "parahippocampal", "temporal", "ventricles")
DILATION_MM = 4.0

Mask = Literal[
    "amygdala",
    "entorhinal",
    "hippocampus",
    "parahippocampal",
    "temporal",
    "ventricles",
    "union",
    "none",
]


@dataclass(frozen=True, kw_only=True)
class LbpTop(Method):
    key = "lbptop"
    version = 2
    modalities = ("T1w",)
    reference = (
        "Li M, Oishi K, He X, Qin Y, Gao F, Mori S, et al. (2014). An efficient approach for "
        "differentiating Alzheimer's disease from normal elderly based on multicenter MRI using "
        "gray-level invariant features. PLoS ONE 9(8): e105563. doi:10.1371/journal.pone.0105563"
    )

    features: Literal["lbp", "intensity", "matched"] = "lbp"
    fwhm_mm: float = 4.0
    step_mm: Literal[1, 2] = 2
    mask: Mask = for_model("union")
    alpha: float = for_model(0.001)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(0 <= self.fwhm_mm <= 20, "fwhm_mm is from 0 to 20")
        self.require(0 < self.alpha < 1, "alpha lies between 0 and 1")

    @property
    def in_fusion(self) -> bool:
        return self.features == "lbp"

    def extract(self, scan: Scan) -> dict[str, Volume]:
        from nipype_lbp.anatomy import template
        from nipype_lbp.anatomy.resample import smooth
        from nipype_lbp.anatomy.volume import Volume
        from nipype_lbp.texture import lbp_top

        brain = scan.mask("brain_mask", "affine", 1.0)
        image = scan.sample("affine", 1.0).data * brain
        maps: dict[str, NDArray[Any]]
        if self.features == "lbp":
            maps = dict(zip(PLANES, lbp_top(image), strict=True))
        else:
            maps = {"": _matched(image, brain) if self.features == "matched" else image}
        step = (slice(None, None, self.step_mm),) * 3
        fine, coarse = template.grid(1.0).affine, template.grid(self.step_mm).affine
        inside = _mask("none", self.step_mm)
        return {
            tag: Volume(smooth(Volume(data, fine), self.fwhm_mm).data[step] * inside, coarse)
            for tag, data in maps.items()
        }

    def voxels(self) -> NDArray[Any]:
        return _mask(self.mask, self.step_mm)

    def estimator(self) -> Any:
        from nipype_lbp.learning import TTestSVC

        return TTestSVC(alpha=self.alpha)

    def description(self) -> str:
        maps = {
            "lbp": "3×3 LBP maps of its three planes",
            "intensity": "Its intensities",
            "matched": "Its intensities, histogram-matched to the template,",
        }[self.features]
        return (
            "The skull-stripped T1w was brought to the template by an affine alone, at 1 mm. "
            f"{maps} were smoothed at {self.fwhm_mm:g} mm FWHM and read every {self.step_mm} mm. "
            f"Voxels in the mask ({self.mask}) with p < {self.alpha:g} between the training "
            "classes went to a linear SVM (Li 2014)."
        )

    def results(self, fitted: Fitted) -> list[Result]:
        import numpy as np
        import pandas as pd

        from nipype_lbp.anatomy import template
        from nipype_lbp.anatomy.volume import Volume
        from nipype_lbp.results import BrainMap, Table

        folds = fitted.estimators
        selection = {
            "folds": len(folds),
            "median_voxels": np.median([estimator.support_.sum() for estimator in folds]),
            "folds_where_none_passed": sum(bool(estimator.fell_back_) for estimator in folds),
        }
        caption = f"Where no voxel reached p < {self.alpha:g}, the best few were kept."
        results: list[Result] = [
            Table("selection", "Selected voxels", caption, pd.DataFrame([selection]))
        ]
        mean = np.zeros(len(folds[0].support_), np.float32)
        for estimator in folds:
            coef = estimator.coef_
            mean[estimator.support_] += coef[0] if len(coef) == 1 else np.abs(coef).mean(axis=0)
        tags = sorted(PLANES) if self.features == "lbp" else ["Intensity"]
        for tag, weights in zip(tags, np.split(mean / len(folds), len(tags)), strict=True):
            data = np.zeros(self.voxels().shape, np.float32)
            data[self.voxels()] = weights
            results.append(
                BrainMap(
                    f"weights-{tag.lower()}",
                    f"SVM weights: {tag.lower()}",
                    "Averaged over folds. Positive points to the second class; with more than two "
                    "classes, only the size is shown.",
                    Volume(data, template.grid(self.step_mm).affine),
                    "weight",
                )
            )
        return results


@cache
def _mask(name: str, step_mm: int) -> NDArray[Any]:
    import numpy as np
    from scipy.ndimage import distance_transform_edt

    from nipype_lbp.anatomy import template

    lobes, atlas = template.lobes(step_mm).data, template.atlas(step_mm).data
    core = lobes > 0 if name == "none" else np.zeros(lobes.shape, bool)
    for structure in set(STRUCTURES) if name == "union" else {name} - {"none"}:
        whole_lobe = structure in template.LOBES
        core |= (
            lobes == template.LOBES[structure]
            if whole_lobe
            else np.isin(atlas, template.REGIONS[structure])
        )
    return distance_transform_edt(~core, sampling=step_mm) <= DILATION_MM


def _matched(image: NDArray[Any], brain: NDArray[Any]) -> NDArray[Any]:
    import numpy as np

    from nipype_lbp.anatomy import template

    levels = np.linspace(0, 1, 256)
    target = np.quantile(template.head().data[template.brain_mask().data], levels)
    matched = np.zeros_like(image)
    matched[brain] = np.interp(image[brain], np.quantile(image[brain], levels), target)
    return matched
