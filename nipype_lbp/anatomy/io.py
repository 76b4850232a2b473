"""Reading and writing NIfTI, so that nothing downstream depends on how a file was stored."""

import hashlib
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import nibabel as nib
import numpy as np
from nibabel import orientations
from nibabel.filebasedimages import ImageFileError
from nibabel.openers import ImageOpener
from nibabel.spatialimages import HeaderDataError
from nibabel.volumeutils import array_from_file
from zlib_ng import gzip_ng, zlib_ng

from nipype_lbp.anatomy.volume import Grid, Volume
from nipype_lbp.errors import InputError, MissingInputError
from nipype_lbp.files import atomic, gzipped

MAX_VOXELS = 2**26
MAX_VOXELS_IN_SERIES = 2**28
MAX_SIDE_MM = 1000
MAX_FIELD_LITRES = 200
MIN_VOXEL_MM = 0.1

_MM_PER_UNIT_CODE = {1: 1000.0, 3: 0.001}
_RAS = orientations.axcodes2ornt("RAS")
# zlib-ng's stubs declare its exception class as an instance.
_DAMAGE: Any = (
    OSError,
    EOFError,
    ValueError,
    zlib.error,
    zlib_ng.error,
    ImageFileError,
    HeaderDataError,
)


class _Opener(ImageOpener):
    compress_ext_map = ImageOpener.compress_ext_map | {".gz": (gzip_ng.open, ("mode",))}


def load_volume(path: str | Path, *, frames: bool = False) -> Volume:
    """A scan as float32, with its axes turned to the closest RAS and NaN set to 0.

    With `frames` the result has four axes; without, a series is refused.
    """
    volume = _load(Path(path), frames, keep_integers=False)
    if volume.data.min() == volume.data.max():
        raise InputError(f"{path}: the image is constant (every voxel is {volume.data.flat[0]:g})")
    return volume


def load_map(path: str | Path) -> Volume:
    """A mask, labels or probabilities. It may be all zero, and integers stay integers."""
    return _load(Path(path), frames=False, keep_integers=True)


def load_mask(path: str | Path) -> Volume:
    """True wherever the image is above 0."""
    volume = load_map(path)
    return Volume(volume.data > 0, volume.affine)


def save_volume(
    volume: Volume, path: str | Path, *, like: str | Path | None = None, dtype: Any = None
) -> None:
    """Write atomically, and the same bytes every time.

    `like` is the file that the volume's grid was loaded from: the output takes its axis order and
    affine. Fractions stored as an integer `dtype` are scaled, with zero staying exactly zero.
    """
    data, slope = _stored(volume.data, dtype)
    affine, code, unit = volume.affine, 2, "mm"
    if like is not None:
        source = _open(Path(like))
        grid, turn = _geometry(source, Path(like))
        if grid.shape != volume.grid.shape or not np.allclose(grid.affine, affine, atol=0.01):
            raise ValueError(f"The image for {path} does not lie on the grid of {like}")
        data = orientations.apply_orientation(data, orientations.ornt_transform(_RAS, turn))
        affine, code = (
            source.affine,
            int(source.header["sform_code"] or source.header["qform_code"]),
        )
        unit = {1: "meter", 3: "micron"}.get(_unit_code(source), "mm")
    image = nib.Nifti1Image(data, affine, dtype=data.dtype)
    image.set_sform(affine, code)
    image.set_qform(affine, code)
    image.header.set_xyzt_units(unit, "sec")
    image.header.set_slope_inter(slope, 0)
    with atomic(path) as partial:
        if partial.name.endswith(".nii.gz"):
            partial.write_bytes(gzipped(image.to_bytes()))
        else:
            image.to_filename(partial)


def content_hash(volume: Volume) -> str:
    """A digest for finding one image filed twice, whatever its storage, position and gain.

    It covers whether each voxel is above, at or below the next. So it cannot tell whether a
    file's intensities have been rescaled.
    """
    digest = hashlib.sha256(repr(volume.data.shape[:3]).encode())
    for plane in volume.data:
        digest.update(np.packbits(plane[:, 1:] > plane[:, :-1]).tobytes())
        digest.update(np.packbits(plane[:, 1:] < plane[:, :-1]).tobytes())
    return digest.hexdigest()


def _stored(data: np.ndarray, dtype: Any) -> tuple[np.ndarray, float]:
    """The array to write, and its `scl_slope`."""
    if dtype is None:
        portable = {"bool": "uint8", "int64": "int32", "float16": "float32", "float64": "float32"}
        dtype = portable.get(data.dtype.name, data.dtype)
    if data.dtype.kind != "f" or np.dtype(dtype).kind == "f":
        return data.astype(dtype, copy=False), 1.0
    if not np.isfinite(data).all():
        data = np.nan_to_num(data, posinf=0, neginf=0)
    # More steps than this would not survive float32 arithmetic.
    steps = min(np.iinfo(dtype).max, 2**20)
    slope = np.float32(max(data.max(), -data.min()) / steps) or np.float32(1)
    scaled = data / slope
    np.clip(np.rint(scaled, out=scaled), max(np.iinfo(dtype).min, -steps), steps, out=scaled)
    return scaled.astype(dtype), float(slope)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise InputError(f"{path}: no permission to read the file") from error
    except _DAMAGE as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"{path}: the file is truncated, damaged or not NIfTI ({cause})"
        ) from error


def _open(path: Path) -> nib.Nifti1Image:
    """The header, with no voxel read yet."""
    if path.is_symlink() and not path.exists():
        raise MissingInputError(
            f"{path}: a link whose content is not fetched (in a DataLad dataset, run `datalad get`)"
        )
    if not path.exists():
        raise MissingInputError(f"{path}: no such file")
    if path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty")
    with _reading(path):
        image = nib.load(path)
    if not isinstance(image, nib.Nifti1Image):
        raise InputError(f"{path}: not a single-file NIfTI image (.nii or .nii.gz)")
    return image


def _unit_code(image: nib.Nifti1Image) -> int:
    return int(image.header["xyzt_units"]) % 8


def _world_affine(image: nib.Nifti1Image, path: Path) -> np.ndarray:
    header = image.header
    if not header["sform_code"] and not header["qform_code"]:
        raise InputError(f"{path}: no orientation (qform_code and sform_code are both 0)")
    affine = np.array(image.affine, dtype=float)
    affine[:3] *= _MM_PER_UNIT_CODE.get(_unit_code(image), 1.0)
    volume = abs(np.linalg.det(affine)) if np.isfinite(affine).all() else 0
    if not volume > 0.1 * np.linalg.norm(affine[:3, :3], axis=0).prod():
        raise InputError(f"{path}: no orientation (the affine is singular or not finite)")
    if header["sform_code"] and header["qform_code"]:
        with _reading(path):
            qform = header.get_qform()
        mirrored = np.linalg.det(qform) * np.linalg.det(affine) < 0
        cosine = qform[0, :3] @ affine[0, :3]
        if mirrored or cosine < -0.5 * np.linalg.norm(qform[0, :3]) * np.linalg.norm(affine[0, :3]):
            raise InputError(f"{path}: the qform and the sform disagree on left and right")
    return affine


def _check_size(shape: tuple[int, ...], path: Path) -> None:
    text = " x ".join(map(str, shape))
    if len(shape) < 3 or min(shape[:3]) < 2 or min(shape) < 1 or math.prod(shape[4:]) > 1:
        raise InputError(f"{path}: not a 3D image (its shape is {text})")
    if math.prod(shape[:3]) > MAX_VOXELS or math.prod(shape) > MAX_VOXELS_IN_SERIES:
        raise InputError(
            f"{path}: the header claims {text} voxels; the limit is {MAX_VOXELS:,} a volume "
            f"and {MAX_VOXELS_IN_SERIES:,} a series"
        )


def _check_extent(grid: Grid, path: Path) -> None:
    sides = grid.voxel_mm * grid.shape
    if sides.max() > MAX_SIDE_MM or sides.prod() > MAX_FIELD_LITRES * 1e6:
        raise InputError(
            f"{path}: the field of view is {' x '.join(f'{side:.0f}' for side in sides)} mm; the "
            f"limit is {MAX_SIDE_MM} mm a side and {MAX_FIELD_LITRES} litres (check the units)"
        )
    if grid.voxel_mm.min() < MIN_VOXEL_MM * 0.999:
        raise InputError(
            f"{path}: the voxels measure {grid.voxel_mm.min():g} mm; the lower limit is "
            f"{MIN_VOXEL_MM} mm (check the units)"
        )


def _geometry(image: nib.Nifti1Image, path: Path) -> tuple[Grid, np.ndarray]:
    """The grid with its axes turned to RAS, and the turn."""
    shape = tuple(int(n) for n in image.shape)
    _check_size(shape, path)
    affine = _world_affine(image, path)
    _check_extent(Grid(shape[:3], affine), path)
    turn = orientations.io_orientation(affine)
    affine = affine @ orientations.inv_ornt_aff(turn, shape[:3])
    # Headers hold float32, whose rounding differs with the axis order. Snapping it away (0.01 mm
    # at most across a head) gives every storage the same grid. No round number lies on the cut.
    steps = np.array([16000, 16000, 16000, 200])
    affine = np.floor(affine * steps + 0.4863) / steps
    return Grid(tuple(shape[axis] for axis in np.argsort(turn[:, 0])), affine), turn


def _load(path: Path, frames: bool, keep_integers: bool) -> Volume:
    image = _open(path)
    grid, turn = _geometry(image, path)
    stored: Any = image.dataobj
    count = math.prod(stored.shape[3:])
    if count > 1 and not frames:
        raise InputError(f"{path}: a series of {count} volumes, where one 3D image is needed")
    if stored.dtype.kind not in "iuf":
        raise InputError(f"{path}: the voxels are complex numbers or colours, not intensities")
    scaled = (stored.slope, stored.inter) != (1, 0)
    whole = keep_integers and stored.dtype.kind != "f" and not scaled
    data = np.empty((*grid.shape, count), stored.dtype.newbyteorder("=") if whole else np.float32)
    shape = tuple(int(n) for n in stored.shape[:3])
    with _reading(path), _Opener(str(path)) as stream, np.errstate(all="ignore"):
        for frame in range(count):
            offset = stored.offset + frame * math.prod(shape) * stored.dtype.itemsize
            raw = array_from_file(shape, stored.dtype, cast(Any, stream), offset, mmap=False)
            raw = orientations.apply_orientation(raw, turn)
            # In planes that hold the fastest axis of both arrays, transposing stays in the cache.
            across = 0 if turn[0, 0] == 1 else 1
            planes = (np.moveaxis(array, across, 0) for array in (raw, data[..., frame]))
            for plane, target in zip(*planes, strict=True):
                near = plane.copy("K")
                target[:] = near * np.float64(stored.slope) + stored.inter if scaled else near
        # gzip verifies its checksum only on reaching the end.
        stream.read(1)
    if not whole:
        data[~np.isfinite(data)] = 0
    return Volume(data if frames else data[..., 0], grid.affine)
