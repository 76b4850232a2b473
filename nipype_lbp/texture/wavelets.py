"""Bhasin's 3D discrete wavelet transform and Kale's 2D stationary one, through PyWavelets."""

from collections.abc import Callable, Iterator

import numpy as np
import pywt
from numpy.typing import ArrayLike, NDArray

from nipype_lbp.errors import InputError
from nipype_lbp.texture.checks import check_choice, real_array, whole_number
from nipype_lbp.texture.summaries import entropy

_SWT_STATISTICS: dict[str, Callable[[NDArray], float]] = {
    "sd": np.std,
    "energy": lambda band: np.mean(band * band),
    "entropy": lambda band: entropy(band * band),
}
# PyWavelets tabulates some filters to twelve digits, so a band that should be flat is not quite.
_ROUNDING = 1e-9


def dwt_details(volume: ArrayLike, wavelet: str = "db2") -> dict[str, NDArray[np.float64]]:
    """The seven detail bands of one level, with the volume mirrored at its edges.

    A band's name has a letter an axis: `a` for approximation and `d` for detail.

    >>> list(dwt_details(np.zeros((8, 8, 8))))
    ['aad', 'ada', 'add', 'daa', 'dad', 'dda', 'ddd']
    """
    bands = pywt.dwtn(_finite(volume, "volume", 3), _wavelet(wavelet), mode="symmetric")
    return {name: bands[name] for name in sorted(bands) if name != "aaa"}


def dwt_region(mask: ArrayLike, wavelet: str = "db2") -> NDArray[np.bool_]:
    """A mask on the grid of `dwt_details`.

    A coefficient is inside if at least half of the 2×2×2 voxels in the middle of its support are.
    """
    inside = real_array(mask, "mask", (3,)) != 0
    length = _wavelet(wavelet).dec_len
    shape = [pywt.dwt_coeff_len(side, length, "symmetric") for side in inside.shape]
    before = length // 2 - 1
    margins = [
        (before, 2 * new - old - before) for new, old in zip(shape, inside.shape, strict=True)
    ]
    votes = np.pad(inside, margins).view(np.uint8)
    votes = votes[::2] + votes[1::2]
    votes = votes[:, ::2] + votes[:, 1::2]
    return votes[..., ::2] + votes[..., 1::2] >= 4


def swt_band_names(levels: int = 8) -> list[str]:
    """The order of `swt_statistics`, finest level first.

    >>> swt_band_names(1)
    ['approximation1', 'horizontal1', 'vertical1', 'diagonal1']
    """
    kinds = ("approximation", "horizontal", "vertical", "diagonal")
    return [f"{kind}{level}" for level in range(1, levels + 1) for kind in kinds]


def swt_statistics(
    image: ArrayLike, *, wavelet: str = "sym2", levels: int = 8, statistic: str = "sd"
) -> NDArray[np.float64]:
    """One number for each of the four bands of each level. The image is taken as periodic.

    `energy` is the mean square, and `entropy` is that of the squares scaled to sum 1, in bits.
    A band that varies only by rounding counts as flat.

    >>> swt_statistics(np.ones((4, 4)), levels=1, statistic="energy").round(6).tolist()
    [4.0, 0.0, 0.0, 0.0]
    """
    check_choice(statistic, "statistic", _SWT_STATISTICS)
    levels = whole_number(levels, "levels", 1, 16)
    pixels = _finite(image, "image", 2)
    if any(side % 2**levels for side in pixels.shape):
        raise InputError(
            f"{levels} levels need sides that are multiples of {2**levels}, not {pixels.shape}"
        )
    values = []
    for approximation, details in _swt_levels(pixels, _wavelet(wavelet), levels):
        noise = _ROUNDING * np.abs(approximation).max()
        for band in (approximation, *details):
            if np.ptp(band) > noise:
                values.append(_SWT_STATISTICS[statistic](band))
            else:
                level = band.mean() if band is approximation and statistic != "sd" else 0.0
                values.append(_SWT_STATISTICS[statistic](np.full(band.shape, level)))
    return np.array(values)


def _swt_levels(
    image: NDArray, wavelet: pywt.Wavelet, levels: int
) -> Iterator[tuple[NDArray, list[NDArray]]]:
    """What `pywt.swt2` gives, finest first, without multiplying by the zeros between its taps."""
    rows, columns = image.shape
    for step in 2 ** np.arange(levels):
        phases = image.reshape(rows // step, step, columns // step, step)
        (bands,) = pywt.swtn(phases, wavelet, 1, axes=(0, 2))
        image, *details = (bands[name].reshape(rows, columns) for name in ("aa", "da", "ad", "dd"))
        yield image, details


def _wavelet(name: str) -> pywt.Wavelet:
    check_choice(name, "wavelet", pywt.wavelist(kind="discrete"))
    return pywt.Wavelet(name)


def _finite(values: ArrayLike, name: str, dimensions: int) -> NDArray[np.float64]:
    array = real_array(values, name, (dimensions,))
    if not array.size or not np.isfinite(array).all():
        raise InputError(f"{name} is empty, or holds NaN or infinity")
    return array.astype(np.float64, copy=False)
