"""Bhasin 2020: 18-neighbour LBP of the wavelet detail bands of the grey-matter map."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from nipype_lbp.methods.base import Method

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from nipype_lbp.methods.base import Features
    from nipype_lbp.methods.fitted import Fitted
    from nipype_lbp.methods.scan import Scan
    from nipype_lbp.results import Result

GREY_PRIOR = 0.3
MAX_PROFILE_BINS = 309


@dataclass(frozen=True, kw_only=True)
class DwtLbp(Method):
    key = "dwtlbp"
    modalities = ("T1w",)
    reference = (
        "Bhasin H, Agrawal RK (2020). A combination of 3-D discrete wavelet transform and 3-D "
        "local binary pattern for classification of mild cognitive impairment. BMC Medical "
        "Informatics and Decision Making."
    )

    features: Literal["dwt+lbp", "lbp", "dwt"] = "dwt+lbp"
    mapping: Literal["riu2", "uniform", "default"] = "riu2"
    voxel_mm: float = 1.5
    fwhm_mm: float = 4.0
    modulate: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(1 <= self.voxel_mm <= 4, "voxel_mm is from 1 to 4")
        self.require(0 <= self.fwhm_mm <= 20, "fwhm_mm is from 0 to 20")
        self.require(
            self.features != "dwt+lbp" or self.mapping != "default",
            'the 262,144 bins of mapping = "default" need features = "lbp"',
        )

    def extract(self, scan: Scan) -> Features:
        import numpy as np

        from nipype_lbp import texture
        from nipype_lbp.anatomy.volume import Volume

        grey = scan.warped_grey(self.voxel_mm, self.fwhm_mm, modulate=self.modulate)
        bands = {"gm": grey.data} if self.features == "lbp" else texture.dwt_details(grey.data)
        if self.features == "dwt":
            # Coefficient i of db2 is centred between voxels 2i - 1 and 2i.
            halved = np.diag([2.0, 2.0, 2.0, 1.0])
            halved[:3, 3] = -0.5
            return {
                name.upper(): Volume(band * self.voxels(), grey.affine @ halved)
                for name, band in bands.items()
            }
        counted = self.voxels() & texture.interior(np.ones_like(self.voxels()), (1, 1, 1))
        features: dict[str, float] = {}
        for name, band in bands.items():
            codes = texture.lbp18(band, self.mapping)[counted]
            shares = np.bincount(codes, minlength=texture.LBP18_BINS[self.mapping]) / len(codes)
            features |= {f"{name}_{code}": share for code, share in enumerate(shares.tolist())}
        return features

    def voxels(self) -> NDArray[Any]:
        return _grey_matter(self.voxel_mm, self.features != "lbp")

    def estimator(self) -> Any:
        from nipype_lbp.learning import FisherSVC

        return FisherSVC()

    def description(self) -> str:
        histogram = f"18-neighbour LBP histogram ({self.mapping})"
        measured = {
            "dwt+lbp": f"Each of its seven db2 detail bands gave an {histogram}",
            "lbp": f"It gave an {histogram}",
            "dwt": "Its db2 detail coefficients were the features",
        }[self.features]
        return (
            f"The grey-matter map was warped to the template at {self.voxel_mm:g} mm, "
            f"{'modulated' if self.modulate else 'unmodulated'}, and smoothed at {self.fwhm_mm:g} "
            f"mm FWHM. {measured}. Features were ranked by Fisher's ratio, and inner folds chose "
            "how many a linear SVM used (Bhasin 2020)."
        )

    def results(self, fitted: Fitted) -> list[Result]:
        import pandas as pd

        from nipype_lbp.results import Curves

        tried = pd.concat(
            pd.DataFrame({"features": estimator.counts_, "accuracy": estimator.accuracies_})
            for estimator in fitted.estimators
        )
        results: list[Result] = [
            Curves(
                "feature-count",
                "Accuracy against the number of features",
                "In the inner folds, averaged over the outer ones. Its peak is optimistic.",
                tried.groupby("features", as_index=False).mean(),
                "features",
                "accuracy",
                log_x=True,
            )
        ]
        if 0 < len(fitted.columns) <= 7 * MAX_PROFILE_BINS:
            raw = pd.DataFrame(fitted.features, columns=fitted.columns)
            scaled = ((raw - raw.min()) / (raw.max() - raw.min())).fillna(0)
            means = scaled.groupby(pd.Series(fitted.labels, name="class")).mean()
            rows = means.melt(ignore_index=False, value_name="mean").reset_index()
            rows[["band", "bin"]] = rows.pop("variable").str.split("_", expand=True)
            results.append(
                Curves(
                    "profiles",
                    "Class means in each band",
                    "Each bin is scaled from 0 to 1 over everybody.",
                    rows.astype({"bin": int}),
                    "bin",
                    "mean",
                    line="class",
                    panel="band",
                )
            )
        return results


@cache
def _grey_matter(mm: float, in_bands: bool) -> NDArray[Any]:
    from nipype_lbp.anatomy import template
    from nipype_lbp.texture import dwt_region

    grey = template.priors(mm)[0].data > GREY_PRIOR
    return dwt_region(grey) if in_bands else grey
