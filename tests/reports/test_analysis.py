from dataclasses import replace

import matplotlib
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from lxml import etree

from nipype_lbp.anatomy import template
from nipype_lbp.anatomy.volume import Volume
from nipype_lbp.reports.analysis import AnalysisView, write_analysis_report
from nipype_lbp.reports.export import save_result
from nipype_lbp.results import BrainMap, Curves, Heatmap, ScatterMatrix, Table
from tests.reports import simulated
from tests.reports.page import figure, image_bytes, parse, percent, pixels, rows, words
from tests.reports.simulated import HOSTILE


@pytest.fixture
def written(tmp_path):
    def write(view):
        write_analysis_report(tmp_path / "report.html", view)
        return parse(tmp_path / "report.html")

    return write


def test_headline_and_baselines_come_first_at_their_values(written):
    scores = pd.DataFrame(
        [("best", 0.99, 0.9, 1.0), ("volumes", 0.6, 0.45, 0.7), ("fusion", 0.85, 0.7, 0.94)],
        columns=["method", "value", "ci_low", "ci_high"],
    ).assign(scheme="cv", metric="auc", sd=0.12, n=40)
    view = AnalysisView("a", ["CN", "AD"], "Text.", [], [], "fusion", "auc", ["volumes"], scores)
    page = written(view)
    chart = page.get_element_by_id("result")
    assert list(rows(chart)) == ["fusion headline", "volumes baseline", "best"]
    ticks = {words(tick): percent(tick, "left") for tick in chart.xpath(".//thead//span")}
    dot, line = chart.xpath(".//tbody//i")[0], chart.xpath(".//tbody//s")[0]
    assert percent(dot, "left") == pytest.approx((ticks["0.8"] + ticks["0.9"]) / 2, abs=0.1)
    assert percent(line, "left") == ticks["0.7"]
    assert percent(chart.find_class("chance")[0], "left") == ticks["0.5"]
    table = rows(page.get_element_by_id("scores"))
    assert table["fusion headline"] == ["40", "0.85 0.70 to 0.94 SD 0.12"]


def test_cohort_counts_people_and_exclusions_by_class(written):
    cohort = pd.DataFrame(
        [
            ("sub-1", "CN", "002", 60, 0, True),
            ("sub-1", "CN", "002", 62, 0, False),
            ("sub-2", "CN", "b", 71, 1, True),
            ("sub-3", "AD", "b", np.nan, 1, False),
        ],
        columns=["participant_id", "label", "site", "age", "sex", "pet"],
    )
    excluded = simulated.analysis().excluded
    page = written(AnalysisView("a", ["CN", "AD"], cohort=cohort, excluded=excluded))
    assert rows(figure(page, "By class")) == {
        "People": ["2", "1"],
        "Sessions": ["3", "1"],
        "Mean age": ["66.0 SD 7.1", "–"],
        "Women": ["1 50%", "0"],
        "Age or sex unknown": ["0", "1 100%"],
        "Without PET": ["1 33%", "1 100%"],
    }
    assert rows(figure(page, "People by site")) == {"002": ["1", "0", ""], "b": ["1", "1", ""]}
    left_out = page.get_element_by_id("left-out")
    assert rows(left_out)["failed QC"] == ["0", "2", "0", "2"]
    assert rows(left_out)["no label"] == ["0", "0", "1", "1"]
    assert all(file in words(left_out) for file in excluded["file"])


def test_users_text_stays_text(analysis_report):
    page = parse(analysis_report)
    assert not page.xpath("//script")
    assert HOSTILE in words(page.xpath("//h1")[0])
    assert HOSTILE in words(figure(page, "ROC").find_class("legend")[0])
    plots = [image for image in page.xpath("//img") if "svg" in image.get("src")[:20]]
    texts = [text for plot in plots for text in etree.fromstring(image_bytes(plot)).itertext()]
    assert any(text.startswith(HOSTILE) for text in texts)


def test_same_bytes_whatever_the_users_settings(hostile_analysis, analysis_report, tmp_path):
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "savefig.bbox": "tight"}):
        before = matplotlib.rcParams.copy()
        write_analysis_report(tmp_path / "again.html", hostile_analysis)
        assert dict.__eq__(matplotlib.rcParams, before)
    assert (tmp_path / "again.html").read_bytes() == analysis_report.read_bytes()


def test_people_left_out_of_the_scores_are_left_out_of_the_figures(written):
    view = simulated.analysis(20, methods=["fusion"], schemes=["external"])
    seen = np.arange(20) < 6
    flagged = view.predictions.assign(
        predicted="AD", scored=~seen, flag=np.where(seen, "seen in training", "")
    )
    page = written(replace(view, predictions=flagged))
    assert rows(figure(page, "Confusion matrix"))["CN"] == ["0 0%", "7 100%"]
    assert rows(page.get_element_by_id("predictions"))["seen in training"] == ["0", "6"]


def test_new_people_without_labels(written):
    view = simulated.analysis(20, methods=["fusion"], schemes=["external"])
    view = replace(
        view,
        scores=view.scores[:0],
        site_scores=view.site_scores[:0],
        predictions=view.predictions.assign(true="", predicted=["AD"] * 5 + ["CN"] * 15),
        cohort=view.cohort.assign(label="", site="", age=np.nan, sex=np.nan),
    )
    page = written(view)
    assert rows(page.get_element_by_id("predictions"))["All"] == ["15", "5"]
    assert "ROC" not in words(page.body)


def test_without_a_headline_no_score_stands_out(written):
    page = written(simulated.analysis(headline_method="", headline_metric="", headline="None."))
    assert words(page.get_element_by_id("result")).startswith("None.")
    assert not page.find_class("tiles")
    assert "fusion" in rows(page.get_element_by_id("scores"))


def test_empty_and_long_results(written):
    nothing, grid = pd.DataFrame(columns=["x", "y"]), template.grid(2.0)
    checks = [
        Table("a", "a", "", nothing),
        Curves("b", "b", "", nothing, "x", "y"),
        Heatmap("c", "c", "", pd.DataFrame([[np.nan]]), ""),
        ScatterMatrix("d", "d", "", nothing, "y"),
        BrainMap("e", "e", "", Volume(np.zeros(grid.shape), grid.affine), ""),
        Table("long", "long", "", pd.DataFrame({"k": range(5000)})),
    ]
    page = written(AnalysisView("a", [], checks=checks))
    assert words(page.body).count("nothing to show") == 4
    assert "zero everywhere" in words(figure(page, "e"))
    assert len(rows(figure(page, "long"))) == 200
    assert "all is in checks/long.tsv" in words(figure(page, "long"))


def test_only_a_checks_columns_are_put_in_words(written):
    rows = pd.DataFrame({"region": ["a"], "before": [1]})
    own, check = Table("own", "own", "", rows), Table("check", "check", "", rows)
    page = written(AnalysisView("a", [], checks=[check], results={"mine": [own]}))
    assert "Before ComBat" in words(figure(page, "check"))
    assert "ComBat" not in words(figure(page, "own"))


def test_a_small_p_value_is_never_shown_as_zero(written):
    tests = pd.DataFrame({"test": ["a", "b"], "effect": [0.5, -0.0126], "p": [0.04, 3e-7]})
    page = written(AnalysisView("a", [], checks=[Table("t", "t", "", tests)]))
    assert rows(figure(page, "t")) == {"a": ["0.500", "0.04"], "b": ["-0.013", "3e-07"]}


def test_a_brain_map_is_drawn_on_its_own_side_and_in_its_sign(written):
    atlas = template.atlas(2.0)
    values = (atlas.data == 99) * 1.0 - (atlas.data == 48)  # the left and right hippocampus
    check = BrainMap("map", "map", "", Volume(values, atlas.affine), "")
    picture = pixels(figure(written(AnalysisView("a", [], checks=[check])), "map"))
    axial = picture[:300, : picture.shape[1] // 7]
    warmth, middle = axial[..., 0] - axial[..., 2], axial.shape[1] / 2
    assert np.nonzero(warmth > 60)[1].max() < middle < np.nonzero(warmth < -50)[1].min()


def test_a_single_voxel_of_a_brain_map_shows(written):
    grid = template.grid(1.0)
    values = np.zeros(grid.shape)
    values[51, 93, 61] = 1e-6
    check = BrainMap("map", "map", "", Volume(values, grid.affine), "")
    drawn = figure(written(AnalysisView("a", [], checks=[check])), "map")
    picture = pixels(drawn)
    assert np.count_nonzero(picture[..., 0] - picture[..., 2] > 60) > 3 * 25
    assert "drawn larger" in words(drawn)


def test_saved_results_read_back(tmp_path):
    table, _, _, heatmap, _, brain_map = simulated.results()
    saved = pd.read_csv(save_result(table, tmp_path), sep="\t")
    pd.testing.assert_frame_equal(saved, table.rows)
    saved = pd.read_csv(save_result(heatmap, tmp_path), sep="\t", index_col="C")
    assert list(saved.index) == list(heatmap.values.index)
    np.testing.assert_allclose(saved, heatmap.values)
    image = nib.load(save_result(brain_map, tmp_path))
    np.testing.assert_allclose(image.get_fdata(), brain_map.volume.data, rtol=1e-6)
    np.testing.assert_allclose(image.affine, brain_map.volume.affine)
