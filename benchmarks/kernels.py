"""The LBP kernels on whole heads, beside other libraries and vectorised NumPy."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from warnings import catch_warnings

import numba
import numpy as np
from skimage.feature import local_binary_pattern

from benchmarks.common import Row, cpu_seconds, not_run, wall_seconds
from nipype_lbp import texture
from nipype_lbp.anatomy import template
from tests.texture import formulas

SCALES = ((8, 1), (12, 2), (16, 4))
REPEATS = 5
CIRCULAR = "Circular LBP with variance"


@contextmanager
def threads(count: int) -> Iterator[None]:
    before = numba.get_num_threads()
    numba.set_num_threads(count)
    try:
        yield
    finally:
        numba.set_num_threads(before)


def volumes(quick: bool) -> Iterator[tuple[str, np.ndarray]]:
    """The template's head with Rician noise, stored in several ways."""
    head = template.whole_head().data
    noise = np.random.default_rng(0).normal(0, 20, (2, *head.shape))
    scan = np.hypot(head * (1000 / head.max()) + noise[0], noise[1])
    yield "float32, C order", np.ascontiguousarray(scan, np.float32)
    yield "float32, Fortran order", np.asfortranarray(scan, np.float32)
    if not quick:
        yield "float32 at 2 mm", np.asfortranarray(scan[::2, ::2, ::2], np.float32)
        yield "int16, Fortran order", np.asfortranarray(scan, np.int16)
        yield "uint8, C order", np.ascontiguousarray(scan / 5, np.uint8)
        yield "float64 from an int16 file", np.asfortranarray(scan.round())
        yield "float64 from a scaled int16 file", np.asfortranarray(scan.round() * 0.731)
        yield "float64 with all its digits", np.ascontiguousarray(scan)


def ours(volume: np.ndarray) -> None:
    for points, radius in SCALES:
        texture.circular_lbp_and_variance(volume, points, radius, "ri")


def ours_in_two_calls(volume: np.ndarray) -> None:
    for points, radius in SCALES:
        texture.circular_lbp(volume, points, radius, "ri")
        texture.local_variance(volume, points, radius)


def by_slices(function, volume: np.ndarray, every: int) -> float:
    """CPU seconds for the whole volume, from some of its slices."""
    slices = np.moveaxis(volume, 2, 0)[::every]
    with catch_warnings(action="ignore"):
        seconds = cpu_seconds(
            lambda: [function(plane, *scale) for plane in slices for scale in SCALES], REPEATS
        )
    return seconds * volume.shape[2] / len(slices)


def scikit_image(plane: np.ndarray, points: int, radius: int) -> None:
    local_binary_pattern(plane, points, radius, "ror")
    local_binary_pattern(plane, points, radius, "var")


def mahotas(plane: np.ndarray, points: int, radius: int) -> None:
    from mahotas.features.lbp import lbp_transform

    lbp_transform(plane, radius, points)


def fastlbp(plane: np.ndarray, points: int, radius: int) -> None:
    from fastlbp.lbp import uniform_lbp_uint8

    uniform_lbp_uint8(np.ascontiguousarray(plane), points, radius)


def circular(name: str, volume: np.ndarray, every: int) -> Iterator[Row]:
    work, part = f"{CIRCULAR}: {name}", f"peer on 1 slice in {every}"
    seconds = cpu_seconds(partial(ours, volume), REPEATS)
    peer = by_slices(scikit_image, volume, every)
    yield Row(work, "scikit-image", seconds, peer, 50, part)
    if name in ("float32, C order", "float64 from an int16 file", "float64 with all its digits"):
        twice = cpu_seconds(partial(ours_in_two_calls, volume), REPEATS)
        yield Row(f"{work}, in two calls", "scikit-image", twice, peer, 50, part)
    if name == "float32, C order":
        small = (volume / 5).astype(np.uint8)
        for label, other in (("mahotas", mahotas), ("fastLBP", fastlbp)):
            if find_spec(other.__name__):
                other(small[..., 0], 8, 1)
                peer = by_slices(other, small, every)
                yield Row(work, label, seconds, peer, 2, f"{part}, as uint8, with no variance")
            else:
                not_run(label, "it is not installed")


def cubic(kernel: str, name: str, volume: np.ndarray) -> Row:
    seconds = cpu_seconds(partial(getattr(texture, kernel), volume), REPEATS)
    peer = cpu_seconds(partial(getattr(formulas, kernel), volume), REPEATS)
    return Row(f"`{kernel}`: {name}", "vectorised NumPy", seconds, peer, 8)


def two_cores(name: str, volume: np.ndarray) -> Row:
    seconds = []
    for count in (2, 1):
        with threads(count):
            seconds.append(wall_seconds(partial(ours, volume), 20))
    return Row(f"{CIRCULAR}: {name}, two cores", "one core", *seconds, 1.7, "wall")


def rows(quick: bool) -> Iterator[Row]:
    heads = dict(volumes(quick))
    with threads(1):
        for name, volume in heads.items():
            yield from circular(name, volume, 20 if quick else 10)
    if numba.config.NUMBA_NUM_THREADS > 1:
        yield from (two_cores(name, heads[name]) for name in list(heads)[:2])
    with threads(1):
        for kernel in ("lbp6", "lbp18", "lbp_top"):
            found = [cubic(kernel, name, volume) for name, volume in heads.items()]
            worst = min(found, key=lambda row: row.peer_s / row.ours_s)
            yield replace(worst, note=f"the lowest ratio of the {len(found)} inputs")
