"""The FSL engine: robustfov, BET, FAST and FLIRT."""

from nipype import Node, Workflow

from nipype_lbp.interfaces import fsl
from nipype_lbp.workflows.wiring import (
    ANAT_INPUTS,
    ANAT_OUTPUTS,
    COREG_INPUTS,
    link,
    own_maps,
    ports,
)

DESCRIPTION = (
    "T1-weighted images were cropped, skull-stripped with BET (Smith 2002), and corrected for bias "
    "and segmented with FAST (Zhang et al. 2001), from FSL (Jenkinson et al. 2012). FLIRT "
    "(Jenkinson et al. 2002) gave their affine to the template, which nipype-lbp's own smooth warp "
    "refined, and the rigid alignment of other images to them."
)
REFERENCES = [
    "Smith SM (2002). Human Brain Mapping 17(3): 143-155.",
    "Zhang Y, Brady M, Smith S (2001). doi:10.1109/42.906424",
    "Jenkinson M, et al. (2002). doi:10.1006/nimg.2002.1132",
    "Jenkinson M, et al. (2012). FSL. NeuroImage.",
]


def version() -> str:
    return fsl.fsl_version()


def init_fsl_anat_wf(
    *, has_mask: bool = False, has_tissues: bool = False, name: str = "fsl_anat_wf"
) -> Workflow:
    """Preprocess a T1w. With `has_mask` or `has_tissues`, those inputs replace FSL's own.

    inputnode: t1w, brain_mask, tissues (GM, WM and CSF files).
    outputnode: corrected, brain_mask, tissues, transform.
    """
    workflow = Workflow(name)
    inputs = ports("inputnode", ANAT_INPUTS)
    brain = Node(fsl.PrepareBrain(), "brain")
    fast = Node(
        fsl.FAST(img_type=1, output_biasfield=True, output_biascorrected=True, output_type="NIFTI"),
        "fast",
        mem_gb=2,
    )
    flirt = Node(fsl.FLIRT(dof=12, output_type="NIFTI"), "flirt")
    collect = Node(fsl.CollectFSL(), "collect", mem_gb=1.5)

    link(workflow, inputs, brain, "t1w" + own_maps(has_mask, has_tissues))
    if not (has_mask or has_tissues):
        head = Node(fsl.PrepareHead(), "head")
        # A neck drags BET's starting sphere down, so crop it and let BET find the centre again.
        crop = Node(fsl.RobustFOV(brainsize=170, output_type="NIFTI"), "crop")
        bet = Node(fsl.BET(frac=0.4, robust=True, mask=True, output_type="NIFTI"), "bet")
        link(workflow, inputs, head, "t1w")
        link(workflow, head, crop, "head>in_file")
        link(workflow, crop, bet, "out_roi>in_file")
        link(workflow, bet, brain, "mask_file>bet_mask")
    link(workflow, brain, fast, "brain>in_files")
    link(workflow, brain, flirt, "reference")
    link(workflow, fast, flirt, "restored_image>in_file")
    link(workflow, inputs, collect, "t1w" + " tissues" * has_tissues)
    link(workflow, brain, collect, "brain>in_file reference brain_mask")
    link(workflow, fast, collect, "bias_field")
    if not has_tissues:
        link(workflow, fast, collect, "partial_volume_files>partial_volumes")
    link(workflow, flirt, collect, "out_matrix_file>flirt_matrix")
    link(workflow, collect, ports("outputnode", ANAT_OUTPUTS), ANAT_OUTPUTS)
    return workflow


def init_fsl_coreg_wf(*, name: str = "fsl_coreg_wf") -> Workflow:
    """Align a FLAIR or PET rigidly to its T1w.

    inputnode: moving, t1w, t1w_mask. outputnode: matrix.
    """
    workflow = Workflow(name)
    pair = Node(fsl.PrepareFlirtPair(), "pair")
    flirt = Node(fsl.FLIRT(dof=6, cost="normmi", no_search=True, output_type="NIFTI"), "flirt")
    convert = Node(fsl.ConvertFlirtMatrix(), "convert")

    link(workflow, ports("inputnode", COREG_INPUTS), pair, COREG_INPUTS)
    link(workflow, pair, flirt, "moving>in_file reference weight>ref_weight start>in_matrix_file")
    link(workflow, pair, convert, "moving>in_file reference")
    link(workflow, flirt, convert, "out_matrix_file>flirt_matrix")
    link(workflow, convert, ports("outputnode", "matrix"), "matrix")
    return workflow
