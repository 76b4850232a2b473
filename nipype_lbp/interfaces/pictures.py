"""Ready-made 2D images, which are the input of Kale's paper."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from nipype.interfaces.base import File, SimpleInterface, TraitedSpec, traits
from PIL import Image

from nipype_lbp.cells import control_first
from nipype_lbp.errors import InputError, MissingInputError, UsageError
from nipype_lbp.interfaces.features import MethodsInputSpec, methods_trait
from nipype_lbp.methods import method_from_spec
from nipype_lbp.methods.lbpswt import SIDE, LbpSwt
from nipype_lbp.methods.stored import write_features
from nipype_lbp.tables import column_key, read_table

COLUMNS = ("image", "label", "patient")
MAX_PIXELS = 8192**2


def load_picture(path: Path) -> np.ndarray:
    """Grey levels, resized to 256×256."""
    if not path.is_file():
        raise MissingInputError(f"The image {path} does not exist.")
    try:
        with Image.open(path, formats=["PNG", "JPEG", "GIF"]) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise ValueError(f"it has more than {MAX_PIXELS} pixels")
            pixels = np.asarray(
                picture.convert("F").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
            )
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} is not a usable PNG, JPEG or GIF image: {error}") from error
    if np.ptp(pixels) == 0:
        raise InputError(f"{path} is blank.")
    return pixels


class _TableInputs(TraitedSpec):
    table = File(
        exists=True,
        mandatory=True,
        desc="TSV or CSV with the columns image (a path from the table), label and patient",
    )
    classes = traits.List(traits.Str, desc="the labels to use, control first (default: all)")


class _TableOutputs(TraitedSpec):
    images = traits.List(File(exists=True), desc="the image files")
    samples = traits.List(traits.Dict, desc="for Classify")
    classes = traits.List(traits.Str, desc="for Classify")


class ReadImageTable(SimpleInterface):
    """Check a table of 2D images. One picture filed under two patients is refused."""

    input_spec = _TableInputs
    output_spec = _TableOutputs
    _always_run = True  # the images may have changed though the table has not

    def _run_interface(self, runtime: Any) -> Any:
        path = Path(self.inputs.table)
        table = read_table(path, COLUMNS).rename(columns=column_key)
        if missing := [name for name in COLUMNS if name not in table]:
            raise InputError(f"{path} lacks the columns {missing}. It has {list(table)}.")
        if len(gaps := table.index[(table[list(COLUMNS)] == "").any(axis=1)]):
            raise InputError(f"{path}, line {gaps[0]}: an image, label or patient is missing.")
        wanted = list(self.inputs.classes or [])
        for column, preferred in (("label", wanted), ("patient", [])):
            spelling = {
                text.casefold(): text for text in [*sorted(table[column])[::-1], *preferred]
            }
            table[column] = table[column].str.casefold().map(spelling)
        labels = control_first(set(table["label"]))
        if absent := sorted(set(wanted) - set(labels)):
            raise UsageError(f"{path} has no label {absent}. It has {labels}.")

        table = table[table["label"].isin(wanted or labels)].sort_values(["patient", "image"])
        images, samples = [], []
        owners: dict[str, tuple[str, str]] = {}
        for line, name, label, patient in table[list(COLUMNS)].itertuples():
            image = path.parent.absolute() / name
            digest = hashlib.sha256(load_picture(image).tobytes()).hexdigest()
            if owners.setdefault(digest, (patient, label)) != (patient, label):
                raise InputError(f"{path}, line {line}: {name} is also filed as {owners[digest]}.")
            images.append(str(image))
            samples.append(
                {"participant_id": patient, "session_id": name, "label": label, "images": digest}
            )
        self._results = {"images": images, "samples": samples, "classes": wanted or labels}
        return runtime


class _PictureInputs(MethodsInputSpec):
    methods = methods_trait()
    images = traits.List(File(exists=True), mandatory=True, desc="PNG, JPEG or GIF files")


class _PictureOutputs(TraitedSpec):
    features = traits.List(
        traits.Dict(traits.Str, traits.List(File(exists=True))), desc="for Classify"
    )


class ExtractPictureFeatures(SimpleInterface):
    """The `lbpswt` features of 2D images. It takes many, as one is quicker than a node."""

    input_spec = _PictureInputs
    output_spec = _PictureOutputs

    def _run_interface(self, runtime: Any) -> Any:
        methods = [m for m in map(method_from_spec, self.inputs.methods) if isinstance(m, LbpSwt)]
        if len(methods) < len(self.inputs.methods):
            raise UsageError("Only lbpswt and its variants take 2D images.")
        self._results["features"] = []
        for number, path in enumerate(self.inputs.images):
            pixels, folder = load_picture(Path(path)), Path(runtime.cwd) / str(number)
            files = {m.name: write_features(m.from_slices([pixels]), m, folder) for m in methods}
            self._results["features"].append({k: list(map(str, v)) for k, v in files.items()})
        return runtime
