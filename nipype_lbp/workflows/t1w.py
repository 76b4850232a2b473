"""Preprocessing a T1w with any engine."""

from nipype import Node, Workflow

from nipype_lbp.interfaces.images import CheckImage, ImportMaps, ToTemplate
from nipype_lbp.interfaces.t1w import AssessT1w
from nipype_lbp.workflows.engines import DEFAULT_ENGINE, engine_workflow
from nipype_lbp.workflows.wiring import (
    ANAT_INPUTS,
    ANAT_OUTPUTS,
    link,
    own_maps,
    ports,
)


def init_t1w_wf(
    *,
    engine: str = DEFAULT_ENGINE,
    has_mask: bool = False,
    has_tissues: bool = False,
    name: str = "t1w_wf",
) -> Workflow:
    """From a raw T1w to all that the methods need, with QC.

    inputnode: t1w; brain_mask if `has_mask`; tissues (GM, WM, CSF) if `has_tissues`.
    outputnode: corrected, brain_mask, tissues, dseg and atlas, on the scan's own grid; transform;
    normalised, in template space; qc, failures, content_hash.
    """
    workflow = Workflow(name)
    inputs = ports("inputnode", ANAT_INPUTS)
    outputs = ports(
        "outputnode",
        "corrected brain_mask tissues dseg atlas transform normalised qc failures content_hash",
    )
    check = Node(CheckImage(), name="check")
    anat = engine_workflow(engine, "anat", has_mask=has_mask, has_tissues=has_tissues)
    assess = Node(AssessT1w(), name="assess", mem_gb=1)
    normalise = Node(ToTemplate(), name="normalise")

    link(workflow, inputs, check, "t1w>in_file")
    link(workflow, check, anat, "out_file>t1w")
    if given := own_maps(has_mask, has_tissues):
        reuse = Node(ImportMaps(), name="reuse")
        link(workflow, check, reuse, "out_file>reference")
        link(workflow, inputs, reuse, given)
        link(workflow, reuse, anat, given)
    link(workflow, anat, assess, "corrected>t1w brain_mask tissues transform>anat_transform")
    link(workflow, anat, normalise, "corrected>in_file transform")
    link(workflow, check, outputs, "content_hash")
    link(workflow, anat, outputs, ANAT_OUTPUTS)
    link(workflow, assess, outputs, "dseg atlas qc failures")
    link(workflow, normalise, outputs, "out_file>normalised")
    return workflow
