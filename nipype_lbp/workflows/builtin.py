"""The built-in engine, which needs no outside program."""

from nipype import Node, Workflow

from nipype_lbp.interfaces.alignment import Coregister
from nipype_lbp.interfaces.t1w import PreprocessT1w
from nipype_lbp.interfaces.versions import PREPROCESSING_VERSION
from nipype_lbp.workflows.wiring import (
    ANAT_INPUTS,
    ANAT_OUTPUTS,
    COREG_INPUTS,
    link,
    own_maps,
    ports,
)

DESCRIPTION = (
    "Scans were preprocessed with nipype-lbp's built-in engine. Any T1w images were corrected for "
    "intensity bias, aligned to MNI152NLin2009cSym by a 12-parameter mutual-information affine "
    "and a coarse warp, masked, and segmented into grey matter, white matter and CSF with the "
    "template's priors (Fonov 2011). Other images were aligned rigidly to their session's T1w, "
    "or a PET without one to the template by an affine."
)
REFERENCES = [
    "Fonov V, et al. (2011). NeuroImage 54: 313-327. doi:10.1016/j.neuroimage.2010.07.033",
]


def version() -> str:
    return str(PREPROCESSING_VERSION)


def init_builtin_anat_wf(
    *, has_mask: bool = False, has_tissues: bool = False, name: str = "builtin_anat_wf"
) -> Workflow:
    """Correct, mask, segment and align a T1w.

    inputnode: t1w; brain_mask if `has_mask`; tissues (GM, WM, CSF) if `has_tissues`.
    outputnode: corrected, brain_mask, tissues, transform.
    """
    workflow = Workflow(name)
    preprocess = Node(PreprocessT1w(), name="preprocess", mem_gb=1.5)
    given = "t1w" + own_maps(has_mask, has_tissues)
    link(workflow, ports("inputnode", ANAT_INPUTS), preprocess, given)
    link(workflow, preprocess, ports("outputnode", ANAT_OUTPUTS), ANAT_OUTPUTS)
    return workflow


def init_builtin_coreg_wf(*, name: str = "builtin_coreg_wf") -> Workflow:
    """Align a 3D scan rigidly to the same person's T1w.

    inputnode: moving, t1w, t1w_mask. outputnode: matrix.
    """
    workflow = Workflow(name)
    coregister = Node(Coregister(), name="coregister")
    link(workflow, ports("inputnode", COREG_INPUTS), coregister, COREG_INPUTS)
    link(workflow, coregister, ports("outputnode", "matrix"), "matrix")
    return workflow
