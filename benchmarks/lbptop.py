"""Li's experiment at full size on simulated features, beside a plain scikit-learn pipeline."""

import sys
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from combatlearn import ComBat
from sklearn.feature_selection import SelectFpr
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.common import Row, cpu_seconds, run_module
from nipype_lbp.learning.cohort import Block, Cohort
from nipype_lbp.learning.splits import cv_splits, final_split
from nipype_lbp.learning.validation import run_splits
from nipype_lbp.methods import method_from_spec
from nipype_lbp.methods.lbptop import PLANES
from tests.estimators.problems import problem
from tests.learning.simulated import cohort_of

PEOPLE, FOLDS, REPEATS, SITES = 363, 10, 30, 12
# Where all would take too long, so many folds stand for all, or one feature for so many.
FEW, SOME = 2, 20


def features(step_mm: int) -> np.ndarray:
    voxels = method_from_spec({"method": "lbptop", "step_mm": step_mm}).voxels()
    width = len(PLANES) * int(voxels.sum())
    return problem(PEOPLE, width, informative=width // 20, effect=0.4, dtype=np.float32)[0]


def people(sites: int) -> Cohort:
    return cohort_of(np.arange(PEOPLE) % 2, np.arange(PEOPLE) // 2 % sites)


def ours(step_mm: int, sites: int, repeats: int) -> None:
    """All that the group level fits: each fold, its inner folds, and the model to save."""
    cohort, estimator = people(sites), method_from_spec("lbptop").estimator()
    load, everyone = partial(features, step_mm), np.ones(PEOPLE, bool)
    block = Block("lbptop", load, everyone, estimator, scanner=cohort.site)
    splits = [*cv_splits(cohort, FOLDS, repeats, 0), final_split(cohort)]
    run_splits([block], {"lbptop": ["lbptop"]}, cohort, splits, threads=2)


def plain_pipeline(X: np.ndarray) -> None:
    cohort, machine = people(1), SVC(kernel="linear", class_weight="balanced")
    pipeline = make_pipeline(SelectFpr(alpha=0.001), StandardScaler(), machine)
    for split in cv_splits(cohort, FOLDS, 1, 0)[:FEW]:
        pipeline.fit(X[split.train], cohort.y[split.train]).predict(X[split.test])


def plain_combat(X: np.ndarray) -> None:
    cohort, table = people(SITES), pd.DataFrame(X)
    for split in cv_splits(cohort, FOLDS, 1, 0)[:FEW]:
        ComBat(batch=pd.Series(cohort.site)).fit(table.iloc[split.train]).transform(table)


def rows(quick: bool) -> Iterator[Row]:
    step_mm, scale = 2 if quick else 1, FOLDS * REPEATS / FEW
    one = run_module("benchmarks.lbptop", step_mm, 1, REPEATS)
    many = run_module("benchmarks.lbptop", step_mm, SITES, 1)
    start = time.process_time()
    X = features(step_mm)
    drawing = time.process_time() - start
    with threadpool_limits(1):
        plain = cpu_seconds(partial(plain_pipeline, X)) * scale
        combat = cpu_seconds(partial(plain_combat, X[:, ::SOME].copy())) * scale * SOME
    yield Row(
        f"`lbptop` at {step_mm} mm, {PEOPLE} people from one site, {FOLDS}-fold × {REPEATS}",
        "`SelectFpr`, scaling and `SVC`",
        one.cpu_s - drawing,
        plain,
        None if quick else 10,
        f"{X.shape[1]:,} features; peer on {FEW} folds",
        one.peak_gb,
        4,
    )
    work, seconds = f"The same from {SITES} sites, with ComBat", (many.cpu_s - drawing) * REPEATS
    note = f"ours on {FOLDS} folds; combatlearn on 1 feature in {SOME}"
    yield Row(work, "combatlearn, then the same", seconds, plain + combat, 2, note, many.peak_gb, 4)
    yield Row(work, "the same, with no ComBat", seconds, plain, None)


if __name__ == "__main__":
    ours(*map(int, sys.argv[1:]))
