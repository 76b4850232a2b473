"""The kernel of `smooth`: a symmetric filter along one axis."""

import math
from functools import partial

import numpy as np

from nipype_lbp.compiled import copy_run, in_threads, kernel
from nipype_lbp.lanes import block_size, load, put

# Columns filtered together. With the rows that the filter spans, they stay in the cache.
_TILE = 288


def convolve(data: np.ndarray, axis: int, weights: np.ndarray, out: np.ndarray) -> None:
    """`weights` run from the centre outwards. Both arrays are C-ordered float32, and may be one."""
    shape = math.prod(data.shape[:axis]), data.shape[axis], math.prod(data.shape[axis + 1 :])
    abreast = math.ceil(shape[2] / _TILE)
    work = partial(_tiles, data.ravel(), shape, abreast, weights, out.ravel())
    in_threads(work, shape[0] * abreast)


@kernel
def _tiles(
    data: np.ndarray,
    shape: tuple[int, int, int],
    abreast: int,
    weights: np.ndarray,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    _, rows, columns = shape
    reach, block = len(weights) - 1, block_size(out)
    padded = np.zeros((rows + 2 * reach) * min(columns, _TILE) + 2 * block, np.float32)
    result = np.empty_like(padded)
    for tile in range(start, stop):
        layer, across = divmod(tile, abreast)
        first, width = layer * rows * columns + across * _TILE, min(columns - across * _TILE, _TILE)
        pad = reach * width
        pieces, length = (1, rows * width) if width == columns else (rows, width)
        for piece in range(pieces):
            copy_run(data, first + piece * columns, padded, pad + piece * width, length)
        for row in range(reach):
            copy_run(padded, pad, padded, row * width, width)
            copy_run(padded, pad + (rows - 1) * width, padded, pad + (rows + row) * width, width)
        for at in range(pad, pad + rows * width, 2 * block):
            # Two sums, so that neither waits for its last addition.
            one, two = load(padded, at) * weights[0], load(padded, at + block) * weights[0]
            for tap in range(1, reach + 1):
                before, after, weight = at - tap * width, at + tap * width, weights[np.uint64(tap)]
                one = one + (load(padded, before) + load(padded, after)) * weight
                two = two + (load(padded, before + block) + load(padded, after + block)) * weight
            put(result, at, one)
            put(result, at + block, two)
        for piece in range(pieces):
            copy_run(result, pad + piece * width, out, first + piece * columns, length)
