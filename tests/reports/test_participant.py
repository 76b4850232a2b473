import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from nipype_lbp.anatomy.io import save_volume
from nipype_lbp.anatomy.transforms import Normalisation
from nipype_lbp.anatomy.volume import Volume, move_points
from nipype_lbp.reports import slices
from nipype_lbp.reports.participant import ScanView, write_participant_report
from nipype_lbp.reports.quality import quality_tiles
from tests.reports import simulated
from tests.reports.page import figure, parse, pixels, words
from tests.reports.simulated import HOSTILE


def titles(section):
    return [words(title) for title in section.xpath(".//h4")]


def test_each_scan_gets_its_figures_or_its_reason(participant_report):
    page = parse(participant_report)
    t1w, flair, pet, failed = page.find_class("scan")
    assert titles(t1w)[:4] == ["Brain mask", "Tissues", "Atlas", "Alignment to the template"]
    assert titles(flair)[:2] == ["Alignment to the T1w", "White-matter lesions"]
    assert titles(pet)[-1] == "Texture: 3D local binary patterns"
    assert "Grey matter612 ml" in words(t1w)
    assert f"truncated {HOSTILE}" in words(failed)
    assert not page.xpath("//script")


def test_a_qc_figure_is_shown_with_the_limits_of_its_modality():
    figures = {"template_fit": 0.6, "brain_ml": 1400, "gm_ml": 600}
    assert [tile.limits for tile in quality_tiles(figures, "T1w")] == [
        "needs 0.2 or more",
        "needs 750 to 2,400",
        "",
    ]
    assert quality_tiles(figures, "pet")[0].limits == "needs 0.55 or more"
    assert quality_tiles({"csf_wm_ratio": 0.3}, "FLAIR")[0].limits == "needs 0.85 or less"


@pytest.mark.parametrize(
    ("axis", "rightwards", "upwards"),
    [(slices.AXIAL, 0, 1), (slices.CORONAL, 0, 2), (slices.SAGITTAL, 1, 2)],
)
def test_cuts_face_the_way_that_their_labels_say(axis, rightwards, upwards):
    grid = slices.Cut(axis, 12).grid(2.0, depth=3)
    corner, right, below = move_points(grid.affine, np.array([[1, 0, 0], [1, 0, 1], [1, 1, 0]]))
    assert corner[axis] == 12
    np.testing.assert_array_equal(right - corner, 2 * np.eye(3)[rightwards])
    np.testing.assert_array_equal(corner - below, 2 * np.eye(3)[upwards])


def test_a_left_lesion_is_on_the_left_of_every_axial_slice(participant_report):
    picture = pixels(figure(parse(participant_report), "White-matter lesions"))[:300]
    columns = np.nonzero(picture[..., 0] - picture[..., 2] > 120)[1]
    tile, within = np.divmod(columns, picture.shape[1] / 7)
    assert len(set(tile)) >= 5
    assert within.max() < picture.shape[1] / 14


def test_a_tilted_head_is_shown_upright(participant_report, tmp_path):
    tilt = np.eye(4)
    tilt[:3, :3] = Rotation.from_euler("xyz", [30, -10, 15], degrees=True).as_matrix()
    tilt[:3, 3] = 100, -40, 7
    write_participant_report(tmp_path / "r.html", "sub-01", simulated.scans(tmp_path, tilt)[:1])
    for title in ("Brain mask", "Alignment to the template"):
        tilted = pixels(figure(parse(tmp_path / "r.html"), title))
        assert np.abs(tilted - pixels(figure(parse(participant_report), title))).mean() < 1


def test_a_failed_t1w_lends_no_outlines(scans, tmp_path):
    t1w = replace(scans[0], status="qc-failed", reason="half a brain")
    write_participant_report(tmp_path / "r.html", "sub-01", [scans[2], t1w])
    first, second = parse(tmp_path / "r.html").find_class("scan")
    assert "half a brain" in words(first)
    assert "Brain mask" in titles(first)
    assert "Alignment to the T1w" not in titles(second)


@pytest.mark.filterwarnings("error")
def test_lost_alignment_empty_masks_and_no_transform(scans, tmp_path):
    lost = np.eye(4)
    lost[:3, 3] = 900
    Normalisation(lost).save(tmp_path / "lost.h5")
    save_volume(Volume(np.zeros((4, 4, 4), np.uint8), np.eye(4)), empty := tmp_path / "empty.nii")
    views = [
        replace(scans[1], transform=tmp_path / "lost.h5", lesions=empty, qc={"cnr": np.nan}),
        ScanView("pet.nii", "pet", "failed", "no fit", image=scans[2].image),
    ]
    write_participant_report(tmp_path / "r.html", "sub-01", views)
    page = parse(tmp_path / "r.html")
    assert "The lesion mask is empty" in words(page.body)
    assert pixels(figure(page, "The scan")).mean() > 30


def test_same_bytes_from_another_folder_and_order(scans, tmp_path):
    write_participant_report(tmp_path / "a.html", "sub-01", scans)
    write_participant_report(tmp_path / "b.html", "sub-01", simulated.scans(tmp_path)[::-1])
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_workers_import_nothing_heavy():
    code = "import sys, nipype_lbp.reports.participant; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "nipype_lbp.reports.canvas" in loaded
    assert not {"matplotlib", "pandas", "sklearn"} & set(loaded)
