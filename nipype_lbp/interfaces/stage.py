"""What the preprocessing interfaces share."""

from pathlib import Path
from typing import Any

from nipype.interfaces.base import (
    BaseInterfaceInputSpec,
    File,
    SimpleInterface,
    TraitedSpec,
    isdefined,
    traits,
)

from nipype_lbp.anatomy.engine import Anatomy
from nipype_lbp.anatomy.io import load_map, load_mask, load_volume, save_volume
from nipype_lbp.anatomy.transforms import TRANSFORM_EXTENSION, Normalisation
from nipype_lbp.anatomy.volume import Volume
from nipype_lbp.interfaces.versions import PREPROCESSING_VERSION

TISSUES = ("GM", "WM", "CSF")


def input_file(desc: str) -> File:
    return File(exists=True, mandatory=True, desc=desc)


def raw_file(desc: str) -> File:
    """A user's file, left to the loader, which can say that a DataLad link is not fetched."""
    return File(mandatory=True, desc=desc)


def tissue_files(exists: bool = True, **options: Any) -> traits.List:
    desc = "GM, WM and CSF probabilities, in that order"
    return traits.List(File(exists=exists), minlen=3, maxlen=3, desc=desc, **options)


class StageInputs(BaseInterfaceInputSpec):
    algorithm_version = traits.Int(
        PREPROCESSING_VERSION, usedefault=True, desc="puts the code's version in Nipype's hash"
    )


class AnatomyInputs(StageInputs):
    t1w = input_file("bias-corrected T1w")
    brain_mask = input_file("intracranial mask, on the T1w's grid")
    tissues = tissue_files(mandatory=True)
    anat_transform = input_file("the T1w's transform to the template")


class QualityOutputs(TraitedSpec):
    qc = traits.Dict(traits.Str, traits.Float, desc="QC figures")
    failures = traits.List(traits.Str, desc="why the scan plainly failed; empty if it passed")


class Stage(SimpleInterface):
    """Outputs are uncompressed: the next node reads them at once."""

    def _run_interface(self, runtime: Any) -> Any:
        self._folder = Path(runtime.cwd)
        self._results = self._compute()
        return runtime

    def _compute(self) -> dict[str, Any]:
        raise NotImplementedError

    def _given(self, name: str) -> Any:
        value = getattr(self.inputs, name)
        return value if isdefined(value) else None

    def _anatomy(self) -> Anatomy:
        gm, wm, csf = map(load_map, self.inputs.tissues)
        normalisation = Normalisation.load(self.inputs.anat_transform)
        return Anatomy(
            load_volume(self.inputs.t1w),
            load_mask(self.inputs.brain_mask),
            (gm, wm, csf),
            normalisation,
        )

    def _save(self, volume: Volume, name: str, dtype: Any, like: str | None = None) -> str:
        path = self._folder / f"{name}.nii"
        save_volume(volume, path, like=like, dtype=dtype)
        return str(path)

    def _save_transform(self, normalisation: Normalisation) -> str:
        path = self._folder / f"to_template{TRANSFORM_EXTENSION}"
        normalisation.save(path)
        return str(path)
