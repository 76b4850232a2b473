"""Kale 2024: statistics of the stationary wavelet bands of a slice's LBP image."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from nipype_lbp.methods.base import Method

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from nipype_lbp.methods.scan import Scan

SIDE = 256
CENTRE_Y_MM = -18
# The degrees and the pixels by which each augmented copy is turned and shifted.
MOVES = ((5.0, (4, -3)), (-5.0, (-4, 3)))


@dataclass(frozen=True, kw_only=True)
class LbpSwt(Method):
    key = "lbpswt"
    modalities = ("T1w",)
    reference = (
        "Kale VV, Shah P, Sekhar R, Sonawane CR, Pandey A, Nandan D (2024). Combining local binary "
        "pattern with stationary wavelet transform for multiclass classification of brain "
        "disorders. doi:10.18280/jesa.570626"
    )

    statistic: Literal["sd", "energy", "entropy"] = "sd"
    levels_mm: tuple[float, ...] = (-20.0, -5.0, 10.0, 25.0, 40.0)
    augment: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(all(-60 <= z <= 70 for z in self.levels_mm), "levels_mm lie from -60 to 70")

    @property
    def copies(self) -> int:
        return len(MOVES) if self.augment else 0

    def extract(self, scan: Scan) -> dict[str, float]:
        import numpy as np

        from nipype_lbp.anatomy.volume import Grid

        slices = []
        for z in self.levels_mm:
            affine = np.eye(4)
            affine[:3, 3] = -SIDE // 2, CENTRE_Y_MM - SIDE // 2, z
            grid = Grid((SIDE, SIDE, 1), affine)
            brain = scan.map("brain_mask").sample("affine", grid) >= 0.5
            # As a picture is stored: the first row is anterior.
            slices.append(np.rot90((scan.image.sample("affine", grid) * brain)[:, :, 0]))
        return self.from_slices(slices)

    def from_slices(self, slices: list[NDArray[Any]]) -> dict[str, float]:
        """The features of 256×256 images, averaged."""
        import numpy as np

        from nipype_lbp import texture

        features: dict[str, float] = {}
        for copy in range(self.copies + 1):
            images = [_moved(image, *MOVES[copy - 1]) for image in slices] if copy else slices
            values = [
                texture.swt_statistics(texture.square_lbp(image), statistic=self.statistic)
                for image in images
            ]
            prefix = f"copy{copy}_" if copy else ""
            names = [f"{prefix}{band}_{self.statistic}" for band in texture.swt_band_names()]
            features.update(zip(names, np.mean(values, axis=0), strict=True))
        return features

    def estimator(self) -> Any:
        from nipype_lbp.learning import BayesianNetwork

        return BayesianNetwork()

    def description(self) -> str:
        augmented = " Two turned and shifted copies joined each training image." * self.augment
        return (
            "The 3×3 LBP image of each 256×256 axial slice went through eight levels of the "
            f"stationary sym2 wavelet transform. The {self.statistic} of each of the 32 bands, "
            "averaged over a scan's slices, fed a network with one hidden layer and Bayesian "
            f"regularisation (Kale 2024).{augmented}"
        )


def _moved(image: NDArray[Any], degrees: float, shift: tuple[int, int]) -> NDArray[Any]:
    from scipy import ndimage

    turned = ndimage.rotate(image.astype("float32"), degrees, reshape=False, order=1)
    return ndimage.shift(turned, shift, order=0)
