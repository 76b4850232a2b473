"""Slices through a head that stands as the template does, laid out side by side."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nipype_lbp.anatomy.volume import Grid, Volume

SAGITTAL, CORONAL, AXIAL = range(3)
# The box that is shown, in template mm.
LOW, HIGH = (-86, -130, -84), (86, 94, 96)
LABEL_MM = 16  # the empty band above each row

Sampler = Callable[[Grid], Volume]


@dataclass(frozen=True)
class Cut:
    """A plane across a world axis. Left, or the back of the head, is on the picture's left."""

    axis: int
    position: int

    @property
    def label(self) -> str:
        return f"{'xyz'[self.axis]} = {self.position}"

    @property
    def sides(self) -> str:
        return "PA" if self.axis == SAGITTAL else "LR"

    def grid(self, mm: float, depth: int = 1) -> Grid:
        """Planes, rows from the top and columns from the left. The middle plane is the cut."""
        across, up = (axis for axis in range(3) if axis != self.axis)
        affine = np.diag([0.0, 0, 0, 1])
        affine[self.axis, [0, 3]] = mm, self.position - mm * (depth // 2)
        affine[up, [1, 3]] = -mm, HIGH[up]
        affine[across, [2, 3]] = mm, LOW[across]
        rows, columns = (round((HIGH[axis] - LOW[axis]) / mm) for axis in (up, across))
        return Grid((depth, rows, columns), affine)


@dataclass(frozen=True)
class Mosaic:
    """Rows of cuts, sampled every `mm`."""

    rows: tuple[tuple[Cut, ...], ...]
    mm: float

    def tiles(self) -> Iterator[tuple[Cut, slice, slice]]:
        """Each cut, with the rows and the columns that it fills. Short rows are centred."""
        shapes = [[cut.grid(self.mm).shape[1:] for cut in row] for row in self.rows]
        widths = [sum(width for _, width in row) for row in shapes]
        top = 0
        band = round(LABEL_MM / self.mm)
        for row, own, row_width in zip(self.rows, shapes, widths, strict=True):
            top, left = top + band, (max(widths) - row_width) // 2
            for cut, (height, width) in zip(row, own, strict=True):
                yield cut, slice(top, top + height), slice(left, left + width)
                left += width
            top += max(height for height, _ in own)

    def sample(self, sampler: Sampler, depth: int = 1) -> np.ndarray:
        """One picture of all the cuts; with a `depth`, of their neighbouring planes too."""
        tiles = list(self.tiles())
        height, width = np.max([(rows.stop, columns.stop) for _, rows, columns in tiles], axis=0)
        planes = np.zeros((depth, height, width), np.float32)
        for cut, rows, columns in tiles:
            planes[:, rows, columns] = sampler(cut.grid(self.mm, depth)).data
        return planes if depth > 1 else planes[0]


def cuts(axis: int, positions: Sequence[int]) -> tuple[Cut, ...]:
    return tuple(Cut(axis, position) for position in positions)


# The lower cuts pass through the hippocampi.
POSITIONS = {AXIAL: (-34, -18, -2, 12, 26, 40, 54), CORONAL: (-56, -18, 14), SAGITTAL: (-26, 4, 26)}


def overview(mm: float, positions: dict[int, tuple[int, ...]] = POSITIONS) -> Mosaic:
    axial, coronal, sagittal = (cuts(axis, positions[axis]) for axis in (AXIAL, CORONAL, SAGITTAL))
    return Mosaic((axial, coronal + sagittal), mm)


def through(points: np.ndarray, weights: np.ndarray, mm: float) -> Mosaic:
    """An overview whose cuts share out the weight of some points, so that none of few is missed."""
    if not len(points):
        return overview(mm)
    positions = {}
    for axis, usual in POSITIONS.items():
        shares = (np.arange(len(usual)) + 0.5) / len(usual)
        levels = np.quantile(points[:, axis], shares, weights=weights, method="inverted_cdf")
        wanted = dict.fromkeys([*np.rint(levels).astype(int).tolist(), *usual])
        positions[axis] = tuple(sorted(list(wanted)[: len(usual)]))
    return overview(mm, positions)
