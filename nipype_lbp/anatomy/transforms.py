"""Maps between a scan and the template, and their files in ITK's conventions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path

import h5py
import numpy as np
from nibabel.affines import from_matvec

from nipype_lbp.anatomy.resample import resample, turned
from nipype_lbp.anatomy.volume import Grid, Volume, move_points
from nipype_lbp.errors import InputError
from nipype_lbp.files import atomic, write_text

TRANSFORM_EXTENSION = ".h5"
BRAIN_CENTRE = np.array([0.0, -22.0, 9.5])

# ITK's world is LPS.
_FLIP = np.diag([-1.0, -1.0, 1.0, 1.0])
_COMPOSITE = "CompositeTransform_double_3_3"
_AFFINE = "AffineTransform_double_3_3"
_FIELD = "DisplacementFieldTransform_double_3_3"


@dataclass(frozen=True, eq=False)
class Normalisation:
    """Takes a template point x to the scan point `affine @ (x + displacement(x))`.

    The displacement is in mm, of shape (X, Y, Z, 3), and zero outside its grid.
    """

    affine: np.ndarray
    displacement: Volume | None = None

    @property
    def rigid(self) -> np.ndarray:
        """The rotation closest to the affine, placed to agree with it at the brain's centre."""
        left, _, right = np.linalg.svd(self.affine[:3, :3])
        rigid = np.eye(4)
        rigid[:3, :3] = left @ right
        rigid[:3, 3] = move_points(self.affine - rigid, BRAIN_CENTRE)
        return rigid

    def then(self, matrix: np.ndarray) -> "Normalisation":
        """Followed by `matrix`, from this scan's world to another's."""
        return Normalisation(matrix @ self.affine, self.displacement)

    def to_template(self, volume: Volume, grid: Grid, *, order: int = 1, fill: float = 0) -> Volume:
        """A volume in the scan's world, on a grid in the template's."""
        shift = None if self.displacement is None else turned(self.displacement, self.affine)
        return resample(volume, grid, self.affine, order=order, fill=fill, shift=shift)

    def to_native(self, template_volume: Volume, grid: Grid, *, order: int = 1) -> Volume:
        """A volume in the template's world, on any grid in the scan's."""
        back = np.linalg.inv(self.affine)
        return resample(template_volume, grid, back, order=order, shift=self._inverse_shift)

    @cached_property
    def _inverse_shift(self) -> Volume | None:
        if self.displacement is None:
            return None
        return Volume(invert(self.displacement).data, self.affine @ self.displacement.affine)

    def save(self, path: str | Path) -> None:
        """Write a file with which ITK and ANTs bring the scan to the template."""
        # ITK applies the last part of a composite first.
        parts = [(_AFFINE, np.zeros(3), _itk_parameters(self.affine))]
        if self.displacement is not None:
            grid = self.displacement.grid
            lps = (_FLIP @ grid.affine)[:3]
            direction = (lps[:, :3] / grid.voxel_mm).ravel()
            layout = np.concatenate([grid.shape, lps[:, 3], grid.voxel_mm, direction])
            vectors = self.displacement.data.transpose(2, 1, 0, 3) * _FLIP.diagonal()[:3]
            parts.append((_FIELD, layout, vectors.astype(np.float32).ravel()))
        # ITK's own writer stamps the file with the time. HDF5 writes to memory here, because it
        # does not survive a full disk.
        memory = BytesIO()
        with h5py.File(memory, "w") as file:
            for number, name in enumerate([_COMPOSITE, *(part[0] for part in parts)]):
                file[f"TransformGroup/{number}/TransformType"] = [name.encode()]
            for number, (_, fixed, parameters) in enumerate(parts, start=1):
                file[f"TransformGroup/{number}/TransformFixedParameters"] = fixed
                file[f"TransformGroup/{number}/TransformParameters"] = parameters
        with atomic(path) as partial:
            partial.write_bytes(memory.getvalue())

    @classmethod
    def load(cls, path: str | Path) -> "Normalisation":
        with _reading(path), h5py.File(BytesIO(Path(path).read_bytes())) as file:
            parts = list(file["TransformGroup"].values())[1:]
            kinds = [part["TransformType"].asstr()[0].replace("float", "double") for part in parts]
            if kinds not in ([_AFFINE], [_AFFINE, _FIELD]):
                raise ValueError("not an affine with an optional warp")
            fixed = [part["TransformFixedParameters"][:] for part in parts]
            values = [part["TransformParameters"][:] for part in parts]
            affine = _from_itk(values[0], fixed[0])
            if len(parts) == 1:
                return cls(affine)
            shape, origin, spacing, direction = np.split(fixed[1], [3, 6, 9])
            lps = from_matvec(direction.reshape(3, 3) * spacing, origin)
            vectors = values[1].reshape(*shape[::-1].astype(int), 3) * _FLIP.diagonal()[:3]
        field = np.ascontiguousarray(vectors.transpose(2, 1, 0, 3), np.float32)
        return cls(affine, Volume(field, _FLIP @ lps))


def invert(displacement: Volume) -> Volume:
    """The field v with v(y) = -u(y + v(y)), on the grid of u."""
    inverse = -np.asarray(displacement.data, np.float32)
    for _ in range(12):
        shift = Volume(inverse, displacement.affine)
        # Half steps also converge where the warp stretches more than twofold, as in ventricles.
        inverse = 0.5 * (inverse - resample(displacement, displacement.grid, shift=shift).data)
    return Volume(inverse, displacement.affine)


def save_matrix(matrix: np.ndarray, path: str | Path) -> None:
    """Write a matrix from the fixed image's world to the moving image's, as ITK text."""
    parameters = " ".join(map(repr, _itk_parameters(matrix).tolist()))
    write_text(
        path,
        f"#Insight Transform File V1.0\n#Transform 0\nTransform: {_AFFINE}\n"
        f"Parameters: {parameters}\nFixedParameters: 0 0 0\n",
    )


def load_matrix(path: str | Path) -> np.ndarray:
    with _reading(path):
        lines = Path(path).read_text(encoding="ascii").splitlines()
        fields = dict(line.split(":") for line in lines if ":" in line)
        return _from_itk(
            *(np.array(fields[name].split(), float) for name in ("Parameters", "FixedParameters"))
        )


def _itk_parameters(matrix: np.ndarray) -> np.ndarray:
    lps = _FLIP @ matrix @ _FLIP
    return np.append(lps[:3, :3], lps[:3, 3])


def _from_itk(parameters: np.ndarray, centre: np.ndarray) -> np.ndarray:
    rows = parameters.reshape(4, 3)
    return _FLIP @ from_matvec(rows[:3], rows[3] + centre - rows[:3] @ centre) @ _FLIP


@contextmanager
def _reading(path: str | Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{path}: not the expected ITK transform ({error})") from error
