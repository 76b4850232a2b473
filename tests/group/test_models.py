"""Saved models, on simulated PET from other people and scanners."""

import io
import json
import os
import pickle
import shutil
import zipfile
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import skops.io

from nipype_lbp.analysis import external
from nipype_lbp.anatomy.io import load_volume, save_volume
from nipype_lbp.simulation import imitate_scanner, write_cohort
from tests.app.command import pet_file, run
from tests.group.analysis import analyse
from tests.learning.simulated import cohort_of


@pytest.fixture(scope="module")
def model(trained):
    return trained.folder / "models" / "fusion.lbpmodel"


@pytest.fixture(scope="module")
def applied(trained, model, tmp_path_factory):
    """Ten others with the same ids. One has a training image, and one a very noisy scan."""
    folder = tmp_path_factory.mktemp("new")
    bids = write_cohort(
        folder / "bids", people=10, sites=1, modalities=("pet",), voxel_mm=4, seed=1
    )
    first, second, *_ = sorted(path.name for path in bids.glob("sub-*"))
    shutil.copyfile(sorted(trained.bids.glob("sub-*/pet/*.nii.gz"))[5], pet_file(bids, first))
    noisy = imitate_scanner(load_volume(pet_file(bids, second)), noise=0.2)
    save_volume(noisy, pet_file(bids, second))
    options = ("--model", model, "--unrelated-ids", "--target", "diagnosis")
    return analyse(bids, folder / "out", "participant", "group", *options)


def predict(applied, model, *options):
    found = analyse(applied.bids, applied.out, "group", "--model", model, *options)
    return found, found.table("predictions").set_index("participant_id").fillna({"flag": ""})


def test_it_scores_new_people_and_marks_the_seen_and_the_strange(applied):
    flags = applied.table("predictions").flag.fillna("")
    assert list(flags.str.contains("seen-in-training")) == [True] + [False] * 9
    assert "far-from-training" in flags[1]
    assert flags.str.contains("far").sum() <= 3
    assert applied.table("scores").n.tolist()[0] == 9
    assert applied.score("fusion", scheme="external") >= 0.85


def test_a_training_image_in_a_session_that_is_not_used_gives_the_person_away(
    trained, applied, model, tmp_path
):
    bids = tmp_path / "bids"
    bids.mkdir()
    shutil.copy(applied.bids / "dataset_description.json", bids)
    for session, source in (("ses-1", applied), ("ses-2", trained)):
        folder = bids / "sub-new" / session / "pet"
        folder.mkdir(parents=True)
        for path in max(source.bids.glob("sub-*/pet")).iterdir():
            shutil.copy(path, folder / f"sub-new_{session}_{path.name.partition('_')[2]}")
    options = ("--model", model, "--sessions", "first")
    found = analyse(bids, tmp_path / "out", "participant", "group", *options).table("predictions")
    assert found.session_id.item() == "ses-1"
    assert "seen-in-training" in found.flag.item()


def test_equal_ids_count_as_seen_unless_the_user_says_otherwise(applied, model):
    found, predictions = predict(applied, model, "--target", "diagnosis")
    assert predictions.flag.str.contains("seen-in-training").all()
    assert found.table("scores").empty


def test_a_prediction_needs_no_label_and_no_other_scan(applied, model):
    together = applied.table("predictions").set_index("participant_id")
    _, alone = predict(applied, model, "--participant-label", together.index[4])
    assert alone.true.isna().all()
    assert alone.p_AD.item() == together.p_AD.iloc[4]


def test_named_controls_adapt_the_model_and_leave_the_scores(applied, model):
    before = applied.table("predictions").set_index("participant_id").iloc[2:]
    controls, patient = (
        list(before.index[before.true == "CN"][:3]),
        before.index[before.true == "AD"][0],
    )
    options = ("--unrelated-ids", "--target", "diagnosis", "--adapt-controls")
    found, after = predict(applied, model, *options, *controls)
    assert list(after.index[after.flag.str.contains("adaptation-control")]) == controls
    assert found.table("scores").n[0] == 6
    page = (found.folder / "report.html").read_text()
    assert "adapted to the scanners of 3 controls" in page
    assert "With under 10 controls" in page
    assert "With under" not in (applied.folder / "report.html").read_text()
    assert after.p_AD[patient] != before.p_AD[patient]
    for names, message in ((controls[:2], "3 or more"), ([*controls, patient], "must be CN")):
        done = run(applied.bids, applied.out, "group", "--model", model, *options, *names)
        assert (done.code, message in done.text) == (65, True), done.text


def test_predictions_made_without_a_modality_are_counted():
    has_t1w, has_pet = np.array([1, 1, 1, 0], bool), np.array([1, 0, 0, 0], bool)
    study = SimpleNamespace(
        cohort=cohort_of([0, 1, 0, 1]), modalities={"T1w": has_t1w, "pet": has_pet}
    )
    marks = {external.CONTROL: np.zeros(4, bool)}
    partly, not_at_all = external._cautions(marks, SimpleNamespace(scored=has_t1w), study)
    assert partly.startswith("2 samples have no usable pet scan")
    assert not_at_all.endswith("sub-0003.")


def rebuilt(content, change=lambda manifest: None, payload=None):
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        manifest = json.loads(old.read("manifest.json"))
        change(manifest)
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as new:
            new.writestr("manifest.json", json.dumps(manifest))
            new.writestr("model.skops", payload or old.read("model.skops"))
    return buffer.getvalue()


def older_features(manifest):
    manifest["description"]["methods"][0]["extraction"]["version"] = 0


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[:-100], "damaged"),
        (flipped, "damaged"),
        (lambda content: pickle.dumps({"a": 1}), "not a nipype-lbp model"),
        (partial(rebuilt, change=lambda m: m.update(format_version=99)), "newer"),
        (partial(rebuilt, change=lambda m: m["description"].pop("classes")), "incomplete"),
        (partial(rebuilt, change=older_features), "cannot be mixed"),
        (partial(rebuilt, payload=skops.io.dumps(partial(os.getcwd))), "other than a model"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(applied, model, tmp_path, spoil, message):
    (tmp_path / "bad.lbpmodel").write_bytes(spoil(model.read_bytes()))
    done = run(applied.bids, applied.out, "group", "--model", tmp_path / "bad.lbpmodel")
    assert done.code == 65
    assert message in done.text
    assert "bad.lbpmodel" in done.text


def test_features_of_other_settings_are_not_used(applied, model, tmp_path):
    def smoothed(manifest):
        manifest["description"]["provenance"]["preprocessing"]["pet"]["pet_target_fwhm"] = 12.0

    (tmp_path / "other.lbpmodel").write_bytes(rebuilt(model.read_bytes(), smoothed))
    out = shutil.copytree(applied.out, tmp_path / "out")
    command = (applied.bids, out, "group", "--model", tmp_path / "other.lbpmodel")
    assert "smoothed to 12 mm" in run(*command).text
    (tmp_path / "my.toml").write_text("[preprocessing]\npet_target_fwhm=12\npet_scanner_fwhm=6")
    done = run(*command, "--config", tmp_path / "my.toml")
    assert done.code == 65
    assert "participant level" in done.text


def test_covariates_travel_with_the_model_and_must_be_coded_alike(trained, applied, tmp_path):
    options = ("--target", "diagnosis", "--method", "parcels", "--covariates", "age", "sex")
    model = analyse(trained.bids, trained.out, "group", *options).folder / "models/parcels.lbpmodel"
    assert "slopes for age, sex rest on" in (model.parents[1] / "report.html").read_text()
    assert "slopes for" not in (trained.folder / "report.html").read_text()
    people = pd.read_csv(applied.bids / "participants.tsv", sep="\t")
    _, plain = predict(applied, model)
    people.assign(age=people.age + 20).to_csv(tmp_path / "older.csv", index=False)
    _, older = predict(applied, model, "--labels", tmp_path / "older.csv")
    assert (older.p_AD != plain.p_AD).any()

    command = (applied.bids, applied.out, "group", "--model", model)
    people.assign(sex=(people.sex == "M") + 1).to_csv(tmp_path / "coded.csv", index=False)
    assert "removes the covariate" in run(*command, "--labels", tmp_path / "coded.csv").text
    assert run(*command, "--covariates", "age", "site").code == 64
