"""Moving images between grids, and blurring them."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from nipype_lbp.anatomy.convolution import convolve
from nipype_lbp.anatomy.interpolation import Placement, linear, nearest
from nipype_lbp.anatomy.volume import Grid, Volume
from nipype_lbp.compiled import check_shapes, in_threads, kernel_input

FWHM_PER_SIGMA = float(np.sqrt(8 * np.log(2)))


def resample(
    volume: Volume,
    grid: Grid,
    matrix: np.ndarray | None = None,
    *,
    order: int = 1,
    fill: float = 0,
    shift: Volume | None = None,
) -> Volume:
    """`volume` on `grid`. `matrix` takes the grid's world to the volume's.

    Order 1 is linear and gives float32; order 0 takes the nearest voxel and keeps the dtype. The
    volume ends half a voxel past its outer centres, and `fill` lies beyond. A fourth axis is kept.
    `shift` is a field of vectors that lies in the grid's world and is added after `matrix`.
    """
    if order not in (0, 1):
        raise ValueError(f"order must be 0 or 1, not {order}")
    if math.prod(volume.grid.shape) >= 2**31:
        raise ValueError(f"{volume.grid.shape} voxels are too many to index in 32 bits")
    to_voxels = np.linalg.inv(volume.affine)
    to_source = to_voxels @ (grid.affine if matrix is None else matrix @ grid.affine)
    field, to_field = np.empty((0, 0, 0, 3)), np.empty((0, 0))
    if shift is not None:
        field = turned(shift, to_voxels).data
        # Stricter than `==` of grids, whose tolerance would move the field.
        if shift.grid.shape != grid.shape or not np.array_equal(shift.affine, grid.affine):
            to_field = np.linalg.inv(shift.affine) @ grid.affine
    js, ks = np.indices(grid.shape[1:], float).reshape(2, -1)
    placement = Placement(
        kernel_input(to_source, float), kernel_input(field), kernel_input(to_field, float), js, ks
    )
    source, shape = volume.data, (*grid.shape, *volume.data.shape[3:])
    if order == 0:
        found = np.empty((grid.shape[0], len(js)), np.int32)
        in_threads(partial(nearest, np.array(source.shape[:3]), placement, found), len(found))
        rows = source.reshape(-1, *source.shape[3:])
        padded = np.concatenate([rows, np.full_like(rows[:1], fill)])
        return Volume(padded[found].reshape(shape), grid.affine)
    values = kernel_input(source.reshape(*source.shape[:3], -1))
    out = np.empty((grid.shape[0], len(js) * values.shape[3]), np.float32)
    in_threads(partial(linear, values, placement, float(fill), out), len(out))
    return Volume(out.reshape(shape), grid.affine)


def turned(vectors: Volume, matrix: np.ndarray) -> Volume:
    """A field with the linear part of a 4x4 matrix applied to each vector."""
    check_shapes((vectors.data, (*vectors.grid.shape, 3)))
    rows = vectors.data.reshape(-1, 3) @ np.ascontiguousarray(matrix[:3, :3].T, np.float32)
    return Volume(rows.reshape(vectors.data.shape), vectors.affine)


def smooth(volume: Volume, fwhm_mm: float | Sequence[float] | np.ndarray) -> Volume:
    """Gaussian blur, with one width or one an axis. Edge voxels continue outwards."""
    data = np.ascontiguousarray(volume.data, np.float32)
    out = np.empty_like(data)
    sigmas = np.asarray(fwhm_mm) / FWHM_PER_SIGMA / volume.grid.voxel_mm
    for axis, sigma in enumerate(sigmas):
        reach = int(4 * sigma + 0.5)
        if reach:
            weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
            half = (weights / weights.sum())[reach:].astype(np.float32)
            convolve(kernel_input(data), axis, half, out)
            data = out
    return Volume(out if data is out else data.copy(), volume.affine)


def coarsen(volume: Volume, mm: float) -> Volume:
    """A copy without aliasing, whose voxels measure at least `mm` along each axis."""
    voxel_mm = volume.grid.voxel_mm
    blocks = np.maximum(np.floor(mm / voxel_mm + 0.1), 1).astype(int)
    blocks = np.minimum(blocks, np.maximum(np.array(volume.grid.shape) // 2, 1))
    # Means of whole blocks do most of the shrinking, at a fraction of the cost of a blur.
    data = np.asarray(volume.data, np.float32)
    for axis, block in enumerate(blocks.tolist()):
        if block > 1:
            along = np.moveaxis(data, axis, 0)
            end = len(along) // block * block
            total = sum((along[k:end:block] for k in range(1, block)), along[:end:block])
            data = np.moveaxis(total / block, 0, axis)
    inner = np.diag([*blocks, 1.0])
    inner[:3, 3] = (blocks - 1) / 2
    small = Volume(np.ascontiguousarray(data), volume.affine @ inner)
    reached = small.grid.voxel_mm
    if reached.min() > 0.85 * mm:
        return small
    wanted = np.maximum(reached, mm)
    return resample(smooth(small, np.sqrt(wanted**2 - reached**2)), small.grid.with_spacing(wanted))
