"""Feature extraction as Nipype interfaces."""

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

from nipype_lbp.anatomy.io import load_map, load_mask, load_volume
from nipype_lbp.anatomy.transforms import Normalisation
from nipype_lbp.interfaces.stage import input_file, tissue_files
from nipype_lbp.methods import method_from_spec
from nipype_lbp.methods.base import NoFeatures
from nipype_lbp.methods.scan import Placed, Scan
from nipype_lbp.methods.stored import write_features


def methods_trait() -> Any:
    return traits.List(
        traits.Union(traits.Str, traits.Dict),
        mandatory=True,
        desc='names of methods, or dicts such as {"method": "lbpvar", "mapping": "riu2"}',
    )


class MethodsInputSpec(BaseInterfaceInputSpec):
    """Puts the methods' versions in the hash, since Nipype does not hash code."""

    algorithm = traits.Str(desc="set for you: the methods' settings and versions")

    def _methods_changed(self) -> None:
        if isdefined(self.methods):
            self.algorithm = repr([method_from_spec(spec).extraction() for spec in self.methods])


class _ExtractInputs(MethodsInputSpec):
    methods = methods_trait()
    image = input_file("a bias-corrected T1w or FLAIR, or a static PET")
    transform = input_file("the image's transform to the template")
    brain_mask = File(exists=True, desc="the T1w's intracranial mask")
    tissues = tissue_files()
    atlas = File(exists=True, desc="CerebrA on the T1w's grid")
    anat_transform = File(exists=True, desc="the T1w's transform, if the image is not the T1w")
    lesions = File(exists=True, desc="a mask of white-matter lesions")
    lesions_transform = File(exists=True, desc="its transform, if it is not on the image")


class _ExtractOutputs(TraitedSpec):
    features = traits.Dict(traits.Str, traits.List(File(exists=True)), desc="files, by method")
    absent = traits.Dict(traits.Str, traits.Str, desc="why a method has no features, by method")


class ExtractFeatures(SimpleInterface):
    """The features of one preprocessed scan, for any methods of its modality.

    Methods share one node because they share the loading and the resampling.
    """

    input_spec = _ExtractInputs
    output_spec = _ExtractOutputs

    def _run_interface(self, runtime: Any) -> Any:
        scan = self._scan()
        self._results: dict[str, Any] = {"features": {}, "absent": {}}
        extracted: dict[str, Any] = {}
        for method in map(method_from_spec, self.inputs.methods):
            try:
                # Variants often differ only in their model.
                if (settings := repr(method.extraction())) not in extracted:
                    extracted[settings] = method.extract(scan)
                files = write_features(extracted[settings], method, Path(runtime.cwd))
                self._results["features"][method.name] = list(map(str, files))
            except NoFeatures as reason:
                self._results["absent"][method.name] = str(reason)
        return runtime

    def _scan(self) -> Scan:
        given = self.inputs.get_traitsfree()
        own = Normalisation.load(given["transform"])
        anat, flair = (
            Normalisation.load(given[name]) if name in given else own
            for name in ("anat_transform", "lesions_transform")
        )
        given |= dict(zip(("gm", "wm", "csf"), given.get("tissues", ()), strict=False))
        maps = {}
        for name in {"brain_mask", "gm", "wm", "csf", "atlas", "lesions"} & set(given):
            load = load_mask if name in ("brain_mask", "lesions") else load_map
            maps[name] = Placed(load(given[name]), flair if name == "lesions" else anat)
        return Scan(Placed(load_volume(given["image"]), own), maps)
