import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from nipype_lbp.anatomy.resample import coarsen, resample, smooth
from nipype_lbp.anatomy.volume import Grid, Volume, move_points
from tests.anatomy.phantoms import centres, pose

shapes = st.tuples(*[st.integers(1, 14)] * 3)


@given(shapes, st.integers(0, 999), st.sampled_from([0, 1]))
def test_resampling_agrees_with_scipy(shape, seed, order):
    random = np.random.default_rng(seed)
    first, second, matrix = (
        pose(random.uniform(-20, 20, 3), random.normal(size=3), random.uniform(0.7, 1.5, 3))
        for _ in range(3)
    )
    volume, grid = Volume(random.random(shape), first), Grid((9, 8, 7), second)
    at = move_points(np.linalg.inv(first) @ matrix, centres(grid))
    wanted = ndimage.map_coordinates(volume.data, at.T, order=order, mode="nearest").T
    wanted[((at < -0.5) | (at >= np.array(shape) - 0.5)).any(axis=-1)] = np.nan
    found = resample(volume, grid, matrix, order=order, fill=np.nan)
    np.testing.assert_allclose(found.data, wanted, atol=1e-5)


@given(st.integers(1, 9), st.integers(0, 999), st.booleans())
def test_a_warp_of_any_number_of_channels_agrees_with_scipy(channels, seed, field_on_grid):
    random = np.random.default_rng(seed)
    volume = Volume(random.random((9, 12, 11, channels)), np.diag([2.0, 3, 2, 1]))
    # A plane of this grid is longer than one of the kernel's runs.
    grid = Grid((3, 23, 19), pose(random.uniform(-9, 9, 3), (4, 2, 2)))
    bend = random.normal(0, 0.1, (3, 3))
    lattice = grid if field_on_grid else grid.padded(6).with_spacing(2.5)
    shift = Volume((centres(lattice) @ bend).astype(np.float32), lattice.affine)
    at = move_points(np.linalg.inv(volume.affine), centres(grid) + centres(grid) @ bend)
    wanted = np.stack(
        [
            ndimage.map_coordinates(part, at.T, order=1, mode="nearest").T
            for part in np.moveaxis(volume.data, 3, 0)
        ],
        axis=-1,
    )
    beyond = np.maximum(-0.5 - at, at + 0.5 - volume.grid.shape).max(axis=-1)
    wanted[beyond > 0] = -7
    clear = np.abs(beyond) > 1e-4
    found = resample(volume, grid, shift=shift, fill=-7).data
    np.testing.assert_allclose(found[clear], wanted[clear], atol=1e-4)


@pytest.mark.parametrize("parts", [1, 2, 6])
def test_a_shift_must_hold_three_numbers_a_voxel(parts):
    volume = Volume(np.ones((6, 6, 6)), np.eye(4))
    with pytest.raises(ValueError, match="shape"):
        resample(volume, volume.grid, shift=Volume(np.zeros((6, 6, 6, parts)), np.eye(4)))


def test_the_last_voxel_reads_nothing_beyond_it():
    data = np.ones((2, 3, 3))
    data[1, 0], data[:, :, 0] = np.nan, np.nan
    corner = Grid((1, 1, 1), pose((0, 0, 0), (0, 2.25, 2.25)))
    assert resample(Volume(data, np.eye(4)), corner).data.item() == 1


def test_smoothing_crosses_tiles_and_leaves_its_input_alone():
    data = np.random.default_rng(0).random((9, 31, 301), np.float32)
    before = data.copy()
    found = smooth(Volume(data, np.eye(4)), 2 * 2.354820045).data
    np.testing.assert_allclose(found, ndimage.gaussian_filter(before, 2, mode="nearest"), atol=1e-5)
    np.testing.assert_array_equal(data, before)


def test_flat_stays_exactly_flat_and_labels_keep_their_type():
    grid = Grid((6, 6, 6), pose((10, 20, 30), (8, 8, 8)))
    flat = resample(Volume(np.full((20, 20, 20), 0.1, np.float32), np.eye(4)), grid)
    assert (flat.data == np.float32(0.1)).all()
    labels = resample(Volume(np.full((20, 20, 20), 2**40 + 1), np.eye(4)), grid, order=0)
    assert (labels.data == 2**40 + 1).all()


@given(shapes, st.tuples(*[st.sampled_from([0, 1, 4, 9])] * 3), st.sampled_from([(), (3,)]))
def test_smoothing_agrees_with_scipy(shape, fwhm, frames):
    data = np.random.default_rng(0).random((*shape, *frames))
    sigmas = np.array(fwhm) / 2.354820045 / [1, 2, 0.5]
    wanted = ndimage.gaussian_filter(data, sigmas, mode="nearest", axes=(0, 1, 2))
    found = smooth(Volume(data, np.diag([1, 2, 0.5, 1])), fwhm)
    np.testing.assert_allclose(found.data, wanted, atol=1e-5)


@pytest.mark.parametrize("voxel_mm", [(1, 1, 1), (0.7, 1.2, 4)])
def test_coarsening_moves_nothing(voxel_mm):
    grid = Grid((40, 40, 40), pose((5, 10, 15), (3, 2, 1), np.array(voxel_mm)))
    small = coarsen(Volume(centres(grid) @ [1, 2, 3], grid.affine), 2)
    assert small.grid.voxel_mm.min() > 1.7
    inner = (slice(3, -3),) * 3
    np.testing.assert_allclose(small.data[inner], centres(small.grid)[inner] @ [1, 2, 3], atol=0.01)
