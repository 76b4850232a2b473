"""Turning a workflow's files into BIDS derivatives, and putting them in place."""

import json
from pathlib import Path
from typing import Any

from bids_app.digests import digest
from bids_app.layout import LESION_MASK, TISSUES, beside
from bids_app.ledger import Ledger
from bids_app.state import Step
from nipype_lbp.anatomy.template import LABEL_NAMES
from nipype_lbp.files import atomic, gzipped

_IMAGE = {"SkullStripped": False}
_SIDECARS: dict[str, dict[str, Any]] = {
    "image": _IMAGE | {"Description": "Bias-corrected MRI or static PET, on the source's grid"},
    "normalised": _IMAGE | {"Description": "The preprocessed image in template space"},
    "brain_mask": {"Type": "Brain", "Description": "Intracranial mask"},
    "dseg": {"Description": "Most probable tissue"},
    "atlas": {"Description": "CerebrA atlas (Manera 2020), with its own ids"},
    "lesions": {"Type": "Lesion", "Description": "White-matter lesions"},
    **{tissue: {"Description": f"Probability of {tissue}"} for tissue in TISSUES},
}
_LOOKUPS = {"dseg": dict(enumerate(TISSUES, start=1)), "atlas": LABEL_NAMES}


def derivative(name: str, made: str, role: str, metadata: dict[str, Any]) -> dict[str, bytes]:
    """The content of a derivative and of the files that describe it, by name."""
    content = Path(made).read_bytes()
    if name.endswith(".gz") and not made.endswith(".gz"):
        content = gzipped(content)
    files = {name: content}
    if "_xfm." not in name:
        sidecar = _SIDECARS.get(role, _IMAGE if name.endswith(".gz") else {}) | metadata
        files[beside(name, ".json")] = (
            json.dumps(sidecar, indent=2, sort_keys=True).encode() + b"\n"
        )
    if role in _LOOKUPS:
        rows = [("index", "name"), *sorted(_LOOKUPS[role].items())]
        files[beside(name, ".tsv")] = "".join(f"{key}\t{text}\n" for key, text in rows).encode()
    return files


def withdraw(ledger: Ledger, step: Step) -> None:
    """Delete a step's files, but never a lesion mask that the user has edited."""
    for name, written in step.outputs.items():
        path = ledger.request.output_dir / name
        if not name.endswith(LESION_MASK) or ledger.digests.of(path) == written:
            path.unlink(missing_ok=True)


def hashes(files: dict[str, bytes]) -> dict[str, str]:
    return {name: digest(content) for name, content in files.items()}


def publish(ledger: Ledger, files: dict[str, bytes], *, spare: Path | None = None) -> None:
    """Save the state, which must list `files` already, and then write them."""
    ledger.state.save()
    for name, content in files.items():
        if (path := ledger.request.output_dir / name) != spare:
            with atomic(path) as partial:
                partial.write_bytes(content)
    ledger.forget()
