"""The command, timed from outside: start-up, reruns, two workers and a large dataset."""

import tempfile
from pathlib import Path

from benchmarks.common import Row, real_data, run_module
from nipype_lbp.simulation import write_cohort


def participant_level(bids: Path, out: Path, *options: object) -> float:
    return run_module("bids_app", bids, out, "participant", *options).wall_s


def repeated(source: Path, folder: Path, people: int) -> Path:
    """A dataset in which everyone has the same scan."""
    for number in range(people):
        anat = folder / f"sub-{number}" / "anat"
        anat.mkdir(parents=True)
        (anat / f"sub-{number}_T1w.nii.gz").symlink_to(source)
    (folder / "dataset_description.json").write_text('{"Name": "x", "BIDSVersion": "1.10.0"}')
    return folder


def rows(quick: bool) -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        return _rows(Path(name), quick)


def _rows(folder: Path, quick: bool) -> list[Row]:
    if (real := real_data()) and not quick:
        cohort, kind = real / "ixi", "32 heads at 2 mm"
    else:
        people = 4 if quick else 32
        cohort, kind = write_cohort(folder / "cohort", people=people), f"{people} simulated heads"
    scan = min(cohort.glob("sub-*/anat/*_T1w.nii.gz"))
    few, many = (repeated(scan, folder / f"of{people}", people) for people in (5, 5000))
    one = ("--participant-label", "0", "--nprocs", 1)
    participant_level(few, folder / "warm", *one)  # Compiles the kernels.

    serial = participant_level(cohort, folder / "serial", "--nprocs", 1)
    parallel = participant_level(cohort, folder / "parallel", "--nprocs", 2)
    rerun = participant_level(cohort, folder / "parallel", "--nprocs", 2)
    small = participant_level(few, folder / "small", *one)
    large = participant_level(many, folder / "large", *one)
    rerun_one = participant_level(few, folder / "small", *one)
    target = None if quick else 1.8
    found = [
        Row(f"{kind}, `--nprocs 2`", "`--nprocs 1`", parallel, serial, target, "wall"),
        Row("One participant of 5,000", "one of 5, plus 2 s", large, small + 2, 1, "wall"),
        Row(f"Rerun with nothing to do, {kind}", "the first run", rerun, parallel, 20, "wall"),
        Row("Rerun with nothing to do, one head", "the first run", rerun_one, small, 20, "wall"),
    ]
    for flag in ("--help", "--version"):
        seconds = min(run_module("bids_app", flag).wall_s for _ in range(5))
        found.append(Row(f"`{flag}`", "0.3 s", seconds, 0.3, 1, "wall"))
    return found
