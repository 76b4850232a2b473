"""Shorthand that the workflow factories share."""

from nipype import IdentityInterface, Node, Workflow

# The fields of every engine's two workflows.
ANAT_INPUTS = "t1w brain_mask tissues"
ANAT_OUTPUTS = "corrected brain_mask tissues transform"
COREG_INPUTS = "moving t1w t1w_mask"


def own_maps(has_mask: bool, has_tissues: bool) -> str:
    """The fields that the user gives beside the T1w."""
    return " brain_mask" * has_mask + " tissues" * has_tissues


def ports(name: str, fields: str) -> Node:
    """An `inputnode` or an `outputnode`, from field names with spaces between them."""
    return Node(IdentityInterface(fields=fields.split(), mandatory_inputs=False), name=name)


def link(workflow: Workflow, source: Node | Workflow, target: Node | Workflow, fields: str) -> None:
    """Connect fields of one name, or of two written `output>input`.

    A workflow's fields are those of its `inputnode` and `outputnode`.
    """
    leaves = "outputnode." if isinstance(source, Workflow) else ""
    enters = "inputnode." if isinstance(target, Workflow) else ""
    pairs = [field.split(">") for field in fields.split()]
    workflow.connect([(source, target, [(leaves + p[0], enters + p[-1]) for p in pairs])])
