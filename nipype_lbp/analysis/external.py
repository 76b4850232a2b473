"""Applying a saved model to people it has never seen."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nipype_lbp.analysis import methods_text, narrative, output
from nipype_lbp.analysis.model_card import ModelCard
from nipype_lbp.analysis.models import columns_digest, open_model
from nipype_lbp.analysis.study import Study
from nipype_lbp.errors import InputError
from nipype_lbp.learning.cohort import COVARIATE, UNLABELLED
from nipype_lbp.learning.harmonise import MIN_A_SCANNER
from nipype_lbp.learning.metrics import Predictions
from nipype_lbp.learning.model import Model
from nipype_lbp.learning.model_file import person_digest
from nipype_lbp.learning.validation import workers
from nipype_lbp.reports.analysis_view import AnalysisView

SEEN, CONTROL, FAR = "seen-in-training", "adaptation-control", "far-from-training"


def apply_model(
    study: Study,
    path: Path,
    card: ModelCard,
    folder: Path,
    *,
    controls: list[str],
    unrelated_ids: bool = False,
    seed: int = 0,
) -> None:
    """Write predictions and the report into `folder`, and scores where there are labels.

    `controls` are the participants from whom new scanners' effects are estimated.
    """
    _check_features(study, card, path)
    model, cohort = open_model(path, card.methods), study.cohort
    blocks = [study.block(method) for method in card.methods if study.has(method).any()]
    # A scanner with no name is not the nameless one of the training data.
    blocks = [replace(b, scanner=_scanner(study, b.modality)) for b in blocks]
    adapting = _controls(study, controls)
    with workers(1):
        model = model.adapted(blocks, cohort, adapting)
        probabilities, distance = model.predict(blocks, cohort)
    found = Predictions(
        probabilities[None],
        model.combiner.predicted(probabilities)[None],
        np.zeros((1, len(cohort)), np.intp),
    )
    marks = {SEEN: _seen(study, card, unrelated_ids), CONTROL: adapting, FAR: distance > 1}
    scored = ~marks[SEEN] & ~adapting & (cohort.y != UNLABELLED) & found.scored
    judged = replace(cohort, y=np.where(scored, cohort.y, UNLABELLED))
    predictions = {(card.name, "external"): found}
    scores = output.scores_table(predictions, judged, seed=seed)

    counts = np.bincount(found.predicted[0, found.scored], minlength=len(cohort.classes))
    called = ", ".join(f"{n} {name}" for n, name in zip(counts, cohort.classes, strict=True))
    headline = f"{card.name} predicted {called}."
    cautions: list[str] = []
    if (cohort.y != UNLABELLED).any():
        scoring, cautions = narrative.headline(study, judged, scores, card.name, [])
        headline = f"{headline} {scoring}"
    flags = [",".join(name for name in marks if marks[name][row]) for row in range(len(cohort))]
    metric = narrative.headline_metric(judged, scores, card.name)
    prevalence = methods_text.prevalence_text(cohort.classes, model.combiner.prevalence)
    view = AnalysisView(
        name=study.name,
        classes=study.classes,
        headline=headline,
        cautions=cautions + _cautions(marks, found, study),
        notes=[*study.notes, *_scanner_notes(study, model, adapting)],
        headline_method=card.name if metric else "",
        headline_metric=metric,
        scores=scores,
        predictions=output.predictions_table(
            predictions, study, flag=np.array(flags), scored=scored
        ),
        cohort=output.cohort_table(study),
        excluded=study.excluded,
        site_scores=output.site_table(predictions, judged),
        methods_text=[
            *methods_text.feature_text(study),
            f"The saved model {card.name}, trained on {len(card.people)} people, was applied. Its "
            f"probabilities assume their prevalence ({prevalence}).{_adaptation(study, adapting)}",
        ],
        references=methods_text.references(study),
    )
    output.write(view, folder)


def _adaptation(study: Study, adapting: NDArray[np.bool_]) -> str:
    if not adapting.any():
        return ""
    return (
        f" It was adapted to the scanners of {len(set(study.cohort.person[adapting]))} controls, "
        "from their difference to training controls of the same age and sex. They were not scored."
    )


def _scanner(study: Study, modality: str) -> NDArray[np.str_]:
    scanner = study.scanner(modality)
    return np.where(study.cohort.site == "", np.char.add("unnamed ", scanner), scanner)


def _check_features(study: Study, card: ModelCard, path: Path) -> None:
    if not any(study.has(method).any() for method in card.methods):
        names = ", ".join(f"{method.name} ({method.modality})" for method in card.methods)
        raise InputError(f"No scan has the features that {path} needs: {names}.")
    for method, digest in zip(card.methods, card.columns, strict=True):
        if study.has(method).any() and columns_digest(study, method) != digest:
            raise InputError(
                f"The {method.name} features are not those that {path} was trained on."
            )
    given = study.cohort.covariates.dropna(axis=1, how="all")
    for name in ((COVARIATE + name).casefold() for name in card.covariates):
        ours, theirs = (
            [column.removeprefix(COVARIATE) for column in side if column.partition("=")[0] == name]
            for side in (given, card.covariate_levels)
        )
        if not ours or not set(ours) <= set(theirs):
            raise InputError(f"{path} removes the covariate {theirs}, but the samples have {ours}.")


def _controls(study: Study, names: list[str]) -> NDArray[np.bool_]:
    cohort = study.cohort
    rows = np.isin(cohort.person, names)
    if missing := sorted(set(names) - set(cohort.person)):
        raise InputError(f"These adaptation controls have no usable scan: {', '.join(missing)}.")
    if patients := sorted(set(cohort.person[rows & (cohort.y > 0)])):
        raise InputError(
            f"Adaptation controls must be {cohort.classes[0]}, unlike {', '.join(patients)}."
        )
    for modality, has in study.modalities.items():
        scanner = study.scanner(modality)
        for name in np.unique(scanner[rows & has]).tolist():
            if (count := len(set(cohort.person[rows & has & (scanner == name)]))) < MIN_A_SCANNER:
                raise InputError(
                    f"Adapting needs {MIN_A_SCANNER} or more controls a scanner, and the "
                    f"{modality} scanner {name!r} has {count}."
                )
    return rows


def _seen(study: Study, card: ModelCard, unrelated_ids: bool) -> NDArray[np.bool_]:
    """One known image gives away all of a person's scans."""
    person = study.cohort.person
    known = np.array([not unrelated_ids and person_digest(name) in card.people for name in person])
    known |= [not images.isdisjoint(card.images) for images in study.images]
    return np.isin(person, person[known])


def _cautions(marks: dict[str, NDArray[np.bool_]], found: Predictions, study: Study) -> list[str]:
    texts = {
        SEEN: "are of people seen in training, by image or by id, and count in no score. If equal "
        "ids are different people, say so with --unrelated-ids",
        CONTROL: "served to adapt the model, and count in no score",
        FAR: "lie far from the training data, so their predictions should not be trusted. A poor "
        "scan, a new scanner or disease more severe than any in training can each cause that",
    }
    cautions = [
        f"{rows.sum()} samples {texts[name]}." for name, rows in marks.items() if rows.any()
    ]
    if 0 < len(set(study.cohort.person[marks[CONTROL]])) < narrative.ENOUGH_CONTROLS:
        cautions.append(
            f"With under {narrative.ENOUGH_CONTROLS} controls a scanner's correction is noisy, and "
            "can itself put a scan far from the training data."
        )
    cautions += [
        f"{count} samples have no usable {modality} scan and were predicted without it, so the "
        "model may do worse on them than in its own analysis."
        for modality, has in study.modalities.items()
        if (count := np.sum(found.scored & ~has))
    ]
    if len(lacking := study.cohort.person[~found.scored]):
        cautions.append(f"No prediction, for lack of the model's features: {', '.join(lacking)}.")
    return cautions


def _scanner_notes(study: Study, model: Model, adapting: NDArray[np.bool_]) -> list[str]:
    notes = {}
    for method in study.methods:
        branch, has = model.branches[method.name], study.has(method)
        if branch and branch.harmoniser and has.any():
            scanner = _scanner(study, method.modality)
            here, adapted = set(scanner[has].tolist()), set(scanner[has & adapting].tolist())
            known = [
                f"{name.strip()}, {'from its controls' if name in adapted else 'as in training'}"
                for name in sorted(here & set(branch.harmoniser.scanners))
            ]
            note = f"{len(known)} of {len(here)} {method.modality} scanners are harmonised"
            note += f" ({'; '.join(known)})." if known else "."
            advice = " A scanner that was not in training needs --adapt-controls."
            notes[method.modality] = note + advice * (len(known) < len(here))
    return list(notes.values())
