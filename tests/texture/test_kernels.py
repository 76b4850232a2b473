"""Every kernel against the plain formulas, on whole arrays, borders included."""

from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from skimage.feature import local_binary_pattern

from nipype_lbp import compiled, texture
from nipype_lbp.errors import InputError
from tests.texture import formulas

SCALES = [(8, 1), (12, 2), (16, 4)]
DTYPES = ["?", "u1", "i2", ">u2", "i4", "i8", "u8", "f2", "f4", ">f4", "f8"]
LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "permuted": lambda array: array.transpose(1, 2, 0).copy().transpose(2, 0, 1),
    "strided": lambda array: array.repeat(2, axis=1)[:, ::2],
    "reversed": lambda array: array[::-1, :, ::-1].copy()[::-1, :, ::-1],
}


def noise(shape, dtype="f4", seed=0):
    """Values over the whole range of an integer dtype."""
    generator, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        return generator.normal(size=shape).astype(dtype)
    if dtype.kind == "b":
        return generator.random(shape) < 0.5
    limits, native = np.iinfo(dtype), dtype.newbyteorder("=")
    return generator.integers(limits.min, limits.max, shape, native, endpoint=True).astype(dtype)


def tied(shape, dtype="f4"):
    return np.random.default_rng(1).integers(3, size=shape).astype(dtype)


def assert_circular(image, points, radius, exact=None):
    """The formulas round nothing if they get the image as `exact` integers."""
    exact = image if exact is None else exact
    codes, variance = texture.circular_lbp_and_variance(image, points, radius)
    assert_array_equal(codes, formulas.circular_lbp(exact, points, radius))
    tolerance = 2e-5 if variance.dtype == np.float32 else 1e-11
    assert_allclose(variance, formulas.local_variance(exact, points, radius), rtol=tolerance)


def assert_all_kernels(volume):
    for radius in (1, 2):
        assert_array_equal(texture.lbp6(volume, radius), formulas.lbp6(volume, radius))
    assert_array_equal(texture.lbp18(volume), formulas.lbp18(volume))
    assert_array_equal(texture.lbp_top(volume), formulas.lbp_top(volume))
    for scale in SCALES:
        assert_circular(volume, *scale)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("make", [noise, tied])
def test_every_dtype(make, dtype):
    assert_all_kernels(make((5, 7, 9), dtype))


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 1, 3), (1, 40, 1), (37, 5, 3), (3, 11, 67)])
def test_every_layout_and_size(layout, shape):
    assert_all_kernels(layout(noise(shape)))
    assert_all_kernels(layout(tied(shape)))


@given(arrays("i2", array_shapes(min_dims=3, max_dims=3, max_side=6)))
def test_any_small_volume(volume):
    assert_all_kernels(volume)


@given(st.integers(1, 32), st.floats(0.3, 6), st.sampled_from([noise, tied]))
def test_any_circle(points, radius, make):
    image = make((9, 13))
    assert_array_equal(
        texture.circular_lbp(image, points, radius), formulas.circular_lbp(image, points, radius)
    )
    assert_allclose(
        texture.local_variance(image, points, radius),
        formulas.local_variance(image, points, radius),
        rtol=1e-4,
        atol=1e-5,
    )


@pytest.mark.parametrize(
    ("dtype", "base"), [("i4", 2**24), ("i8", 2**40), ("i8", -(2**62)), ("u8", 2**63), ("f8", 1e15)]
)
def test_small_steps_between_large_values_are_kept(dtype, base):
    volume = tied((9, 6, 5), dtype)
    volume[6:] += np.array(base, dtype)
    assert_all_kernels(volume)


@given(st.sampled_from(["f4", "f8"]), st.floats(0, 15), st.floats(0, 15), st.integers(0, 99))
def test_variance_keeps_its_digits_beside_an_offset_and_lone_spikes(dtype, offset, spike, seed):
    image = 100 * noise((11, 40), "f8", seed) + 10**offset
    image[5, ::13] += 10**spike
    image = image.round().astype(dtype)
    for scale in SCALES:
        assert_circular(image, *scale, exact=image.astype("i8"))


@given(st.sampled_from(["f4", "f8"]), st.sampled_from([noise, tied]), st.floats(-1e6, 1e6))
def test_each_map_is_the_same_alone(dtype, make, offset):
    image = (make((11, 70, 3), "f8") * 0.731 + offset).astype(dtype)
    for scale in SCALES:
        codes, variance = texture.circular_lbp_and_variance(image, *scale)
        assert_array_equal(texture.circular_lbp(image, *scale), codes)
        assert_array_equal(texture.local_variance(image, *scale), variance)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_memory_order_changes_no_bit(dtype):
    volume = 100 + 10 * noise((30, 31, 32), dtype)
    volume[noise(volume.shape, seed=1) > 2.3] = 1e4
    volume[noise(volume.shape, seed=2) > 3] = np.nan
    for scale in SCALES:
        one, other = (texture.local_variance(np.array(volume, order=o), *scale) for o in "CF")
        assert_array_equal(one, other)


@pytest.mark.parametrize("gain", [1e-42, 1, 1e30])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_near_ties_are_decided_as_in_double_precision(gain, offset):
    rows, columns = np.indices((40, 70))
    ramp = (rows - columns) * 1000 + tied((40, 70)) / 128
    image = ((ramp + offset) * gain).astype("f4")
    for scale in SCALES:
        assert_array_equal(
            texture.circular_lbp(image, *scale), formulas.circular_lbp(image, *scale)
        )


@pytest.mark.parametrize("power", [-1050, -1000, -200, 200, 1021])
def test_doubles_of_any_size_have_the_same_codes(power):
    image = tied((20, 70), "f8") + noise((20, 70), "?") / 4
    for scale in SCALES:
        expected = formulas.circular_lbp(image, *scale)
        assert_array_equal(texture.circular_lbp(image * 2.0**power, *scale), expected)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("value", "like"), [(np.inf, 1e30), (-np.inf, -1e30), (np.nan, -1e30), (-np.nan, -1e30)]
)
def test_an_infinite_sample_is_compared_and_nan_sets_no_bit(dtype, value, like):
    image = noise((20, 70), dtype)
    odd = np.arange(image.size).reshape(image.shape) == 730
    for scale in SCALES:
        codes = texture.circular_lbp(np.where(odd, value, image), *scale)
        expected = formulas.circular_lbp(np.where(odd, like, image), *scale)
        assert_array_equal(codes[~odd], expected[~odd])


@pytest.mark.parametrize("value", [0, 0.1, -7.3e11, np.float32(0.3)])
def test_flat_patch_gives_all_ones_and_no_variance(value):
    flat = np.full((6, 7, 5), value)
    for points, radius in [*SCALES, (7, 1.5)]:
        assert (texture.circular_lbp(flat, points, radius) == 2**points - 1).all()
        assert not texture.local_variance(flat, points, radius).any()
    assert (texture.lbp6(flat) == 10).all()


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize(("points", "radius"), [*SCALES, (24, 3), (5, 1.5)])
def test_agrees_with_scikit_image(points, radius):
    image, inside = noise((50, 61), "f8"), (slice(5, -5),) * 2
    for ours, theirs in [("default", "default"), ("ri", "ror"), ("riu2", "uniform")]:
        expected = local_binary_pattern(image, points, radius, theirs)
        codes = texture.circular_lbp(image, points, radius, ours)
        assert_array_equal(codes[inside], expected[inside])
    expected = local_binary_pattern(image, points, radius, "var")
    assert_allclose(texture.local_variance(image, points, radius)[inside], expected[inside], 1e-9)


@pytest.mark.parametrize("mapping", ["ri", "riu2"])
@pytest.mark.parametrize("points", [1, 5, 12, 17, 32])
def test_mappings(mapping, points):
    image = noise((12, 12)).cumsum(axis=0)
    expected = formulas.labels(formulas.circular_lbp(image, points, 2), points, mapping)
    assert_array_equal(texture.circular_lbp(image, points, 2, mapping), expected)


def test_lbp18_codings():
    uniform = [code for code in range(2**18) if formulas.label(code, 18, "riu2") < 19]
    assert len(uniform) + 1 == texture.LBP18_BINS["uniform"] == 309
    codes = [*uniform, 0b101, 0b110011]
    cubes = np.zeros((len(codes), 3, 3, 3), "f4")
    for bit, step in enumerate(formulas.PATH):
        cubes[(slice(None), *np.add(step, 1))] = (np.array(codes) >> bit & 1) - 0.5
    volume, centres = cubes.reshape(-1, 3, 3), np.s_[1::3, 1, 1]
    assert texture.lbp18(volume)[centres].tolist() == codes
    assert texture.lbp18(volume, "uniform")[centres].tolist() == [*range(308), 308, 308]
    assert_array_equal(texture.lbp18(volume, "riu2")[centres], formulas.labels(codes, 18, "riu2"))


def test_lbp6_groups_have_the_papers_sizes():
    cubes = np.zeros((64, 3, 3, 3), "f4")
    for bit, step in enumerate(formulas.FACES):
        cubes[(slice(None), *np.add(step, 1))] = (np.arange(64) >> bit & 1) - 0.5
    groups = texture.lbp6(cubes.reshape(-1, 3, 3))[1::3, 1, 1]
    assert np.bincount(groups).tolist() == [0, 1, 6, 3, 12, 12, 8, 3, 12, 6, 1]


def test_lbp6_has_the_symmetries_of_the_cube():
    volume = tied((5, 6, 7))
    groups = texture.lbp6(volume)
    for axes, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        flip = tuple(slice(None, None, sign) for sign in signs)
        assert_array_equal(texture.lbp6(volume.transpose(axes)[flip]), groups.transpose(axes)[flip])


def test_square_lbp_is_a_plane_of_lbp_top():
    volume = noise((6, 7, 8))
    for axis, codes in enumerate(formulas.lbp_top(volume)):
        assert_array_equal(texture.square_lbp(volume.take(2, axis)), codes.take(2, axis))


def test_nan_reaches_no_voxel_of_the_interior():
    clean = noise((20, 21, 3))
    holed = clean.copy()
    holed[10, 9] = np.nan
    for points, radius in SCALES:
        inside = texture.interior(np.isfinite(holed), (radius, radius, 0))
        for function in (texture.circular_lbp, texture.local_variance):
            expected = function(clean, points, radius)[inside]
            assert_array_equal(function(holed, points, radius)[inside], expected)
        assert np.isnan(texture.local_variance(holed, points, radius)[10, 9 - radius]).all()


@pytest.mark.parametrize("order", "CF")
def test_threads_change_nothing(monkeypatch, order):
    monkeypatch.setattr(compiled.numba, "get_num_threads", lambda: 3)
    volume = np.asarray(tied((11, 9, 10), "f8"), order=order)
    assert_all_kernels(volume)
    volume[-1, -1, -1] = 0.1  # Only the last thread meets a value that float32 cannot hold.
    assert_all_kernels(volume)


@pytest.mark.parametrize("shape", [(0, 3, 3), (3, 0, 3), (3, 3, 0)])
def test_empty_arrays(shape):
    empty = np.zeros(shape, "f4")
    results = [texture.lbp6(empty), texture.lbp18(empty), *texture.lbp_top(empty)]
    results += texture.circular_lbp_and_variance(empty, 8, 1)
    assert {result.shape for result in results} == {shape}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: texture.circular_lbp(x, 0, 1), "points must be a whole number from 1 to 32"),
        (lambda x: texture.circular_lbp(x, 33, 1), "points"),
        (lambda x: texture.circular_lbp(x, 8.5, 1), "points"),
        (lambda x: texture.circular_lbp(x, 8, 0), "radius must be above 0"),
        (lambda x: texture.local_variance(x, 8, np.nan), "radius"),
        (lambda x: texture.local_variance(x, 8, 1e9), "at most 64"),
        (lambda x: texture.circular_lbp(x, 8, 1, "ror"), "one of default, ri, riu2"),
        (lambda x: texture.circular_lbp(x[0, 0], 8, 1), "must be 2D or 3D"),
        (lambda x: texture.lbp6(x, 1.5), "radius must be a whole number"),
        (lambda x: texture.lbp6(x[0]), "must be 3D"),
        (lambda x: texture.lbp18(x, "ri"), "one of default, uniform, riu2"),
        (lambda x: texture.lbp_top(x + 1j), "real numbers"),
        (lambda x: texture.square_lbp(x), "must be 2D"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call(np.zeros((4, 4, 4)))
