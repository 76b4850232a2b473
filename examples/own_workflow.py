"""Our interfaces as nodes of a workflow of your own: from PET scans to a scored classifier.

python examples/own_workflow.py WORK_DIR CONTROL.nii.gz ... -- PATIENT.nii.gz ...
"""

import sys
from pathlib import Path

from nipype import MapNode, Node, Workflow

from nipype_lbp.interfaces import Classify, ExtractFeatures, NormalisePet

if "--" not in sys.argv[3:-1]:
    sys.exit(__doc__)
work_dir, *files = sys.argv[1:]
controls = files.index("--")
scans = [str(Path(file).absolute()) for file in files if file != "--"]
samples = [
    {"participant_id": f"person{number}", "label": "CN" if number < controls else "AD"}
    for number in range(len(scans))
]
methods = ["lbp3d", {"method": "parcels", "modality": "pet"}]

align = MapNode(NormalisePet(), iterfield="pet", name="align")
align.inputs.pet = scans
extract = MapNode(ExtractFeatures(methods=methods), ["image", "transform"], name="extract")
extract.inputs.image = scans
classify = Node(Classify(methods=methods, samples=samples, classes=["CN", "AD"]), name="classify")

workflow = Workflow("mine", base_dir=str(Path(work_dir).absolute()))
workflow.connect(align, "transform", extract, "transform")
workflow.connect(extract, "features", classify, "features")
nodes = {node.name: node for node in workflow.run().nodes}
print(nodes["classify"].result.outputs.scores)
