"""The methods paragraphs and the notes, made from what really ran."""

import numpy as np

from nipype_lbp import __version__
from nipype_lbp.analysis.study import Study
from nipype_lbp.learning.harmonise import MIN_A_SCANNER
from nipype_lbp.learning.nested import INNER_FOLDS
from nipype_lbp.learning.scores import RESAMPLES
from nipype_lbp.learning.validation import Fold
from nipype_lbp.methods.config import Evaluation

NIPYPE = (
    "Gorgolewski K, et al. (2011). Nipype: a flexible, lightweight and extensible neuroimaging "
    "data processing framework in Python. Frontiers in Neuroinformatics."
)
COMBAT = (
    "Johnson WE, Li C, Rabinovic A (2007). Adjusting batch effects in microarray expression data "
    "using empirical Bayes methods. Biostatistics."
)
SMOTE = (
    "Chawla NV, Bowyer KW, Hall LO, Kegelmeyer WP (2002). SMOTE: synthetic minority over-sampling "
    "technique. Journal of Artificial Intelligence Research."
)


def feature_text(study: Study) -> list[str]:
    opening = f"The analysis used nipype-lbp {__version__}, built on Nipype (Gorgolewski 2011)."
    smoted = " Small classes were oversampled in training with SMOTE (Chawla 2002)."
    return [
        " ".join([opening, *study.preamble]),
        *(f"{m.name}: {m.description()}{smoted * m.smote}" for m in study.methods),
    ]


def evaluation_text(study: Study, schemes: dict[str, list[Fold]], evaluation: Evaluation) -> str:
    last, cohort = schemes["cv"][-1].split, study.cohort
    kind = "leave-one-out" if evaluation.folds == "loo" else f"stratified {last.fold + 1}-fold"
    repeated = f", repeated {last.repeat + 1} times" if last.repeat else ""
    by_site = ", and by leaving one site out" if "site" in schemes else ""
    sentences = [
        f"All methods were scored on the same {kind} cross-validation{repeated}{by_site}. All "
        "scans of a person stayed in one fold, and everything that learns was fitted on training "
        "folds."
    ]
    if _harmonised(study, evaluation):
        sentences.append(
            "Scanner effects were estimated by ComBat (Johnson 2007) with class, age and sex in "
            "the model, and removed without use of any test label."
        )
    if names := study.covariates:
        sentences.append(f"Slopes for {', '.join(names)} were fitted on controls and removed.")
    sentences.append(
        f"Fusion weights and probability calibration were learned from up to {INNER_FOLDS} inner "
        "folds. Probabilities assume the training prevalence "
        f"({prevalence_text(cohort.classes, cohort.prevalence)}), "
        "and the predicted class is the one most raised above it. Intervals come from "
        f"{RESAMPLES} resamplings of people, widened for the variation of training."
    )
    return " ".join(sentences)


def prevalence_text(classes: tuple[str, ...], prevalence: np.ndarray) -> str:
    return ", ".join(f"{name} {share:.0%}" for name, share in zip(classes, prevalence, strict=True))


def references(study: Study, evaluation: Evaluation | None = None) -> list[str]:
    cited = {NIPYPE, *study.references, *(method.reference for method in study.methods)}
    cited |= {SMOTE for method in study.methods if method.smote}
    if evaluation and _harmonised(study, evaluation):
        cited.add(COMBAT)
    return sorted(cited - {""})


def fold_notes(study: Study, schemes: dict[str, list[Fold]], evaluation: Evaluation) -> list[str]:
    notes, cohort = [], study.cohort
    folds = schemes["cv"][-1].split.fold + 1
    if evaluation.folds != "loo" and folds < evaluation.folds:
        notes.append(f"The smallest class allows {folds} folds, not {evaluation.folds}.")
    tested = {cohort.site[fold.split.test[0]] for fold in schemes.get("site", [])}
    if cohort.has_sites and (untested := sorted(set(cohort.site) - tested)):
        notes.append(
            "No score as an unseen site, since the other sites have too few people of some class "
            f"to train on: {', '.join(untested)}."
        )
    if cohort.has_sites and (cohort.site == "").any():
        notes.append(f"{(cohort.site == '').sum()} samples have no site, and count as one site.")
    for modality, has in study.modalities.items() if evaluation.harmonise else ():
        scanner = study.scanner(modality)[has]
        sizes = [len(set(cohort.person[has][scanner == name])) for name in np.unique(scanner)]
        if len(sizes) > 1 and (small := sum(size < MIN_A_SCANNER for size in sizes)):
            notes.append(
                f"{small} {modality} scanners have under {MIN_A_SCANNER} people and are not "
                "harmonised."
            )
    for method in study.methods:
        if lacking := int((study.modalities[method.modality] & ~study.has(method)).sum()):
            notes.append(f"{method.name} has no features for {lacking} usable scans.")
    return notes


def _harmonised(study: Study, evaluation: Evaluation) -> bool:
    several = (len(set(study.scanner(name)[has])) > 1 for name, has in study.modalities.items())
    return evaluation.harmonise and any(several)
