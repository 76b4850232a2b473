"""Whole cross-validations on simulated features, where the right answer is known."""

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_info

from nipype_lbp.learning import FisherSVC, GridRBFSVC, TTestSVC
from nipype_lbp.learning.fusion import Combiner
from nipype_lbp.learning.harmonise import Combat
from nipype_lbp.learning.linear import WIDE
from nipype_lbp.learning.model_file import save_model
from nipype_lbp.learning.nested import Nested
from nipype_lbp.learning.scores import gather
from nipype_lbp.learning.splits import Split, cv_splits, final_split, shuffled
from nipype_lbp.learning.validation import run_splits, workers
from nipype_lbp.methods import method_from_spec
from nipype_lbp.methods.registry import OURS
from tests.learning.simulated import (
    block_of,
    cohort_of,
    confounded_sites,
    cross_validated,
    features,
    scores_of,
)


def every_method(rng, cohort, site, person):
    """Each method's own estimator, with SMOTE and ComBat. A person's sessions are nearly equal."""
    blocks = []
    for kind in OURS:
        estimator = method_from_spec(kind.key).estimator()
        width = 1020 if kind.key == "parcels" else 8
        X = features(rng, np.zeros(site.size), site, width=width)[person]
        X += rng.normal(0, 0.05, X.shape)
        blocks.append(block_of(X, cohort, kind.key, estimator=estimator, smote=True))
    names = [block.name for block in blocks]
    return blocks, {"fusion": names, **{name: [name] for name in names}}


def three_sessions(people):
    person, site = np.arange(3 * people) // 3, np.arange(people) % 2
    y = (np.arange(people) % 5 < 2).astype(int)
    return cohort_of(y[person], site[person], person), site, person


def test_shuffled_labels_score_at_chance_though_everybody_has_three_sessions():
    rng = np.random.default_rng(0)
    cohort, site, person = three_sessions(40)
    found = []
    for seed in range(24):
        blocks, outputs = every_method(rng, cohort, site, person)
        null = shuffled(cohort, rng)
        folds = run_splits(blocks, outputs, null, cv_splits(null, 3, 1, seed))
        called = np.array([gather(folds, name, null).predicted[0] for name in outputs])
        found.append(np.mean([(called[:, null.y == k] == k).mean(axis=1) for k in (0, 1)], axis=0))
    assert dict(zip(outputs, np.mean(found, axis=0), strict=True)) == pytest.approx(
        dict.fromkeys(outputs, 0.5), abs=0.05
    )


def test_a_held_out_fold_leaves_no_trace_in_its_model(tmp_path):
    rng = np.random.default_rng(0)
    cohort, site, person = three_sessions(30)
    cohort = replace(cohort, age=rng.normal(70, 5, 90))
    cohort.covariates["covariate:age"] = cohort.age
    blocks, outputs = every_method(rng, cohort, site, person)
    split = replace(cv_splits(cohort, 5, 1, 0)[0], portable=True)

    def stored(blocks, cohort):
        [fold] = run_splits(blocks, outputs, cohort, [split])
        for name, model in fold.models.items():
            save_model(model, {}, tmp_path / name)
        return {name: (tmp_path / name).read_bytes() for name in outputs}

    def spoil(block, rows):
        X = block.load()
        X[rows] = rng.normal(50, 10, X[rows].shape)
        return replace(block, load=X.copy)

    held = np.isin(np.arange(90), split.test)
    other = replace(cohort, y=cohort.y ^ held, age=cohort.age + 20 * held)
    other = replace(other, covariates=cohort.covariates.add(20 * held, axis=0))
    before = stored(blocks, cohort)
    assert stored([spoil(block, split.test) for block in blocks], other) == before
    changed = stored([spoil(block, split.train[:1]) for block in blocks], cohort)
    assert all(changed[name] != before[name] for name in outputs)


def within_site(rng, effect, harmonise=(True,)):
    y, site = confounded_sites(rng)
    cohort, X = cohort_of(y, site), features(rng, y, site, effect=effect, width=100)
    tables = [scores_of([block_of(X, cohort, harmonise=on)], cohort) for on in harmonise]
    return [table.value["auc_within_site"] for table in tables]


def test_a_pure_site_confound_gives_a_headline_at_chance():
    rng = np.random.default_rng(0)
    assert np.mean([within_site(rng, 0) for _ in range(20)]) == pytest.approx(0.5, abs=0.05)


def test_harmonising_does_not_cost_a_real_effect():
    rng = np.random.default_rng(0)
    on, off = np.mean([within_site(rng, 0.6, (True, False)) for _ in range(20)], axis=0)
    assert on > 0.75
    assert on >= off - 0.02


def test_a_rare_class_is_found_as_often_as_a_common_one_with_honest_probabilities():
    rng, y = np.random.default_rng(0), (np.arange(200) < 30).astype(int)
    cohort = cohort_of(y)
    found = [
        cross_validated([block_of(features(rng, y, effect=0.8), cohort)], cohort, 5)
        for _ in range(15)
    ]
    called = np.array([one.predicted[0] for one in found])
    assert called[:, y == 1].mean() == pytest.approx(1 - called[:, y == 0].mean(), abs=0.07)
    p = np.array([one.probabilities[0, :, 1] for one in found])
    for rows in (p < 0.1, (p > 0.1) & (p < 0.3), p > 0.3):
        assert p[rows].mean() == pytest.approx(np.broadcast_to(y, p.shape)[rows].mean(), abs=0.06)


def test_fusing_many_weak_scores_does_not_raise_the_threshold_of_a_rare_class():
    rng, y = np.random.default_rng(0), (np.arange(40) < 6).astype(int)
    cohort, raised = cohort_of(y), []
    for _ in range(60):
        known, new = (rng.normal(size=(8, rows, 1)) * [-1, 1] for rows in (40, 500))
        combiner = Combiner.fit(known, ["T1w"] * 8, cohort)
        raised.append(combiner.predicted(combiner.probabilities(new)).mean())
    assert np.mean(raised) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("effect", [0, 0.7])
def test_intervals_cover_what_the_trained_model_scores_on_new_people(effect):
    rng, y = np.random.default_rng(0), np.arange(2060) % 2
    everyone, cohort, covered = cohort_of(y), cohort_of(y[:60]), []
    split = Split("cv", np.arange(60), np.arange(60, 2060))
    for _ in range(80):
        X = features(rng, y, effect=effect)
        [fold] = run_splits([block_of(X, everyone)], {"a": ["a"]}, everyone, [split])
        truth = roc_auc_score(y[60:], fold.probabilities["a"][:, 1])
        auc = scores_of([block_of(X[:60], cohort)], cohort, 5).loc["auc"]
        covered.append(auc.ci_low <= truth <= auc.ci_high)
    assert np.mean(covered) >= 0.92


def test_fusion_beats_its_parts_ignores_noise_and_copes_with_a_missing_modality():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    cohort, has_pet = cohort_of(y), np.arange(300) % 3 > 0
    blocks = [
        block_of(features(rng, y, effect=0.8), cohort, "mri", modality="T1w"),
        block_of(features(rng, y), cohort, "noise", modality="T1w"),
        block_of(features(rng, y, effect=0.8), cohort, "pet", modality="pet", present=has_pet),
    ]
    outputs = {"fusion": ["mri", "noise", "pet"], "mri": ["mri"], "pet": ["pet"]}
    *folds, final = run_splits(
        blocks, outputs, cohort, [*cv_splits(cohort, 5, 1, 0), final_split(cohort)]
    )
    p = {name: gather(folds, name, cohort).probabilities[0, :, 1] for name in outputs}
    assert np.array_equal(np.isnan(p["pet"]), ~has_pet)

    def auc(name, rows):
        return roc_auc_score(y[rows], p[name][rows])

    assert auc("fusion", has_pet) > max(auc("mri", has_pet), auc("pet", has_pet)) + 0.02
    assert auc("fusion", ~has_pet) > auc("mri", ~has_pet) - 0.02
    assert final.combiners["fusion"].shares[1] < 0.15


@pytest.mark.parametrize(
    ("classes", "alpha", "sites", "covariate", "smote"),
    [
        (2, 1e-3, 1, False, False),
        (3, 1e-3, 1, False, True),
        (2, 1e-12, 1, False, False),
        (2, 1e-3, 1, True, False),
        (2, 1e-3, 4, False, True),
        (3, 1e-3, 3, True, False),
        (2, 1e-12, 4, False, False),
    ],
)
def test_a_shortlist_of_voxels_changes_nothing(
    monkeypatch, classes, alpha, sites, covariate, smote
):
    rng, person = np.random.default_rng(0), np.r_[np.arange(45), np.arange(10)]
    y, site, age = person % classes, person * sites // 45, rng.normal(70, 8, 55)
    columns = {"age": age} | ({"covariate:age": age} if covariate else {})
    cohort = cohort_of(y, site, person, ("CN", "MCI", "AD")[:classes], **columns)
    X = features(rng, y, site, width=WIDE + 1000, effect=0.2)
    X[:, ::3] = 7
    present = np.arange(55) % 9 > 0
    block = block_of(X, cohort, estimator=TTestSVC(alpha), present=present, smote=smote)

    def fitted():
        splits = [*cv_splits(cohort, 3, 1, 0), final_split(cohort)]
        return run_splits([block], {"a": ["a"]}, cohort, splits)

    widths, fit = [], TTestSVC._fit_machine
    with monkeypatch.context() as patch:
        patch.setattr(
            TTestSVC, "_fit_machine", lambda *a: widths.append(a[1].X.shape[1]) or fit(*a)
        )
        *folds, final = fitted()
    assert max(widths) < WIDE / 5
    monkeypatch.setattr(Nested, "_shortlist", lambda *_: None)
    *whole_folds, whole_final = fitted()
    # Corrections are in single precision, whose sums depend on the matrix's shape.
    tolerance = 1e-4 if sites > 1 or covariate else 1e-9
    for ours, whole in zip(folds, whole_folds, strict=True):
        np.testing.assert_allclose(ours.probabilities["a"], whole.probabilities["a"], tolerance)
        assert np.array_equal(ours.estimators["a"].support_, whole.estimators["a"].support_)
        assert np.array_equal(ours.estimators["a"].predict(X), whole.estimators["a"].predict(X))
    new = replace(block, load=lambda: 1.1 * X + 1, scanner=np.full(55, "new"))
    for blocks in ([block], [new]):
        ours, whole = (
            fold.models["a"].adapted([new], cohort, y == 0).predict(blocks, cohort)
            for fold in (final, whole_final)
        )
        np.testing.assert_allclose(np.column_stack(ours), np.column_stack(whole), tolerance)


def test_priors_for_voxels_are_not_misled_by_a_pattern_in_the_columns():
    rng, y, site = np.random.default_rng(0), np.arange(60) % 2, np.arange(60) // 2 % 3
    cohort, X = cohort_of(y, site), features(rng, y, site, width=2 * WIDE)
    X[:, ::2] = 7
    block = block_of(X, cohort, estimator=TTestSVC())
    [final] = run_splits([block], {"a": ["a"]}, cohort, [final_split(cohort)])
    ours, whole = final.models["a"].branches["a"].harmoniser, Combat(cohort.site, cohort).fit(X)
    assert np.ptp(whole.scale) > 0.2
    np.testing.assert_allclose(ours.scale, whole.scale, 0.02)
    np.testing.assert_allclose(ours.shift, whole.shift, atol=0.01)


def test_harmonising_voxels_for_a_t_test_makes_no_copy_of_them():
    rng, y, site = np.random.default_rng(0), np.arange(200) % 2, np.arange(200) // 2 % 3
    cohort, X = cohort_of(y, site), rng.standard_normal((200, 10 * WIDE), np.float32)
    block = replace(block_of(X, cohort, estimator=TTestSVC()), load=lambda: X)
    run_splits([replace(block, load=X[:, : WIDE + 1].copy)], {}, cohort, [final_split(cohort)])
    tracemalloc.start()
    run_splits([block], {"a": ["a"]}, cohort, [final_split(cohort)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


@pytest.mark.parametrize("sites", [1, 2])
def test_a_held_out_fold_leaves_no_trace_in_a_voxelwise_model(sites):
    rng, y, site = np.random.default_rng(0), np.arange(30) % 2, np.arange(30) // 2 % sites
    cohort, X = cohort_of(y, site), features(rng, y, site, width=WIDE + 1000)
    split = cv_splits(cohort, 5, 1, 0)[0]
    held = np.isin(np.arange(30), split.test)

    def fitted(X, cohort):
        block = block_of(X, cohort, estimator=TTestSVC())
        [fold] = run_splits([block], {"a": ["a"]}, cohort, [split])
        return pickle.dumps([fold.estimators, fold.combiners])

    spoilt = np.where(held[:, None], 50 * X, X)
    assert fitted(spoilt, replace(cohort, y=y ^ held)) == fitted(X, cohort)
    assert fitted(np.where(held[:, None], X, X[::-1]), cohort) != fitted(X, cohort)


def test_each_worker_keeps_to_one_core():
    with workers(2) as spread:
        found = list(spread(lambda _: threadpool_info(), range(2)))
    assert "openmp" in {pool["user_api"] for pool in found[0]}
    assert {pool["num_threads"] for pools in found for pool in pools} == {1}


def test_threads_change_nothing():
    rng = np.random.default_rng(0)
    cohort, site, person = three_sessions(20)
    blocks, outputs = every_method(rng, cohort, site, person)
    one, two = (
        gather(
            run_splits(blocks, outputs, cohort, cv_splits(cohort, 2, 1, 0), threads=n),
            "fusion",
            cohort,
        )
        for n in (1, 2)
    )
    assert np.array_equal(one.probabilities, two.probabilities)


@pytest.mark.parametrize("modality", ["T1w", "pet"])
def test_having_a_method_or_a_modality_is_no_evidence(modality):
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    cohort, areas = cohort_of(y), []
    has = np.where(y == 1, np.arange(100) < 90, np.arange(100) < 8)
    for _ in range(12):
        some = block_of(features(rng, y, width=100), cohort, "b", modality=modality, present=has)
        blocks = [block_of(features(rng, y), cohort, modality="T1w"), some]
        areas.append(roc_auc_score(y, cross_validated(blocks, cohort, 5).probabilities[0, :, 1]))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.08)


def test_leaving_one_out_scores_noise_at_chance():
    rng, y = np.random.default_rng(0), np.arange(24) % 2
    cohort = cohort_of(y)
    found = [cross_validated([block_of(features(rng, y), cohort)], cohort, 0) for _ in range(25)]
    areas = [roc_auc_score(y, one.probabilities[0, :, 1]) for one in found]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("estimator", [FisherSVC, GridRBFSVC])
def test_smote_does_not_reach_the_tuning_folds(estimator):
    y = (np.arange(80) < 15).astype(int)
    X = features(np.random.default_rng(0), y)
    plain, grown = (estimator(smote=on).fit(X, y) for on in (False, True))
    tuning = "errors_" if estimator is GridRBFSVC else "accuracies_"
    assert np.array_equal(getattr(plain, tuning), getattr(grown, tuning))
    assert not np.allclose(plain.decision_function(X), grown.decision_function(X))


def test_smote_does_not_reach_the_t_test():
    y = (np.arange(80) < 15).astype(int)
    X = features(np.random.default_rng(0), y, width=4000)
    plain, grown = (TTestSVC(0.01, C=1e-3, smote=on).fit(X, y) for on in (False, True))
    assert np.array_equal(plain.support_, grown.support_)
    assert not np.allclose(plain.decision_function(X), grown.decision_function(X))
    assert np.corrcoef(plain.coef_, grown.coef_)[0, 1] > 0.9


def test_labels_that_change_between_sessions_still_give_folds():
    person = np.r_[np.arange(24) // 2, 12, 12]
    y = np.r_[np.arange(24) % 2, 0, 0]
    cohort = cohort_of(y, person=person)
    found = cross_validated([block_of(features(np.random.default_rng(0), y), cohort)], cohort)
    assert found.scored.all()
    assert found.fold.max() == 9
