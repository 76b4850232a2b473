"""The pixels and weights of bilinear samples on a circle."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# scikit-image rounds the places of its samples to five decimals.
_PARTS = 100_000


class Circle(NamedTuple):
    """Samples that fall on one pixel, then those between two, then those between four.

    `counts` says how many there are of each, and `bits` has each one's bit. The rest have an entry
    a pixel. `weights` sum to 1 in each sample. `whole_weights` are in the same proportions and
    were not rounded, so that a tie stays a tie. `steps` ends with the centre.
    """

    counts: tuple[int, int, int]
    bits: NDArray[np.uint32]
    weights: NDArray[np.floating]
    whole_weights: NDArray[np.float64]
    steps: NDArray[np.intp]


@lru_cache
def make_circle(points: int, radius: float) -> Circle:
    samples = [
        [
            ((row, column, 0), row_share * column_share)
            for row, row_share in _shares(-radius * np.sin(angle))
            for column, column_share in _shares(radius * np.cos(angle))
        ]
        for angle in 2 * np.pi * np.arange(points) / points
    ]
    sizes = [len(pixels) for pixels in samples]
    order = np.argsort(sizes, kind="stable")
    steps, shares = zip(*(pixel for index in order for pixel in samples[index]), strict=True)
    return Circle(
        counts=(sizes.count(1), sizes.count(2), sizes.count(4)),
        bits=(2.0**order).astype(np.uint32),
        weights=np.array(shares) / _PARTS**2,
        whole_weights=np.array(shares) * 2.0**-34,
        steps=np.array([*steps, (0, 0, 0)]),
    )


def _shares(place: float) -> list[tuple[int, int]]:
    """The one or two pixels round a place on an axis, with their shares out of `_PARTS`."""
    below, part = divmod(round(place * _PARTS), _PARTS)
    return [(below, _PARTS - part), (below + 1, part)] if part else [(below, _PARTS)]
