"""Montagne 2013: six-neighbour LBP histograms of FDG-PET in three regions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from nipype_lbp.methods.base import Method, NoFeatures

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from nipype_lbp.methods.fitted import Fitted
    from nipype_lbp.methods.scan import Scan
    from nipype_lbp.results import Result

VOXEL_MM = 2.0
CUBE_VOXELS = 8


@dataclass(frozen=True, kw_only=True)
class Lbp3d(Method):
    key = "lbp3d"
    modalities = ("pet",)
    reference = (
        "Montagne C, Kodewitz A, Vigneron V, Giraud V, Lelandais S (2013). 3D local binary pattern "
        "for PET image classification by SVM. BIOSIGNALS, 145-150. doi:10.5220/0004226201450150"
    )

    regions: tuple[Literal["temporal", "parietal", "rest", "brain", "cubes"], ...] = (
        "temporal",
        "parietal",
        "rest",
    )
    radii: tuple[Literal[1, 2], ...] = (1, 2)

    def __post_init__(self) -> None:
        super().__post_init__()
        alone = len(self.regions) == 1 or not {"brain", "cubes"} & set(self.regions)
        self.require(alone, '"brain" and "cubes" cannot be combined with other regions')

    @property
    def in_cubes(self) -> bool:
        return self.regions == ("cubes",)

    def extract(self, scan: Scan) -> dict[str, float]:
        import numpy as np

        from nipype_lbp.methods.histograms import lbp6_features

        labels, names = _cubes() if self.in_cubes else (_lobes(self.regions), self.regions)
        features = lbp6_features(scan.sample("template", VOXEL_MM), labels, names, self.radii)
        if not self.in_cubes and np.isnan(list(features.values())).any():
            raise NoFeatures("a whole region lies outside the scan")
        return {name: float(np.nan_to_num(share)) for name, share in features.items()}

    def estimator(self) -> Any:
        from nipype_lbp.learning import GridRBFSVC, RandomForest

        return RandomForest() if self.in_cubes else GridRBFSVC()

    def description(self) -> str:
        model = "a random forest" if self.in_cubes else "an RBF SVM, tuned in inner folds"
        return (
            "On PET in template space at 2 mm, six-neighbour LBP at radius "
            f"{' and '.join(map(str, self.radii))} was counted in ten groups in each region "
            f"({', '.join(self.regions)}), and classified by {model} (Montagne 2013)."
        )

    def results(self, fitted: Fitted) -> list[Result]:
        import numpy as np
        import pandas as pd
        from scipy.stats import false_discovery_control

        from nipype_lbp.learning.significance import anova
        from nipype_lbp.results import Heatmap, Table

        parts = pd.Series(fitted.columns).str.extract(
            r"(?P<region>.+)_r(?P<radius>\d)_g(?P<group>\d+)"
        )
        p = anova(fitted.features, fitted.cohort)
        results: list[Result] = [
            Table(
                "anova",
                "ANOVA by pattern group and region",
                "The effect of class, given site and covariates. q is FDR-corrected.",
                parts.astype({"radius": int, "group": int}).assign(
                    p=p, q=false_discovery_control(p)
                ),
            )
        ]
        if not self.in_cubes:
            first = fitted.estimators[0]
            errors = pd.DataFrame(
                np.mean([estimator.errors_ for estimator in fitted.estimators], axis=0),
                pd.Index(first.Cs_, name="C"),
                pd.Index(first.gammas_, name="gamma"),
            )
            caption = "Error in the inner folds, averaged over the outer ones."
            results.append(Heatmap("landscape", "Error by C and gamma", caption, errors, "error"))
        return results


def _lobes(regions: tuple[str, ...]) -> NDArray[Any]:
    import numpy as np

    from nipype_lbp.anatomy import template

    lobes = template.lobes(VOXEL_MM).data
    masks = {name: lobes == template.LOBES[name] for name in ("temporal", "parietal")}
    masks["brain"] = lobes > 0
    masks["rest"] = masks["brain"] & ~masks["temporal"] & ~masks["parietal"]
    return np.select([masks[name] for name in regions], range(1, len(regions) + 1))


def _cubes() -> tuple[NDArray[Any], list[str]]:
    """Cubes that are at least half brain."""
    import numpy as np

    from nipype_lbp.anatomy import template

    brain = template.brain_mask(VOXEL_MM).data
    cube: Any = np.ravel_multi_index(tuple(np.indices(brain.shape) // CUBE_VOXELS), brain.shape)
    kept = np.bincount(cube[brain], minlength=cube.max() + 1) >= CUBE_VOXELS**3 / 2
    corners = np.transpose(np.unravel_index(np.flatnonzero(kept), brain.shape))
    return (np.cumsum(kept) * kept)[cube] * brain, [f"cube{x}x{y}x{z}" for x, y, z in corners]
