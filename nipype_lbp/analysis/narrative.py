"""The headline, in plain words, with what could make it misleading."""

from typing import Any

import numpy as np
import pandas as pd

from nipype_lbp.analysis.checks import PERMUTATIONS, PRIMARY
from nipype_lbp.analysis.study import Study
from nipype_lbp.learning.cohort import UNLABELLED, Cohort
from nipype_lbp.learning.confounds import age_differs, tied_to_class
from nipype_lbp.learning.metrics import AGE_CALIPER_YEARS, pair_rules
from nipype_lbp.learning.scores import paired
from nipype_lbp.results import Result, Table

TRAVEL_LOSS = 0.1
# With fewer people, a slope or a scanner's shift is uncertain by a third of an SD or more.
ENOUGH_CONTROLS = 10


def headline_metric(cohort: Cohort, scores: pd.DataFrame, method: str) -> str:
    """Empty if there can be no headline."""
    metric = "auc_within_site" if cohort.has_sites else "auc"
    return metric if _score(scores, method, metric) is not None else ""


def headline(
    study: Study, cohort: Cohort, scores: pd.DataFrame, method: str, tests: list[Result]
) -> tuple[str, list[str]]:
    """The headline and the cautions. `cohort` is the study's, with only scored rows labelled."""
    metric, labelled = headline_metric(cohort, scores, method), cohort.y != UNLABELLED
    people, pooled = cohort.take(labelled), _score(scores, method, "auc")
    if pooled is None:
        return "There is no AUC: that needs people of every class who can be scored.", []
    if not metric:
        return (
            "There is no headline score: no site has people of the classes compared, so a "
            "difference between the classes cannot be told from one between the sites.",
            ["Class and site are wholly confounded. Do not report the pooled scores as disease."],
        )
    score = _score(scores, method, metric)
    among = " among people from the same site" if cohort.has_sites else ""
    names = cohort.classes
    task = f"{names[1]} from {names[0]}" if len(names) == 2 else f"{', '.join(names)} apart"
    sentences = [
        f"In {score.n} people, {method} told {task} with an AUC of {_with_interval(score)}{among}; "
        "0.5 is chance and 1 is perfect."
    ]
    if covariates := ", ".join(study.covariates):
        sentences.append(f"That is with {covariates} removed from the features.")
    if score.ci_low <= 0.5:
        sentences.append("That is not clearly better than chance.")
    if cohort.has_sites:
        compared = paired(people, pair_rules(people).get(metric)).people_by_class
        if (compared < people.people_by_class).any():
            counts = " and ".join(f"{n} {name}" for n, name in zip(compared, names, strict=True))
            sentences.append(f"It rests on the {counts} at sites with more than one class.")
        sentences.append(f"Pooled over sites it was {pooled.value:.2f}.")
    if tied_to_class(people.site, people):
        sentences.append(
            "Site is a confound: the classes are unevenly spread over the sites, so site could "
            "explain the pooled scores."
        )
    for modality, has in study.modalities.items():
        scanner, scanned = study.scanner(modality)[has & labelled], cohort.take(has & labelled)
        if tied_to_class(scanner, scanned, within_sites=True):
            sentences.append(
                f"The {modality} scanner or processing is a confound: it differs between the "
                "classes even within a site, and could explain or hide the result."
            )
    if age_differs(people):
        adjusted = _score(scores, method, "auc_age_adjusted")
        sentences.append(
            "Age is a confound: the classes differ in age, which could explain a score. "
            + (
                f"The age-adjusted AUC, between people within {AGE_CALIPER_YEARS:g} years of each "
                f"other, was {_with_interval(adjusted)}."
                if adjusted is not None
                else "Too few people of different classes share an age to give an age-adjusted AUC."
            )
        )
    sentences += _test_sentences(tests)
    cautions = [
        f"Who has a usable {modality} scan differs between the classes."
        for modality, has in study.modalities.items()
        if tied_to_class(has[labelled], people)
    ]
    cautions += [
        f"Who has {m.name} features differs between the classes."
        for m in study.methods
        if (study.has(m) != study.modalities[m.modality]).any()
        and tied_to_class(study.has(m)[labelled], people)
    ]
    own = scores[(scores.method == method) & (scores.metric == "balanced_accuracy")]
    accuracy = dict(zip(own.scheme, own.value, strict=True))
    if "site" in accuracy and accuracy["site"] < accuracy["cv"] - TRAVEL_LOSS:
        cautions.append(
            f"At a site left out of training, balanced accuracy fell from {accuracy['cv']:.2f} to "
            f"{accuracy['site']:.2f}. On a new scanner, use the model with --adapt-controls."
        )
    if (smallest := people.people_by_class.min()) < 20:
        cautions.append(f"The smallest class has n = {smallest}, so every score is uncertain.")
    return " ".join(sentences), cautions


def covariate_cautions(study: Study) -> list[str]:
    """For an analysis that fits the covariates' slopes itself."""
    controls = study.cohort.people_by_class[0]
    if controls >= ENOUGH_CONTROLS * len(study.covariates):
        return []
    return [
        f"The slopes for {', '.join(study.covariates)} rest on at most {controls} controls. That "
        "adds noise, and can lower the scores even where the covariates explain nothing."
    ]


def _score(scores: pd.DataFrame, method: str, metric: str) -> Any:
    rows = scores[(scores.method == method) & (scores.metric == metric) & (scores.scheme != "site")]
    return next(rows.itertuples(), None)


def _with_interval(score: Any) -> str:
    return f"{score.value:.2f} (95% interval {score.ci_low:.2f} to {score.ci_high:.2f})"


def _test_sentences(tests: list[Result]) -> list[str]:
    first = {test.name: test.rows.iloc[0] for test in tests if isinstance(test, Table)}
    sentences = []
    if (row := first.get(PRIMARY)) is not None and not np.isnan(row["p"]):
        clear = "raised" if row["difference"] > 0 else "lowered"
        sentences.append(
            f"Texture {clear if row['p'] < 0.05 else 'did not clearly change'} the AUC of regional "
            f"volumes or uptake alone ({row['difference']:+.2f}, p = {row['p']:.2g})."
        )
    if (row := first.get(PERMUTATIONS)) is not None:
        count = row["permutations"]
        least = ", the least that so many can give" * bool(row["p"] * (count + 1) < 1.5)
        sentences.append(
            f"Against chance, by {count} shuffles of the labels, {row['method']} has "
            f"p = {row['p']:.2g}{least}."
        )
    return sentences
