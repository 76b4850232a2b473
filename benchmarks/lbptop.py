"""Li's experiment at full size on simulated features, beside a plain scikit-learn pipeline."""

import sys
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
PEER_FITS = 2


def features(step_mm: int) -> tuple[np.ndarray, np.ndarray]:
    voxels = method_from_spec({"method": "lbptop", "step_mm": step_mm}).voxels()
    width = len(PLANES) * int(voxels.sum())
    return problem(PEOPLE, width, informative=width // 20, effect=0.4, dtype=np.float32)


def ours(step_mm: int) -> None:
    """All that the group level fits: each fold, its inner folds, and the model to save."""
    X, y = features(step_mm)
    cohort, estimator = cohort_of(y), method_from_spec("lbptop").estimator()
    block = Block("lbptop", lambda: X, np.ones(PEOPLE, bool), estimator, scanner=cohort.site)
    splits = [*cv_splits(cohort, FOLDS, REPEATS, 0), final_split(cohort)]
    run_splits([block], {"lbptop": ["lbptop"]}, cohort, splits, threads=2)


def peer(X: np.ndarray, y: np.ndarray) -> None:
    machine = SVC(kernel="linear", class_weight="balanced")
    pipeline = make_pipeline(SelectFpr(alpha=0.001), StandardScaler(), machine)
    for split in cv_splits(cohort_of(y), FOLDS, 1, 0)[:PEER_FITS]:
        pipeline.fit(X[split.train], y[split.train]).predict(X[split.test])


def rows(quick: bool) -> Iterator[Row]:
    step_mm = 2 if quick else 1
    cost = run_module("benchmarks.lbptop", step_mm)
    X, y = features(step_mm)
    with threadpool_limits(1):
        theirs = cpu_seconds(partial(peer, X, y)) * FOLDS * REPEATS / PEER_FITS
    yield Row(
        f"`lbptop` at {step_mm} mm: {PEOPLE} people, {X.shape[1]:,} features, "
        f"{FOLDS}-fold × {REPEATS}",
        "`SelectFpr`, scaling and `SVC`",
        cost.cpu_s,
        theirs,
        None if quick else 10,
        f"peer on {PEER_FITS} folds; ours also fits 5 inner folds in each, to calibrate",
        cost.peak_gb,
        4,
    )


if __name__ == "__main__":
    ours(int(sys.argv[1]))
