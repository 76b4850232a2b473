"""Model files, with all that it takes to use them on another dataset."""

import hashlib
from pathlib import Path
from typing import Any

from nipype_lbp.analysis.study import Study
from nipype_lbp.errors import InputError
from nipype_lbp.learning.model import Model
from nipype_lbp.learning.model_file import EXTENSION, load_model, person_digest, save_model
from nipype_lbp.methods import Method


def save_models(models: dict[str, Model], study: Study, folder: Path) -> list[str]:
    """One file for each output that is made from images. Returns notes on any left out."""
    by_name, notes = {method.name: method for method in study.methods}, []
    for name, model in models.items():
        if not by_name.keys() >= model.branches.keys():
            continue
        methods = [by_name[branch] for branch in model.branches]
        description = {
            "name": name,
            "classes": study.classes,
            "methods": [
                {
                    "spec": m.spec(),
                    "extraction": m.extraction(),
                    "columns": columns_digest(study, m),
                }
                for m in methods
            ],
            "covariates": study.covariates,
            "covariate_levels": list(study.cohort.covariates),
            "people": sorted(set(map(person_digest, study.cohort.person))),
            "images": sorted(set().union(*study.images)),
            "provenance": study.provenance,
        }
        path = folder / f"{name}{EXTENSION}"
        try:
            save_model(model, description, path)
            open_model(path, methods)
        except (InputError, TypeError) as error:
            path.unlink(missing_ok=True)
            notes.append(
                f"No model file for {name}: its estimator cannot be stored safely. {error}"
            )
    return notes


def open_model(path: Path, methods: list[Method]) -> Model:
    """Trusting, beside our classes, those in the estimators of these installed methods."""
    parts: list[Any] = []
    for estimator in (method.estimator() for method in methods):
        parts += [estimator, *estimator.get_params().values()]
    return load_model(path, {type(part) for part in parts if hasattr(part, "get_params")})


def columns_digest(study: Study, method: Method) -> str:
    return hashlib.sha256("\t".join(study.columns(method)).encode()).hexdigest()[:16]
