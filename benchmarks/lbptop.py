"""Li's experiment at full size on simulated features, beside a plain scikit-learn pipeline."""

import sys
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.feature_selection import SelectFpr
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.common import Row, cpu_seconds, run_module
from nipype_lbp.learning.cohort import Block
from nipype_lbp.learning.splits import cv_splits, final_split
from nipype_lbp.learning.validation import run_splits
from nipype_lbp.methods import method_from_spec
from nipype_lbp.methods.lbptop import PLANES
from tests.estimators.problems import problem
from tests.learning.simulated import cohort_of

PEOPLE, FOLDS, REPEATS = 363, 10, 30
# So many folds stand for all, where all would take too long.
FEW = 2


def features(step_mm: int) -> tuple[np.ndarray, np.ndarray]:
    voxels = method_from_spec({"method": "lbptop", "step_mm": step_mm}).voxels()
    width = len(PLANES) * int(voxels.sum())
    return problem(PEOPLE, width, informative=width // 20, effect=0.4, dtype=np.float32)


def ours(step_mm: int, sites: int) -> None:
    """All that the group level fits: each fold, its inner folds, and the model to save.

    With sites, only a few folds, on one thread.
    """
    X, y = features(step_mm)
    cohort = cohort_of(y, np.arange(PEOPLE) // 2 % sites)
    estimator = method_from_spec("lbptop").estimator()
    block = Block("lbptop", lambda: X, np.ones(PEOPLE, bool), estimator, scanner=cohort.site)
    splits = [*cv_splits(cohort, FOLDS, REPEATS, 0), final_split(cohort)]
    splits, threads = (splits, 2) if sites == 1 else (splits[:FEW], 1)
    run_splits([block], {"lbptop": ["lbptop"]}, cohort, splits, threads=threads)


def peer(X: np.ndarray, y: np.ndarray) -> None:
    machine = SVC(kernel="linear", class_weight="balanced")
    pipeline = make_pipeline(SelectFpr(alpha=0.001), StandardScaler(), machine)
    for split in cv_splits(cohort_of(y), FOLDS, 1, 0)[:FEW]:
        pipeline.fit(X[split.train], y[split.train]).predict(X[split.test])


def rows(quick: bool) -> Iterator[Row]:
    step_mm, scale = 2 if quick else 1, FOLDS * REPEATS / FEW
    one, twelve = (run_module("benchmarks.lbptop", step_mm, sites) for sites in (1, 12))
    start = time.process_time()
    X, y = features(step_mm)
    drawing = time.process_time() - start
    with threadpool_limits(1):
        theirs = cpu_seconds(partial(peer, X, y)) * scale
    yield Row(
        f"`lbptop` at {step_mm} mm, {PEOPLE} people from one site, {FOLDS}-fold × {REPEATS}",
        "`SelectFpr`, scaling and `SVC`",
        one.cpu_s - drawing,
        theirs,
        None if quick else 10,
        f"{X.shape[1]:,} features; peer on {FEW} folds",
        one.peak_gb,
        4,
    )
    yield Row(
        "The same from 12 sites, with ComBat",
        "the same, without ComBat",
        (twelve.cpu_s - drawing) * scale,
        theirs,
        None,
        f"both on {FEW} folds",
        twelve.peak_gb,
    )


if __name__ == "__main__":
    ours(*map(int, sys.argv[1:]))
