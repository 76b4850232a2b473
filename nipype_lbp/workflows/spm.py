"""The SPM engine: Segment, with its normalisation, and Coregister."""

from nipype import Node, Workflow

from nipype_lbp.interfaces import spm, spm_launch
from nipype_lbp.workflows.wiring import (
    ANAT_INPUTS,
    ANAT_OUTPUTS,
    COREG_INPUTS,
    link,
    own_maps,
    ports,
)

DESCRIPTION = (
    "T1-weighted images were corrected for bias, segmented and normalised by SPM's unified "
    "segmentation (Ashburner and Friston 2005), with an affine from SPM's space to the template. "
    "Other images were aligned to them by SPM's Coregister (Collignon et al. 1995)."
)
REFERENCES = [
    "Ashburner J, Friston KJ (2005). Unified segmentation. NeuroImage.",
    "Collignon A, et al. (1995). Information Processing in Medical Imaging.",
]


def version() -> str:
    return spm_launch.spm_version()


def init_spm_anat_wf(
    *, has_mask: bool = False, has_tissues: bool = False, name: str = "spm_anat_wf"
) -> Workflow:
    """Preprocess a T1w. With `has_mask` or `has_tissues`, those inputs replace SPM's own.

    inputnode: t1w, brain_mask, tissues (GM, WM and CSF files).
    outputnode: corrected, brain_mask, tissues, transform.
    """
    workflow = Workflow(name)
    inputs = ports("inputnode", ANAT_INPUTS)
    place = Node(spm.PlaceHead(), "place", mem_gb=1.5)
    # SPM's default bias settings. Only the field is written, not the corrected image.
    bias = (0.001, 60, (True, False))
    segment = Node(
        spm.Segment(channel_info=bias, write_deformation_fields=[False, True]), "segment", mem_gb=3
    )
    collect = Node(spm.CollectSPM(), "collect", mem_gb=1.5)

    link(workflow, inputs, place, "t1w")
    link(workflow, place, segment, "head>channel_files")
    link(workflow, inputs, collect, "t1w" + own_maps(has_mask, has_tissues))
    link(workflow, place, collect, "placement")
    link(workflow, segment, collect, "native_class_images>classes bias_field_images>bias_field")
    link(workflow, segment, collect, "forward_deformation_field>deformation")
    link(workflow, collect, ports("outputnode", ANAT_OUTPUTS), ANAT_OUTPUTS)
    return workflow


def init_spm_coreg_wf(*, name: str = "spm_coreg_wf") -> Workflow:
    """Align a FLAIR or PET rigidly to its T1w.

    inputnode: moving, t1w, t1w_mask. outputnode: matrix.
    """
    workflow = Workflow(name)
    inputs = ports("inputnode", COREG_INPUTS)
    pair = Node(spm.PrepareCoregisterPair(), "pair")
    coregister = Node(spm.Coregister(jobtype="estimate", cost_function="nmi"), "coregister")
    convert = Node(spm.ConvertCoregisterHeader(), "convert")

    link(workflow, inputs, pair, COREG_INPUTS)
    link(workflow, pair, coregister, "source target")
    link(workflow, inputs, convert, "moving")
    link(workflow, coregister, convert, "coregistered_source>coregistered")
    link(workflow, convert, ports("outputnode", "matrix"), "matrix")
    return workflow
