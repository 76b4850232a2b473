"""The model file: a zip of a JSON manifest and a skops archive. Loading it runs no code."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nipype_lbp import __version__
from nipype_lbp.errors import InputError, MissingInputError
from nipype_lbp.files import atomic

if TYPE_CHECKING:
    from nipype_lbp.learning.model import Model

FORMAT = "nipype-lbp model"
FORMAT_VERSION = 1
EXTENSION = ".lbpmodel"
MAX_BYTES = 2**32
_MANIFEST, _PAYLOAD = "manifest.json", "model.skops"


def save_model(model: "Model", description: dict[str, Any], path: Path) -> None:
    """`description` is whatever else, in JSON, it takes to use the model."""
    import skops.io

    payload = _renumbered(skops.io.dumps(model))
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "description": description,
    }
    members = {_MANIFEST: json.dumps(manifest, indent=1).encode(), _PAYLOAD: payload}
    with atomic(path) as partial:
        partial.write_bytes(_zipped(members))


def read_description(path: Path) -> dict[str, Any]:
    return _read(path)[0]


def load_model(path: Path, trusted: Iterable[type] = ()) -> "Model":
    """Only our own classes, scikit-learn's and those in `trusted` may be in the file."""
    import skops.io

    from nipype_lbp.learning.model import Model

    payload = _read(path)[1]
    names = [f"{kind.__module__}.{kind.__name__}" for kind in (*_own_classes(), *trusted)]
    try:
        model = skops.io.loads(payload, trusted=names)
    except Exception as error:  # skops has no error class for a malformed archive
        raise InputError(f"{path} holds something other than a model: {error}") from error
    if not isinstance(model, Model):
        raise InputError(f"{path} holds something other than a model.")
    return model


def person_digest(participant_id: str) -> str:
    return hashlib.sha256(participant_id.removeprefix("sub-").casefold().encode()).hexdigest()[:24]


def _read(path: Path) -> tuple[dict[str, Any], bytes]:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as models/fusion{EXTENSION}.")
    if not path.is_file():
        raise MissingInputError(f"The model file {path} does not exist.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES >> 30} GB")
            manifest, payload = json.loads(archive.read(_MANIFEST)), archive.read(_PAYLOAD)
        if manifest["format"] != FORMAT:
            raise ValueError("its manifest names another format")
        version, description = int(manifest["format_version"]), dict(manifest["description"])
    except Exception as error:  # damage shows as any of a dozen errors of zipfile, zlib and json
        raise InputError(f"{path} is damaged, or is not a nipype-lbp model: {error}") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has model format {version}, which needs a newer nipype-lbp.")
    return description, payload


def _own_classes() -> list[type]:
    from nipype_lbp import learning
    from nipype_lbp.learning import branch, model

    exported = [getattr(learning, name) for name in learning.__all__]
    return [
        *(kind for kind in exported if isinstance(kind, type)),
        model.Model,
        model.Combiner,
        branch.Branch,
        branch.Harmoniser,
        branch.CovariateRemover,
        branch.Novelty,
    ]


def _renumbered(payload: bytes) -> bytes:
    """skops names objects by their address in memory. Counting them gives the same bytes always."""
    numbers: dict[bytes, bytes] = {}

    def count(match: re.Match[bytes]) -> bytes:
        return numbers.setdefault(match[0], b"%d" % (len(numbers) + 1))

    with zipfile.ZipFile(io.BytesIO(payload)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    # Whether two equal strings are one object is chance, and nothing refers to them by id.
    schema = re.sub(rb'(?<="is_json": true),\s+"__id__": \d+', b"", members.pop("schema.json"))
    schema = re.sub(rb'(?<="__id__": )\d+|(?<="file": ")\d+', count, schema)
    renamed = {
        re.sub(rb"^\d+(?=\.)", count, name.encode()).decode(): data
        for name, data in members.items()
    }
    return _zipped({"schema.json": schema, **renamed})


def _zipped(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()
