"""The group level through the command, on simulated PET."""

import shutil

import nibabel as nb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from nipype_lbp.anatomy import template
from tests.app.command import contents, copy_of, rewritten, run, stamps
from tests.group.analysis import TARGET, analyse


def labels(trained, tmp_path, change):
    table = pd.read_csv(trained.bids / "participants.tsv", sep="\t")
    change(table).iloc[::-1].to_csv(tmp_path / "labels.csv", index=False)
    return "--labels", tmp_path / "labels.csv"


def test_the_tables_have_the_promised_columns_and_agree(trained):
    scores, predictions = trained.table("scores"), trained.table("predictions")
    assert list(scores) == ["method", "scheme", "metric", "value", "sd", "ci_low", "ci_high", "n"]
    assert " ".join(predictions) == (
        "participant_id session_id method scheme true predicted p_CN p_AD site repeat fold"
    )
    images = {"fusion", "lbp3d", "parcels", "volumes", "voxels"}
    assert set(scores.method) == images | {"demographics", "site"}
    assert {path.stem for path in (trained.folder / "models").iterdir()} == images
    assert predictions.groupby(["scheme", "participant_id"]).fold.nunique().max() == 1
    for (method, scheme), rows in predictions.groupby(["method", "scheme"]):
        assert len(rows) == 20
        if method in images:
            expected = roc_auc_score(rows.true == "AD", rows.p_AD)
            assert trained.score(method, "auc", scheme) == pytest.approx(expected, abs=1e-6)
    features = pd.read_csv(trained.out / "group" / "desc-lbp3d_features.tsv", sep="\t")
    assert features.shape == (20, 63)


def test_the_planted_hypometabolism_is_found_and_placed(trained):
    assert min(trained.score(m, "auc_within_site") for m in ("fusion", "lbp3d", "parcels")) >= 0.85
    assert "same site" in trained.headline
    assert "fusion" in trained.text
    drivers = nb.load(trained.folder / "methods" / "fusion" / "drivers.nii.gz").get_fdata()
    lobes = template.lobes(2.0).data
    assert drivers[np.isin(lobes, (2, 3))].mean() > 1.5 * drivers[lobes == 1].mean()
    assert len(trained.table("methods/lbp3d/anova")) == 60
    assert set(trained.table("checks/site-recognition")) >= {"before", "after", "chance"}


def test_results_do_not_depend_on_threads_or_place_and_are_not_made_twice(trained, tmp_path):
    bids, out = copy_of((trained.bids, trained.out), tmp_path)
    shutil.rmtree(out / "group")
    again = analyse(bids, out, "group", *TARGET, "--nprocs", "3")
    assert again.folder.name == trained.folder.name
    assert contents(again.folder) == contents(trained.folder)
    before = stamps(out)
    analyse(bids, out, "group", *TARGET)
    assert not rewritten(out, before)
    (again.folder / "models" / "fusion.lbpmodel").unlink()
    assert contents(analyse(bids, out, "group", *TARGET).folder) == contents(trained.folder)


def test_a_named_analysis_is_replaced_whole_but_keeps_the_users_files(trained, tmp_path):
    bids, out = copy_of((trained.bids, trained.out), tmp_path)
    common = ("group", *TARGET, "--name", "mine", "--where", "site=site1", "--folds", "2")
    first = analyse(bids, out, *common)
    assert set(first.table("scores").scheme) == {"cv"}
    (first.folder / "notes.txt").write_text("mine")
    second = analyse(bids, out, *common, "--method", "parcels")
    assert not (second.folder / "models" / "lbp3d.lbpmodel").exists()
    assert (second.folder / "notes.txt").read_text() == "mine"


def test_confounds_are_named_in_the_headline(trained, tmp_path):
    def confound(table):
        ill = table.diagnosis == "AD"
        odd = table.groupby("diagnosis").cumcount() < 2
        age = 60 + 8 * ill + table.index % 10
        return table.assign(clinic=np.where(ill ^ odd, "a", "b"), age=age)

    options = (*labels(trained, tmp_path, confound), "--site", "clinic", "--method", "parcels")
    found = analyse(trained.bids, trained.out, "group", *TARGET, *options, "--covariates", "age")
    assert found.folder != trained.folder
    assert "Site is a confound" in found.headline
    assert found.score("site") > 0.6
    assert found.score("site", "auc_within_site") == 0.5
    assert f"{found.score('fusion', 'auc_age_adjusted'):.2f}" in found.headline.split("Age is a")[1]
    assert "confound" not in trained.headline


def test_there_is_no_headline_when_every_site_is_one_class(trained, tmp_path):
    options = labels(trained, tmp_path, lambda table: table.assign(clinic=table.diagnosis))
    found = analyse(trained.bids, trained.out, "group", *TARGET, *options, "--site", "clinic")
    assert found.headline.startswith("There is no headline score: no site has")
    assert "auc_within_site" not in set(found.table("scores").metric)


def test_three_classes_with_awkward_names_repeats_and_permutations(trained, tmp_path):
    def split(table):
        half = (table.diagnosis == "AD") & (table.groupby("diagnosis").cumcount() % 2 == 0)
        return table.assign(kind=table.diagnosis.mask(half, "=<b>x</b>"))

    options = ("--target", "kind", "--repeats", "2", "--folds", "3", "--permutations", "4")
    found = analyse(trained.bids, trained.out, "group", *labels(trained, tmp_path, split), *options)
    predictions = found.table("predictions")
    assert np.allclose(predictions.filter(regex="^p_").sum(axis=1), 1)
    assert set(predictions.true) == {"CN", "AD", "'=<b>x</b>"}
    assert set(found.table("scores").n) == {20}
    assert found.table("checks/permutations").p[0] == 0.2
    assert "p = 0.2, the least that so many can give" in found.headline
    assert "<b>x" not in (found.folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--name", "../x"), "plain folder name"),
        (("--folds", "1"), "2 or more"),
        (("--repeats", "0"), "from 1"),
        (("--method", "lbp3d", "lbptop"), "lbptop needs T1w"),
        (("--adapt-controls", "01"), "need --model"),
    ],
)
def test_bad_options_are_refused_before_any_work(trained, tmp_path, options, message):
    done = run(trained.bids, tmp_path / "out", "participant", "group", *TARGET, *options)
    assert (done.code, message in done.text) == (64, True), done.text
    assert not (tmp_path / "out").exists()


def test_a_scanner_confound_within_one_site_is_named(trained, tmp_path):
    def split(table):
        return table.assign(clinic="one", kind=table.site)

    options = ("--target", "kind", "--site", "clinic", "--method", "parcels")
    found = analyse(trained.bids, trained.out, "group", *labels(trained, tmp_path, split), *options)
    assert "The pet scanner or processing is a confound" in found.headline
