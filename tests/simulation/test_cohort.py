import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import bids
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bids_app import demo
from nipype_lbp.errors import UsageError
from nipype_lbp.simulation import write_cohort
from nipype_lbp.simulation.participants import draw_participants


def contents(folder, pattern="*.*"):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob(pattern)}


def draw(people, sites, classes=("CN", "AD"), bias=None, age_gap=0):
    return draw_participants(people, sites, classes, bias, age_gap, np.random.default_rng(0))


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    return write_cohort(
        folder, people=4, sessions=2, modalities=("T1w", "FLAIR", "pet"), voxel_mm=4
    )


def test_pybids_finds_every_scan_and_its_scanner(cohort):
    layout = bids.BIDSLayout(cohort)
    scans = layout.get(extension=".nii.gz")
    assert len({Path(scan.path).read_bytes() for scan in scans}) == 4 * 2 * 3
    assert "Simulated" in layout.description["Name"]
    sites = pd.read_csv(cohort / "participants.tsv", sep="\t", index_col=0).site
    scanners = {
        (sites[f"sub-{scan.entities['subject']}"], scan.get_metadata()["ManufacturersModelName"])
        for scan in scans
    }
    assert len(scanners) == len({name for _, name in scanners}) == 2 * 2


def test_the_validator_finds_no_error(cohort):
    validator = Path(sys.executable).with_name("bids-validator-deno")
    if not validator.exists():
        pytest.skip("bids-validator-deno is not installed")
    output = subprocess.run([validator, "--json", cohort], capture_output=True, check=False).stdout
    issues = json.loads(output)["issues"]["issues"]
    assert [issue for issue in issues if issue["severity"] == "error"] == []


def test_a_seed_gives_the_same_bytes_and_an_effect_touches_only_patients(tmp_path):
    def write(name, **options):
        return write_cohort(tmp_path / name, people=4, voxel_mm=4, **options)

    planted = write("a")
    assert contents(planted) == contents(write("b"))
    scans, null = contents(planted, "*.gz"), contents(write("c", effect="none"), "*.gz")
    changed = {path.parts[0] for path in scans if scans[path] != null[path]}
    people = pd.read_csv(planted / "participants.tsv", sep="\t")
    assert changed == set(people.participant_id[people.diagnosis == "AD"])
    assert not set(scans.values()) & set(contents(write("d", seed=1), "*.gz").values())


@given(st.integers(6, 200), st.integers(1, 6), st.integers(2, 4))
def test_classes_are_balanced_in_all_and_in_each_site(people, sites, classes):
    drawn = draw(people, sites, "ABCD"[:classes])
    assert len({person.participant_id for person in drawn}) == people
    for group in [drawn, *([p for p in drawn if p.site == site] for site in range(sites))]:
        counts = Counter(person.diagnosis for person in group)
        assert np.ptp([counts[name] for name in "ABCD"[:classes]]) <= 1


def test_confounds_have_the_size_asked_for():
    drawn = draw(400, 2, bias=0.85, age_gap=10)
    counts = Counter((person.site, person.diagnosis) for person in drawn)
    assert counts == {(0, "CN"): 170, (0, "AD"): 30, (1, "CN"): 30, (1, "AD"): 170}
    ages = pd.DataFrame(drawn).groupby("diagnosis").age.mean()
    assert ages["AD"] - ages["CN"] == pytest.approx(10, abs=1.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effect": "atropy"}, "atrophy"),
        ({"modalities": ["PET"]}, "pet"),
        ({"sites": 5}, "cannot fill"),
        ({"site_bias": 85}, "share"),
        ({"voxel_mm": 0.01}, "voxel_mm"),
    ],
)
def test_wrong_settings_are_refused_before_writing(tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        write_cohort(tmp_path / "new", people=4, **options)
    assert not (tmp_path / "new").exists()


def test_the_demo_takes_options_without_a_folder(tmp_path, monkeypatch):
    commands = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "_simulate", lambda data: None)
    monkeypatch.setattr(demo.cli, "main", lambda words: commands.append(words) or 0)
    assert demo.main(["--nprocs", "1"]) == 0
    assert (commands[0][0], commands[0][-2:]) == (str(tmp_path / "demo/data"), ["--nprocs", "1"])


def test_the_demo_leaves_a_real_dataset_alone(tmp_path, capsys):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/dataset_description.json").write_text('{"Name": "Mine"}')
    before = contents(tmp_path)
    assert demo.main([str(tmp_path)]) == 73
    assert "another dataset" in capsys.readouterr().err
    assert contents(tmp_path) == before
