"""Oppedal 2015: statistics of circular LBP and local variance in white matter or its lesions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from nipype_lbp.methods.base import Method, NoFeatures

if TYPE_CHECKING:
    from nipype_lbp.methods.fitted import Fitted
    from nipype_lbp.methods.scan import Scan
    from nipype_lbp.results import Result

SCALES = ((8, 1), (12, 2), (16, 4))
MIN_VOXELS = 10
SHOWN_FEATURES = 5


@dataclass(frozen=True, kw_only=True)
class LbpVar(Method):
    key = "lbpvar"
    version = 2
    modalities = ("T1w", "FLAIR")
    reference = (
        "Oppedal K, et al. (2015). Classifying dementia using local binary patterns from different "
        "regions in magnetic resonance images. International Journal of Biomedical Imaging."
    )

    region: Literal["wm", "lesions"] = "wm"
    mapping: Literal["ri", "riu2"] = "ri"
    normalise: bool = True

    @property
    def needs_lesions(self) -> bool:
        return self.region == "lesions"

    def extract(self, scan: Scan) -> dict[str, float]:
        import numpy as np
        from scipy.ndimage import find_objects

        from nipype_lbp import texture

        sample, white = scan.sample("upright", 1.0), scan.mask("wm", "upright", 1.0)
        region = scan.mask("lesions", "upright", 1.0) if self.needs_lesions else white
        reach = SCALES[-1][1]
        if np.count_nonzero(region & sample.usable((reach, reach, 0))) < MIN_VOXELS:
            raise NoFeatures(
                f"the scan has no {'lesions' if self.needs_lesions else 'white matter'}"
            )

        x, y, z = find_objects(region.view(np.uint8))[0]
        box = (*(slice(max(s.start - reach, 0), s.stop + reach) for s in (x, y)), z)
        level = np.median(sample.data[white & sample.seen]) if self.normalise else 1
        image = sample.data[box] / np.float32(level)
        features: dict[str, float] = {}
        for points, radius in SCALES:
            counted = region[box] & texture.interior(sample.seen[box], (radius, radius, 0))
            codes, variance = texture.circular_lbp_and_variance(image, points, radius, self.mapping)
            for kind, values in (
                ("lbp", texture.code_statistics(codes[counted])),
                ("var", texture.variance_statistics(variance[counted])),
            ):
                names = [f"{kind}_p{points}r{radius}_{name}" for name in texture.STATISTICS]
                features.update(zip(names, values, strict=True))
        return features

    def estimator(self) -> Any:
        from nipype_lbp.learning import BestFirstForest

        return BestFirstForest()

    def description(self) -> str:
        region = "white-matter lesions" if self.needs_lesions else "white matter"
        scaled = ", divided by the median of white matter" if self.normalise else ""
        return (
            f"Circular LBP ({self.mapping}) and local variance were computed at three scales on "
            f"axial 1 mm slices of the {self.modality}{scaled}, and summarised in {region} by "
            "eight statistics each. A best-first search chose features for a 10-tree random forest "
            "(Oppedal 2015)."
        )

    def results(self, fitted: Fitted) -> list[Result]:
        import numpy as np
        import pandas as pd

        from nipype_lbp.results import ScatterMatrix, Table

        scores = fitted.fold_scores.filter(regex="^(accuracy|precision_|recall_)")
        by_fold = scores.agg(["mean", "std"]).T.set_axis(["mean", "sd"], axis=1)
        share = np.mean([estimator.support_ for estimator in fitted.estimators], axis=0)
        order = np.argsort(-share, kind="stable")[: np.count_nonzero(share)]
        chosen = pd.DataFrame({"feature": fitted.columns, "share_of_folds": share}).iloc[order]
        features = pd.DataFrame(fitted.features, columns=fitted.columns)
        shown = features.iloc[:, order[:SHOWN_FEATURES]].assign(label=fitted.labels)
        return [
            Table(
                "by-fold",
                "Accuracy, precision and recall",
                "Mean and SD over the outer folds.",
                by_fold.reset_index(names="metric"),
            ),
            Table("chosen", "Chosen features", "How often the search kept each feature.", chosen),
            ScatterMatrix(
                "scatter",
                "The features chosen most often",
                "Everybody's raw values. They were chosen on these people, so the classes look "
                "further apart than they will in new ones.",
                shown,
                "label",
            ),
        ]
