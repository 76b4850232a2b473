"""The tests that a reviewer would ask for."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from nipype_lbp.analysis.study import Study
from nipype_lbp.learning.cohort import Cohort
from nipype_lbp.learning.metrics import Predictions, pair_rules
from nipype_lbp.learning.scores import gather, measure
from nipype_lbp.learning.significance import compare, holm, mcnemar
from nipype_lbp.learning.site_recognition import MIN_A_SITE, site_accuracy
from nipype_lbp.learning.splits import Split, shuffled
from nipype_lbp.learning.validation import Fold, workers
from nipype_lbp.methods import Method
from nipype_lbp.methods.choice import FUSION
from nipype_lbp.results import Result, Table

PRIMARY = "against-volumes"
PERMUTATIONS = "permutations"


def against_volumes(
    predictions: dict[str, Predictions], study: Study, metric: str, seed: int
) -> list[Result]:
    texture = [method.name for method in study.methods if not method.baseline]
    fused = any(method.in_fusion and not method.baseline for method in study.methods)
    if not (metric and fused and "volumes" in predictions):
        return []
    volumes = predictions["volumes"]
    table = pd.DataFrame(
        {"method": name, **compare(predictions[name], volumes, study.cohort, metric, seed)}
        for name in (FUSION, *texture)
    )
    table["p_holm"] = [np.nan, *holm(table["p"].to_numpy()[1:])]
    caption = (
        f"Each method's {metric} minus that of the volumes baseline, on the same people. The first "
        "row is the one primary test. The others are Holm-corrected."
    )
    return [Table(PRIMARY, "Does texture add anything?", caption, table)]


def between_variants(predictions: dict[str, Predictions], study: Study) -> list[Result]:
    texture = [method for method in study.methods if not method.baseline]
    table = pd.DataFrame(
        {"first": a.name, "second": b.name}
        | mcnemar(predictions[a.name], predictions[b.name], study.cohort)
        for a, b in combinations(texture, 2)
        if a.key == b.key
    )
    if table.empty:
        return []
    table["p_holm"] = holm(table["p"].to_numpy())
    caption = "Exact McNemar tests on the first repeat, Holm-corrected."
    return [Table("mcnemar", "Variants against each other", caption, table)]


def site_recognition(study: Study, splits: list[Split], harmonise: bool) -> list[Result]:
    def row(method: Method) -> dict[str, object]:
        present = np.flatnonzero(study.has(method))
        fold = np.zeros(len(study.cohort), int)
        for split in splits:
            if split.repeat == 0:
                fold[split.test] = split.fold % 10
        scanner, people = study.scanner(method.modality)[present], study.cohort.take(present)
        found = site_accuracy(study.small_matrix(method), scanner, people, fold[present])
        return {"method": method.name, **found}

    if not study.cohort.has_sites:
        return []
    with workers(study.threads) as spread:
        table = pd.DataFrame(spread(row, study.methods)).dropna()
    caption = (
        f"Cross-validated balanced accuracy in telling apart the sites of {MIN_A_SITE} people or "
        "more, before and after ComBat. Where sites differ in class, some stays after it."
    ) + " ComBat was not used in this analysis." * (not harmonise)
    title = "How well the features give away the site"
    return [Table("site-recognition", title, caption, table)] if len(table) else []


def permutation_test(
    rerun: Callable[[Study], list[Fold]],
    predictions: dict[str, Predictions],
    study: Study,
    metric: str,
    count: int,
    seed: int,
) -> Table:
    rng, null = np.random.default_rng([seed, count]), []
    for _ in range(count):
        cohort = shuffled(study.cohort, rng)
        labels = np.take(cohort.classes, cohort.y)
        folds = rerun(replace(study, samples=study.samples.assign(label=labels)))
        null.append([_values(gather(folds, name, cohort), cohort, metric) for name in predictions])
    observed = np.array([_values(found, study.cohort, metric) for found in predictions.values()])
    # A shuffle that gives no score counts against us.
    p = (1 + np.sum(~(np.array(null)[:, :, 0] < observed[:, 0] - 1e-12), axis=0)) / (count + 1)
    means = np.ma.masked_invalid(null).mean(axis=0).filled(np.nan)
    table = pd.DataFrame(
        {
            "method": list(predictions),
            metric: observed[:, 0],
            f"shuffled_{metric}": means[:, 0],
            "shuffled_balanced_accuracy": means[:, 1],
            "p": p,
            "p_holm": [np.nan, *holm(p[1:])],
            "permutations": count,
        }
    )
    caption = (
        "Each method against chance: whole cross-validations, with labels shuffled between the "
        "people of each site. Rows after the headline's are Holm-corrected."
    )
    return Table(PERMUTATIONS, "Permutation test", caption, table)


def _values(predictions: Predictions, cohort: Cohort, metric: str) -> tuple[float, float]:
    weights = (cohort.weights * predictions.scored)[None]
    filled = replace(predictions, probabilities=np.nan_to_num(predictions.probabilities))
    found = measure(filled, cohort, weights, {metric: pair_rules(cohort)[metric]})
    return found[metric][0], found["balanced_accuracy"][0]
