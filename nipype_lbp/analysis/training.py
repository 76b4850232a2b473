"""Cross-validating every method of a study, and fitting the models that travel."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from nipype_lbp.analysis import (
    EXCLUDED_COLUMNS,
    MIN_A_CLASS,
    checks,
    methods_text,
    narrative,
    output,
)
from nipype_lbp.analysis.models import save_models
from nipype_lbp.analysis.own_results import own_results
from nipype_lbp.analysis.study import Study
from nipype_lbp.errors import InputError
from nipype_lbp.learning.cohort import UNLABELLED, Block
from nipype_lbp.learning.scores import gather
from nipype_lbp.learning.splits import LEAVE_ONE_OUT, Split, cv_splits, final_split, site_splits
from nipype_lbp.learning.validation import Fold, run_splits
from nipype_lbp.methods import Method
from nipype_lbp.methods.choice import FUSION
from nipype_lbp.methods.config import Evaluation
from nipype_lbp.reports.analysis_view import AnalysisView

Progress = Callable[[str, int], AbstractContextManager[Callable[[], object]]]


@contextmanager
def silently(description: str, total: int) -> Iterator[Callable[[], object]]:
    yield lambda: None


@dataclass(frozen=True)
class Settings:
    evaluation: Evaluation
    permutations: int = 0
    seed: int = 0
    memory_gb: float = np.inf

    def splits(self, study: Study) -> list[Split]:
        folds = LEAVE_ONE_OUT if self.evaluation.folds == "loo" else int(self.evaluation.folds)
        return cv_splits(study.cohort, folds, self.evaluation.repeats, self.seed)


def cross_validate(
    study: Study, settings: Settings, folder: Path, progress: Progress = silently
) -> None:
    """Write scores, predictions, models, each method's results and the report into `folder`."""
    study = _learnable(study)
    cohort, seed = study.cohort, settings.seed
    blocks = [study.block(m, harmonise=settings.evaluation.harmonise) for m in study.methods]
    if settings.permutations:
        blocks = [replace(block, load=cache(block.load)) for block in blocks]
    blocks += study.table_baselines()
    outputs = _outputs(study.methods, blocks)

    def run(study: Study, splits: list[Split], advance: Callable[[], object]) -> list[Fold]:
        return run_splits(
            blocks,
            outputs,
            study.cohort,
            splits,
            seed=seed,
            threads=study.threads,
            memory_gb=settings.memory_gb,
            advance=advance,
        )

    cv = settings.splits(study)
    splits = [*cv, *site_splits(cohort), final_split(cohort)]
    with progress("Cross-validating", len(blocks) * len(splits)) as advance:
        *tested, final = run(study, splits, advance)
    schemes: dict[str, list[Fold]] = {}
    for fold in tested:
        schemes.setdefault(fold.split.scheme, []).append(fold)
    predictions = {
        (name, scheme): gather(folds, name, cohort)
        for name in outputs
        for scheme, folds in schemes.items()
    }
    in_cv = {name: predictions[name, "cv"] for name in outputs}
    scores = output.scores_table(predictions, cohort, seed=seed)
    metric = narrative.headline_metric(cohort, scores, FUSION)

    tests = [
        *checks.against_volumes(in_cv, study, metric, seed),
        *checks.between_variants(in_cv, study),
        *checks.site_recognition(study, cv, settings.evaluation.harmonise),
    ]
    if settings.permutations and metric:
        with progress("Permuting labels", settings.permutations) as advance:

            def rerun(shuffled: Study) -> list[Fold]:
                folds = run(shuffled, settings.splits(shuffled), lambda: None)
                advance()
                return folds

            tests.append(
                checks.permutation_test(rerun, in_cv, study, metric, settings.permutations, seed)
            )

    study.notes.extend(save_models(final.models, study, folder / "models"))
    headline, cautions = narrative.headline(study, cohort, scores, FUSION, tests)
    baselines = _baselines(study.methods, blocks)
    view = AnalysisView(
        name=study.name,
        classes=study.classes,
        headline=headline,
        cautions=cautions + narrative.covariate_cautions(study),
        notes=[*study.notes, *methods_text.fold_notes(study, schemes, settings.evaluation)],
        headline_method=FUSION if metric else "",
        headline_metric=metric,
        baselines=[name for name in outputs if name in baselines],
        scores=scores,
        predictions=output.predictions_table(predictions, study),
        cohort=output.cohort_table(study),
        excluded=study.excluded,
        site_scores=output.site_table(predictions, cohort),
        checks=tests,
        results=own_results(study, schemes["cv"], in_cv, outputs[FUSION]),
        methods_text=[
            *methods_text.feature_text(study),
            methods_text.evaluation_text(study, schemes, settings.evaluation),
        ],
        references=methods_text.references(study, settings.evaluation),
    )
    output.write(view, folder)


def _learnable(study: Study) -> Study:
    """Without the methods that too few people of some class have, and the rows that have none."""
    if len(study.classes) < 2 or (study.cohort.y == UNLABELLED).any():
        raise InputError("Training needs two or more classes, and a label for every sample.")
    kept, notes = [], []
    for method in study.methods:
        people = study.cohort.take(study.has(method)).people_by_class
        counts = ", ".join(f"{name} {n}" for name, n in zip(study.classes, people, strict=True))
        if people.min() >= MIN_A_CLASS:
            kept.append(method)
        else:
            notes.append(
                f"{method.name} did not run: it needs {MIN_A_CLASS} people of each class with its "
                f"features, and has {counts}."
            )
    texture = [method for method in study.methods if not method.baseline]
    if not any(m.in_fusion for m in kept) or (texture and not set(texture) & set(kept)):
        raise InputError(" ".join(notes) or "Name a method other than voxels.")
    usable = np.any([study.has(method) for method in kept], axis=0)
    lost = study.samples[~usable].assign(file="", reason="no method that ran has features for it")
    return replace(
        study,
        samples=study.samples[usable],
        features=[files for files, keep in zip(study.features, usable, strict=True) if keep],
        methods=kept,
        excluded=pd.concat([study.excluded, lost.reindex(columns=EXCLUDED_COLUMNS)]),
        notes=[*study.notes, *notes],
    )


def _outputs(methods: list[Method], blocks: list[Block]) -> dict[str, list[str]]:
    """What is scored. A baseline joins its modalities, or fusion would beat it by having more."""
    outputs = {FUSION: [method.name for method in methods if method.in_fusion]}
    merged = {method.name: method.key for method in methods if method.baseline}
    for block in blocks:
        outputs.setdefault(merged.get(block.name, block.name), []).append(block.name)
    return outputs


def _baselines(methods: list[Method], blocks: list[Block]) -> set[str]:
    return {m.key for m in methods if m.baseline} | {b.name for b in blocks if b.scanner is None}
